// Saving and loading registers.
#include <sys/resource.h>

#include <csignal>
#include <random>

#include "api/common.hpp"
#include "core/base/generator.hpp"
#include "quest/include/bindings.h"
#include "quest/include/checkpoints.h"
#include "support/child_process.hpp"

namespace quest::test {

namespace {

// A limit on the size of files fails a write as a full disk does.
const ChildProgram savesWithLittleRoom("saves with little room", [](const std::string& path) {
    initCustomQuESTEnv(0, 0, 0);
    const rlimit limit{4096, 4096};
    std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &limit);
    saveQuregToFile(createQureg(12), path);
});

}  // namespace

TEST_CASE("a checkpoint from any deployment loads on the host and on the GPU", "[checkpoints]") {
    const ScratchDirectory directory;
    const std::string path = directory.path("state");
    forEachDeploymentAndKind([&](const Deployment& deployment, bool isDensityMatrix) {
        const oracle::State state = Random(1).arbitraryState(isDensityMatrix ? 3 : 7, isDensityMatrix);
        const Owned saved(deployment.create(state.numQubits, isDensityMatrix));
        loadOutOfOrder(saved, state, 0, 2);
        isDensityMatrix ? saveQuregToFile(saved, path) : saveQuregToFile(saved, path.c_str());
        requireState(saved, state);

        for (const bool prefersGpu : {false, true}) {
            const ScopedSettings threshold(SettingValues{{"QUEST_MIN_QUBITS_FOR_GPU", prefersGpu ? "0" : "64"}});
            const Owned loaded(prefersGpu ? createQuregFromFile(path) : createQuregFromFile(path.c_str()));
            requireEqual({loaded.numQubits, loaded.isDensityMatrix, loaded.isGpuAccelerated},
                         {state.numQubits, isDensityMatrix, prefersGpu ? gpuFlag() : 0});
            requireClose(amplitudesOf(loaded), amplitudesOf(saved), 0);
        }
    });
}

TEST_CASE("a checkpoint loads in its own precision or a chosen one, on a chosen deployment", "[checkpoints]") {
    const ScratchDirectory directory;
    const std::string path = directory.path("state");
    const oracle::State state = Random(1).arbitraryState(7, false);
    const Owned saved(createSinglePrecisionQureg(7, 0, 0, 0, 0));
    setQuregToClone(saved, quregHolding(state));
    saveQuregToFile(saved, path);

    constexpr int nativeBits = 8 * sizeof(qreal);
    for (const auto& [asked, expected] : {std::pair<int, int>{CHECKPOINT_PRECISION_OF_FILE, 32},
                                          {CHECKPOINT_PRECISION_OF_QREAL, nativeBits},
                                          {32, 32},
                                          {64, 64}}) {
        const int useGpu = expected <= 64 ? gpuFlag() : 0;
        const int useThreads = getQuESTEnv().isMultithreaded;
        const Owned loaded(createCustomQuregFromFile(path.c_str(), asked, 0, useGpu, useThreads));
        requireEqual({getQuregStorage(loaded).numRealBits, loaded.isGpuAccelerated, loaded.isMultithreaded},
                     {expected, useGpu, useThreads});
        requireClose(amplitudesOf(loaded), amplitudesOf(saved), 0);
    }

    saveQuregToFile(quregHolding(state), path);
    requireClose(amplitudesOf(Owned(createCustomQuregFromFile(path.c_str(), 32, 0, 0, 0))), amplitudesOf(saved), 0);
    requireState(Owned(createCustomQuregFromFile(path.c_str(), CHECKPOINT_PRECISION_OF_FILE, -1, -1, -1)), state);
    requireContains(REQUIRE_REFUSED(createCustomQuregFromFile, path.c_str(), 16, -1, -1, -1), "16");
    requireContains(REQUIRE_REFUSED(createCustomQuregFromFile, path.c_str(), 32, -1, 2, -1), "useGpuAccel");
    REQUIRE_REFUSED(createCustomQuregFromFile, nullptr, 32, -1, -1, -1);
}

TEST_CASE("a checkpoint of many megabytes is streamed without loss", "[checkpoints]") {
    const ScratchDirectory directory;
    const Owned saved(createQureg(21));
    initRandomPureState(saved);
    saveQuregToFile(saved, directory.path("state"));
    const Owned loaded(createQuregFromFile(directory.path("state")));
    REQUIRE((getQuregAmps(loaded, 0, loaded.numAmps) == getQuregAmps(saved, 0, saved.numAmps)));
}

