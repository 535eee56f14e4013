// What only a GPU can show: the block size of every kernel, and registers that fill its memory.
#include <sys/resource.h>

#include <catch2/catch.hpp>
#include <map>
#include <set>

#include "api/catalogue/steps.hpp"
#include "core/runtime/launch.hpp"
#include "support/block_sizes.hpp"
#include "support/output.hpp"

namespace quest::test {

namespace {

/// Notes the block sizes of each of our own GPU kernels. Scans and sorts are Thrust's, which chooses for itself.
class BlockSizeLog final : public Observer {
public:
    BlockSizeLog() { addObserver(*this); }
    BlockSizeLog(const BlockSizeLog&) = delete;
    BlockSizeLog& operator=(const BlockSizeLog&) = delete;
    ~BlockSizeLog() override { removeObserver(*this); }

    void begin(const Launch& launch) override {
        const Pattern pattern = launch.kernel.pattern;
        if (launch.device == Device::gpu && (pattern == Pattern::parallelFor || pattern == Pattern::reduce))
            sizes[launch.kernel.name].insert(launch.numThreads);
    }
    void end(const Launch& /*launch*/) noexcept override {}

    std::map<std::string, std::set<int>> sizes;
};

/// One function for each kind of work. Many others lower to the same kernels.
constexpr const char* kernelFunctions[] = {
    "applyControlledHadamard",
    "applyCompMatr2",
    "applyMultiStateControlledCompMatr",
    "applyDiagMatr",
    "applyControlledSwap",
    "applyPauliGadget",
    "applyFullStateDiagMatrPower",
    "applyFullQuantumFourierTransform",
    "applyMultiQubitMeasurement",
    "leftapplyPauliStrSum",
    "rightapplyPauliStrSum",
    "mixKrausMap",
    "mixQureg",
    "initBlankState",
    "initPlusState",
    "initClassicalState",
    "initDebugState",
    "initPureState",
    "setQuregToPauliStrSum",
    "setQuregToWeightedSum",
    "setQuregToRenormalized",
    "setQuregAmps",
    "setDensityQuregAmps",
    "createCloneQureg",
    "calcExpecNonHermitianPauliStrSum",
    "calcExpecNonHermitianFullStateDiagMatrPower",
    "calcProbOfMultiQubitOutcome",
    "calcProbsOfAllMultiQubitOutcomes",
    "calcPurity",
    "calcInnerProduct",
    "calcDistance",
    "calcFidelity",
    "calcPartialTrace",
};

std::vector<Circuit> kernelExercises(int numQubits, bool isDensityMatrix) {
    Random random(1);
    std::vector<Circuit> exercise = {drawCircuit(Style::unbroken, numQubits, isDensityMatrix, 25, random)};
    for (const char* name : kernelFunctions)
        if (functionNamed(name).accepts(isDensityMatrix))
            exercise.push_back(drawCall(functionNamed(name), numQubits, isDensityMatrix, random));

    // Wide operands have kernels of their own.
    for (const char* name :
         {"leftapplyCompMatr", "applyDiagMatr", "applyPauliStr", "calcProbsOfAllMultiQubitOutcomes"}) {
        const int numTargets = functionNamed(name).has(takes::heapDense) ? std::min(numQubits, 7) : numQubits;
        exercise.push_back(drawCall(functionNamed(name), numQubits, isDensityMatrix, random, {numTargets, {}}));
    }
    return exercise;
}

void runExercises(const std::vector<Circuit>& exercise, const Deployment& deployment) {
    deployment.use([&] {
        const Owned qureg(deployment.create(exercise[0].first.numQubits, exercise[0].first.isDensityMatrix));
        for (const Circuit& circuit : exercise) circuit.check(qureg, deployment);

        exercise[0].check(qureg, deployment);
        syncQuregFromGpu(qureg);
        if (!deployment.isSingle) requireClose(rawAmplitudesOf(qureg), exercise[0].last.amps);

        initRandomPureState(qureg);
        if (qureg.isDensityMatrix != 0) initRandomMixedState(qureg, 2);
        requireClose(calcTotalProb(qureg), 1, toleranceFor(qureg));
    });
}

std::vector<Deployment> gpuDeployments() {
    std::vector<Deployment> onGpu = deployments();
    std::erase_if(onGpu, [](const Deployment& deployment) { return !deployment.isGpu || deployment.isInParts(); });
    return onGpu;
}

/// The indices reach up to the last amplitude, where 32-bit arithmetic would overflow.
std::vector<qindex> sampleIndices(qindex numAmps) {
    return {0,          1, 2, numAmps / 4 + 12'345, numAmps / 2 - 1, numAmps / 2, numAmps / 2 + 1, numAmps - 77'777,
            numAmps - 1};
}

/// `expected` gives each amplitude times the square root of their number, which makes the tolerance relative.
void requireSamples(Qureg qureg, const std::function<oracle::Complex(qindex)>& expected) {
    for (const qindex index : sampleIndices(qureg.numAmps)) {
        CAPTURE(index);
        const oracle::Complex amp = getQuregAmp(qureg, index);
        requireClose(amp * oracle::Complex(std::sqrt(static_cast<oracle::Real>(qureg.numAmps))), expected(index));
    }
}

void checkLargeGates(Qureg qureg) {
    const int top = qureg.numQubits - 1;
    initPlusState(qureg);
    requireClose(calcProbOfQubitOutcome(qureg, top, 1), 0.5L);
    applyPauliZ(qureg, 0);
    requireSamples(qureg, [](qindex index) { return index % 2 == 0 ? 1 : -1; });

    // The top qubit turns from |+> to cos|0> + sin|1>, and then changes places with the |-> of qubit 0.
    const oracle::Real angle = 0.25L + oracle::pi / 4;
    const std::array qubit0 = {std::cos(angle), std::sin(angle)};
    applyRotateY(qureg, top, 0.5);
    requireClose(calcProbOfQubitOutcome(qureg, top, 1), qubit0[1] * qubit0[1]);
    applySwap(qureg, 0, top);
    applyControlledS(qureg, top, 1);
    const auto expected = [&](qindex index) {
        const bool isTopSet = (index >> top) != 0;
        const oracle::Complex phase = !isTopSet ? 1 : (index & 2) != 0 ? -oracle::i : -1;
        return phase * oracle::Complex(std::numbers::sqrt2_v<oracle::Real> * qubit0.at(index % 2));
    };
    requireSamples(qureg, expected);
    syncQuESTEnv();
    requireSamples(qureg, expected);

    requireClose(calcExpecPauliStr(qureg, getPauliStr("X", {top})), -0.5L);
    requireClose(calcProbsOfAllMultiQubitOutcomes(qureg, {top, 0})[3], qubit0[1] * qubit0[1] / 2);
    requireClose(applyForcedQubitMeasurement(qureg, top, 1), 0.5L);
    requireClose(calcProbOfQubitOutcome(qureg, top, 1), 1);
}

void checkLargeFourier(Qureg qureg) {
    const auto size = static_cast<std::uint64_t>(qureg.numAmps);
    const std::uint64_t input = size - 123'456'789;
    initClassicalState(qureg, static_cast<qindex>(input));
    applyFullQuantumFourierTransform(qureg, false);
    requireSamples(qureg,
                   [&](qindex index) { return std::polar(1.0L, 2 * oracle::pi * (input * index % size) / size); });
    requireClose(calcTotalProb(qureg), 1);
}

}  // namespace

TEST_CASE("each block size gives right results, and is the block size of every kernel", "[gpu]") {
    const std::vector<Deployment> onGpu = gpuDeployments();
    const std::array exercises = {kernelExercises(13, false), kernelExercises(5, true)};

    for (int blockSize = blockSizeStep; blockSize <= 1024; blockSize += blockSizeStep) {
        CAPTURE(blockSize);
        const ScopedSettings restored(SettingValues{{"QUEST_DEFAULT_NUM_GPU_THREADS_PER_BLOCK", ""}});
        setQuESTNumGpuThreadsPerBlock(blockSize);

        // Every deployment fuses a circuit, and they take turns at the other kernels.
        BlockSizeLog log;
        for (const Deployment& deployment : onGpu) runExercises({exercises[0].front()}, deployment);
        runExercises(exercises[0], onGpu[blockSize / blockSizeStep % onGpu.size()]);
        runExercises(exercises[1], onGpu[(blockSize / blockSizeStep + onGpu.size() / 2) % onGpu.size()]);

        REQUIRE_FALSE(log.sizes.empty());
        for (const auto& [kernel, sizes] : log.sizes) {
            INFO(kernel);
            REQUIRE(sizes == std::set{blockSize});
        }
    }
}

// This is short enough to run under compute-sanitizer. Without a GPU it exercises the CPU's kernels.
TEST_CASE("a few calls reach every kind of kernel", "[kernels]") {
    const std::array exercises = {kernelExercises(13, false), kernelExercises(5, true)};
    const std::vector<Deployment> chosen = getQuESTEnv().isGpuAccelerated ? gpuDeployments() : plainDeployments();

    // Only the first circuit depends on the tile size, so one deployment of each precision runs the others.
    std::set<bool> exercisedPrecisions;
    for (const Deployment& deployment : chosen) {
        const bool exercisesAll = exercisedPrecisions.insert(deployment.isSingle).second;
        for (const std::vector<Circuit>& exercise : exercises)
            runExercises(exercisesAll ? exercise : std::vector{exercise.front()}, deployment);
    }
}

TEST_CASE("GPU registers of 31 and 32 qubits are right, and need little host memory", "[.large]") {
    const int numQubits = GENERATE(31, 32);
    const char* execution = GENERATE("deferred", "eager");
    CAPTURE(numQubits, execution);
    const ScopedSettings settings(SettingValues{{"QUEST_EXECUTION", execution}});

    const Owned qureg(createCustomQureg(numQubits, 0, 0, 1, 0));
    checkLargeGates(qureg);
    checkLargeFourier(qureg);

    rusage usage{};
    REQUIRE(getrusage(RUSAGE_SELF, &usage) == 0);
    REQUIRE(usage.ru_maxrss * 1024 < 2'000'000'000);
}

TEST_CASE("a GPU register that cannot fit is refused, naming the largest that does", "[.large]") {
    int largest = 36;
    std::string message;
    for (;; --largest) {
        try {
            destroyQureg(createCustomQureg(largest, 0, 0, 1, 0));
            break;
        } catch (const Refusal& refusal) {
            REQUIRE(largest > 20);
            message = refusal.what();
        }
    }
    requireContains(message, std::to_string(largest) + " qubits");
    requireContains(REQUIRE_REFUSED(createCustomQureg, 40, 0, 0, 1, 0), std::to_string(largest) + " qubits");
}

}  // namespace quest::test
