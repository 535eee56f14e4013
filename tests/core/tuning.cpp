#include <catch2/catch.hpp>
#include <cmath>
#include <random>

#include "core/runtime/settings.hpp"
#include "support/output.hpp"
#include "support/registers.hpp"
#include "tuning/in_force.hpp"
#include "tuning/search.hpp"

using namespace quest;
using namespace quest::test;
using namespace quest::tuning;
using Catch::Matchers::Contains;
using settings::indexOf;
using settings::Layer;

namespace {

Setting tensorPass() { return settings::blockSizeSettingOf("quest::tensorPass"); }

std::vector<Axis> axesOfLargeGpu() {
    gpu::DeviceInfo device{"", "", 32, 1024, 132};
    device.hasDoubleTensorCores = true;
    return axesOnGpu(26, device, {tensorPass()});
}

/// A made-up GPU whose times are known, apart from noise.
class Model final : public Subject {
public:
    using Cost = double (*)(double tileBits, double blockBits);

    Model(Cost cost, double noise, unsigned seed, int numRuns = 1000)
        : cost_(cost), noise_(1 - noise, 1 + noise), random_(seed), numRunsLeft_(numRuns) {}

    [[nodiscard]] double truth(const Layer& values) const {
        return cost_(static_cast<double>(values[indexOf(Setting::gpuTileQubits)].value_or(12)),
                     std::log2(values[indexOf(tensorPass())].value_or(128)));
    }

    double time(const Layer& values) override {
        numRunsLeft_--;
        return truth(values) * noise_(random_);
    }

    double numRunsLeft() override { return numRunsLeft_; }
    void reached(double /*fraction*/) override {}
    Finding find() { return search(*this, {}, truth({}), axesOfLargeGpu()); }

private:
    Cost cost_;
    std::uniform_real_distribution<double> noise_;
    std::mt19937 random_;
    int numRunsLeft_;
};

/// Best with tiles of 13 qubits and 512 threads, though either change alone is a loss.
double valley(double tileBits, double blockBits) {
    return 1 + 0.2 * std::abs(tileBits - 13) + 0.1 * std::abs(blockBits - 9) +
           (tileBits == 13 && blockBits < 8 ? 0.5 : 0);
}

/// Starts from no profile, and afterwards restores the compiled one.
struct Untuned {
    Untuned() {
        loadQuESTTuningProfile("none");
        options.numQubits = 6;
        options.seconds = 20;
        options.context = &numCalls;
        options.workload = [](Qureg qureg, void* context) {
            ++*static_cast<int*>(context);
            applyFullQuantumFourierTransform(qureg, false);
            applyQubitMeasurement(qureg, 0);
        };
    }
    ~Untuned() { loadQuESTTuningProfile(""); }

    QuESTTuningOptions options = getQuESTTuningOptions();
    int numCalls = 0;
    ScratchDirectory folder;
};

}  // namespace

TEST_CASE("the search finds the best values through noise, and gives honest times", "[tuning]") {
    for (unsigned seed = 0; seed < 20; seed++) {
        Model model(valley, 0.02, seed);
        const Finding found = model.find();
        CHECK(model.truth(found.values) == 1);
        CHECK(found.isComplete);
        CHECK(found.secondsBefore / found.secondsAfter == Approx(1.4).epsilon(0.05));
    }
}

TEST_CASE("the search keeps the defaults unless others are really faster", "[tuning]") {
    int numChanged = 0;
    for (unsigned seed = 0; seed < 100; seed++) {
        const Finding found = Model([](double, double) { return 1.0; }, 0.1, seed).find();
        numChanged += found.values != Layer{} ? 1 : 0;
        CHECK(found.secondsAfter <= found.secondsBefore);
    }
    CHECK(numChanged <= 3);
    CHECK(Model([](double tileBits, double) { return tileBits == 11 ? 0.992 : 1; }, 0, 1).find().values == Layer{});
}

TEST_CASE("the search stays within its budget", "[tuning]") {
    for (const int numRuns : {0, 5, 14, 30, 80}) {
        Model model(valley, 0.02, 1, numRuns);
        const Finding found = model.find();
        CHECK(model.numRunsLeft() >= 0);
        CHECK(model.truth(found.values) <= model.truth({}));
        if (numRuns <= 30) CHECK_FALSE(found.isComplete);
    }
}

TEST_CASE("no candidate is for a pinned setting", "[tuning]") {
    const ScopedSettings pinned(SettingValues{{"QUEST_DEFAULT_NUM_GPU_THREADS_PER_BLOCK", "256"}});
    CHECK(Model(valley, 0, 1).find().values == Layer{});
    CHECK_THAT(describeValues(defaultsOn(Device::gpu)), !Contains("THREADS") && Contains("QUEST_GPU_TILE_QUBITS"));
}