TEST_CASE("a truncated, extended or altered checkpoint is refused", "[checkpoints]") {
    const ScratchDirectory directory;
    saveQuregToFile(quregHolding(Random(2).validState(2, false)), directory.path("state"));
    const std::string bytes = directory.read("state");
    REQUIRE(bytes.size() > 4 * sizeof(qcomp));

    const auto requireUnreadable = [&](const std::string& contents) {
        const std::string path = directory.write("damaged", contents);
        requireContains(REQUIRE_REFUSED(createQuregFromFile, path), path);
    };
    for (std::size_t position = 0; position < bytes.size(); ++position) {
        CAPTURE(position);
        requireUnreadable(bytes.substr(0, position));
        std::string altered = bytes;
        altered[position] ^= 0x10;
        requireUnreadable(altered);
    }
    requireUnreadable(bytes + '\0');
}

TEST_CASE("a path that cannot be used is refused by name", "[checkpoints]") {
    const ScratchDirectory directory;
    const Owned qureg(createQureg(2));
    for (const std::string& path : {directory.path("missing/state"), directory.path()}) {
        requireContains(REQUIRE_REFUSED(saveQuregToFile, qureg, path), path);
        requireContains(REQUIRE_REFUSED(createQuregFromFile, path), path);
    }
    REQUIRE_REFUSED(saveQuregToFile, qureg, "");
}

TEST_CASE("a save that runs out of room leaves the earlier checkpoint intact", "[checkpoints]") {
    const ScratchDirectory directory;
    const oracle::State earlier = Random(3).validState(2, false);
    saveQuregToFile(quregHolding(earlier), directory.path("state"));

    const ChildResult child = savesWithLittleRoom.run(directory.path("state"));
    REQUIRE(child.exitStatus == EXIT_FAILURE);
    requireContains(child.output, "saveQuregToFile");
    requireState(Owned(createQuregFromFile(directory.path("state"))), earlier);
}

TEST_CASE("a monitored circuit resumes exactly from a register and the generator's state", "[checkpoints]") {
    const auto monitor = [](Qureg qureg) {
        std::string outcomes;
        for (int round = 0; round < 40; round++) {
            applyRotateY(qureg, round % 3, 1);
            applyControlledPauliX(qureg, round % 3, (round + 1) % 3);
            outcomes += std::to_string(applyQubitMeasurement(qureg, round % 3));
        }
        return outcomes;
    };
    const ScratchDirectory folder;
    setQuESTSeeds({5, 6});
    const Qureg first = createCustomQureg(3, 0, 0, 0, 0);
    initRandomPureState(first);
    monitor(first);
    saveQuregToFile(first, folder.path("state"));
    const std::string generator = getQuESTRandomState();
    const std::string unbroken = monitor(first);

    setQuESTSeeds({7});
    setQuESTRandomState((generator + "\r\n").c_str());
    const Qureg second = createCustomQuregFromFile(folder.path("state").c_str(), 0, 0, 0, 0);
    CHECK(monitor(second) == unbroken);
    CHECK(getQuESTSeeds() == std::vector<unsigned>{5, 6});
    destroyQureg(first);
    destroyQureg(second);
}

TEST_CASE("a generator's state of version 1 is read, and a damaged one changes nothing", "[checkpoints]") {
    const std::string stored = "warpquest-generator 1 3 2 5 6 ec0b11ee50cb7537";
    setQuESTRandomState(stored.c_str());
    CHECK(getQuESTRandomState() == stored);
    std::seed_seq seeds{5, 6};
    std::mt19937_64 engine(seeds);
    engine.discard(3);
    CHECK(generator::key() == engine());

    const std::string before = getQuESTRandomState();
    for (std::size_t k = 0; k < stored.size(); k++) {
        CHECK_THROWS(setQuESTRandomState(stored.substr(0, k).c_str()));
        CHECK_THROWS(setQuESTRandomState(std::string(stored).replace(k, 1, stored[k] == '9' ? "8" : "9").c_str()));
    }
    CHECK_THROWS(setQuESTRandomState(nullptr));
    CHECK(getQuESTRandomState() == before);
}

}  // namespace quest::test