TEST_CASE_METHOD(Untuned, "tuning measures candidates, and leaves its findings in force and in the file", "[tuning]") {
    const std::string path = folder.path("p.json");
    options.outputFile = path.c_str();
    const auto drawsAfter = [&](bool tunes) {
        unsigned seed = 5;
        setQuESTSeeds(&seed, 1);
        if (tunes) REQUIRE(tuneQuEST(options) == 1);
        const Owned qureg(createQureg(3));
        initRandomPureState(qureg);
        return getQuregAmp(qureg, 0);
    };
    options.numQubits = 13;
    CHECK(drawsAfter(true) == drawsAfter(false));

    const QuESTTuningResult result = getQuESTTuningResult(0);
    REQUIRE_REFUSED(getQuESTTuningResult, 1);
    CHECK((result.numQubits == 13 && result.isGpuAccelerated == getQuESTEnv().isGpuAccelerated));
    CHECK((result.numCandidates > 0 && numCalls > result.numCandidates));
    CHECK((result.secondsAfter > 0 && result.secondsAfter <= result.secondsBefore));
    CHECK(getQuESTTuningProfile() == std::string("tuneQuEST"));
    CHECK(getQuESTSettingSource(result.isGpuAccelerated ? "gpu_tile_qubits" : "cpu_tile_qubits") ==
          std::string("profile"));
    CHECK(folder.read("p.json") == textOf(entriesInForce()));
}

TEST_CASE_METHOD(Untuned, "the built-in workloads tune every kind of register", "[tuning]") {
    options.workload = nullptr;
    options.seconds = 0.05;
    options.numQubits = 4;
    for (const int isDensityMatrix : {0, 1}) {
        options.isDensityMatrix = isDensityMatrix;
        options.isSinglePrecision = true;
        REQUIRE(tuneQuEST(options) == 1);
        CHECK_THAT(describeKey(entriesInForce().back().tuned),
                   Contains(isDensityMatrix != 0 ? "single, 8" : "single, 4"));
    }
}

TEST_CASE_METHOD(Untuned, "tuning that is cancelled or refused changes nothing", "[tuning]") {
    const std::string path = folder.write("p.json", "");
    options.outputFile = path.c_str();
    const auto refusalOf = [&](void (*change)(QuESTTuningOptions&)) {
        QuESTTuningOptions changed = options;
        change(changed);
        return REQUIRE_REFUSED(tuneQuEST, changed);
    };
    requireContains(refusalOf([](QuESTTuningOptions& bad) { bad = {}; }), "0 seconds");
    requireContains(refusalOf([](QuESTTuningOptions& bad) { bad.seconds = NAN; }), "nan seconds");
    requireContains(refusalOf([](QuESTTuningOptions& bad) { bad.numQubits = -1; }), "numQubits is -1");
    requireContains(refusalOf([](QuESTTuningOptions& bad) { bad.numQubits = 60; }), "60 qubits");
    requireContains(refusalOf([](QuESTTuningOptions& bad) { bad.useGpuAccel = 2; }), "useGpuAccel is 2");
    requireContains(refusalOf([](QuESTTuningOptions& bad) { bad.outputFile = "/"; }), "directory");
    const std::string notes = folder.write("notes.txt", "not a profile");
    QuESTTuningOptions ontoNotes = options;
    ontoNotes.outputFile = notes.c_str();
    requireContains(REQUIRE_REFUSED(tuneQuEST, ontoNotes), "notes.txt");
    CHECK(folder.read("notes.txt") == "not a profile");
    CHECK(numCalls == 0);
    requireContains(refusalOf([](QuESTTuningOptions& bad) {
                        bad.workload = [](Qureg qureg, void* count) {
                            applyRotateX(qureg, 0, static_cast<qreal>(++*static_cast<int*>(count)));
                        };
                    }),
                    "another state");

    options.onProgress = [](double /*fraction*/, void* count) { return *static_cast<int*>(count) < 2; };
    numCalls = 0;
    CHECK(tuneQuEST(options) == 0);
    CHECK(numCalls == 2);
    CHECK(folder.read("p.json").empty());
    CHECK(entriesInForce().empty());
    CHECK(getQuESTSettingSource("cpu_tile_qubits") != std::string("profile"));
}

TEST_CASE_METHOD(Untuned, "each GPU kernel takes its own block size, or the calculator's, and the report shows it",
                 "[tuning][gpu]") {
    const Owned qureg(createCustomQureg(16, 0, 0, 1, 0));
    const auto sizesUsed = [&] {
        initPlusState(qureg);
        applyFullQuantumFourierTransform(qureg, false);
        CHECK(calcProbOfBasisState(qureg, 0) == Approx(1).epsilon(1e-4));
        return std::pair{settings::lastBlockSize(settings::blockSizeSettingOf("quest::fill")),
                         settings::lastBlockSize(settings::blockSizeSettingOf("quest::registerPass"))};
    };
    const ScopedSettings overall({{"default_num_gpu_threads_per_block", "auto"}, {"gpu_stages", "portable"}});
    const auto [fill, pass] = sizesUsed();
    CHECK((fill >= 64 && fill <= 256 && pass >= 64 && pass <= 256));

    const ScopedSettings own(SettingValues{{"gpu_threads_per_block_registerPass", "576"}});
    CHECK(sizesUsed() == std::pair{fill, 576});
    CHECK_THAT(outputOf([] { reportQuESTEnv(); }),
               Contains("576 (call), last used 576") && Contains("auto (call), last used " + std::to_string(fill)));
    resetQuESTSetting("gpu_threads_per_block_registerPass");
}
