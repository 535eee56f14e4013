// Starting and ending the library, its environment variables, seeds and settings.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <iterator>
#include <map>
#include <numeric>
#include <set>
#include <sstream>

#include "api/common.hpp"
#include "support/block_sizes.hpp"
#include "support/child_process.hpp"

namespace quest::test {

namespace {

constexpr const char* blockSizeName = "QUEST_DEFAULT_NUM_GPU_THREADS_PER_BLOCK";

// Starting a GPU is slow, so the children leave it alone.
void startOnHost() { initCustomQuESTEnv(0, 0, 0); }

#define NAMED(function, ...) {#function, [] { (void)function(__VA_ARGS__); }}

const std::map<std::string, void (*)()> callsThatNeedAnEnvironment = {
    NAMED(finalizeQuESTEnv),
    NAMED(syncQuESTEnv),
    NAMED(reportQuESTEnv),
    NAMED(getQuESTEnv),
    NAMED(createQureg, 1),
    NAMED(createDensityQureg, 1),
    NAMED(createForcedQureg, 1),
    NAMED(createForcedDensityQureg, 1),
    NAMED(createCustomQureg, 1, 0, 0, 0, 0),
    NAMED(createCompMatr, 1),
    NAMED(createDiagMatr, 1),
    NAMED(createFullStateDiagMatr, 1),
    NAMED(createCustomFullStateDiagMatr, 1, 0, 0, 0),
    NAMED(createKrausMap, 1, 1),
    NAMED(createSuperOp, 1),
    NAMED(setQuESTSeeds, {1}),
    NAMED(setQuESTSeedsToDefault),
    NAMED(getQuESTNumSeeds),
    NAMED(getQuESTSeeds),
    NAMED(setQuESTInputErrorHandler, throwRefusal),
    NAMED(setQuESTValidationOn),
    NAMED(setQuESTValidationOff),
    NAMED(setQuESTValidationEpsilon, 1),
    NAMED(setQuESTValidationEpsilonToDefault),
    NAMED(getQuESTValidationEpsilon),
    NAMED(setQuESTMaxNumReportedItems, 1, 1),
    NAMED(setQuESTMaxNumReportedSigFigs, 1),
    NAMED(setQuESTNumReportedNewlines, 1),
    NAMED(setQuESTReportedPauliChars, "IXYZ"),
    NAMED(setQuESTReportedPauliStrStyle, 0),
    NAMED(getQuESTGpuCacheSize),
    NAMED(clearQuESTGpuCache),
    NAMED(getQuESTEnvironmentString, std::array<char, 200>().data()),
    NAMED(getQuESTNumGpuThreadsPerBlock),
    NAMED(setQuESTNumGpuThreadsPerBlock, 64),
    NAMED(reportStr, "text"),
    NAMED(reportScalar, "label", qcomp(1)),
};

const ChildProgram callsTooEarly("calls too early",
                                 [](const std::string& name) { callsThatNeedAnEnvironment.at(name)(); });

const ChildProgram callsTooLate("calls too late", [](const std::string& name) {
    startOnHost();
    finalizeQuESTEnv();
    name == "initQuESTEnv" ? initQuESTEnv() : callsThatNeedAnEnvironment.at(name)();
});

/// The argument is three digits, each one more than a flag.
const ChildProgram startsWithFlags("starts with flags", [](const std::string& digits) {
    initCustomMpiQuESTEnv(digits[0] - '1', false, digits[1] - '1', digits[2] - '1');
    std::array<char, 200> text{};
    getQuESTEnvironmentString(text.data());
    std::puts(text.data());
});

const ChildProgram printsDefaults("prints defaults", [](const std::string&) {
    startOnHost();
    setQuESTValidationEpsilon(1);
    setQuESTValidationEpsilonToDefault();
    std::printf("sharing=%d epsilon=%Lg block=%d ", getQuESTEnv().isGpuSharingEnabled,
                static_cast<long double>(getQuESTValidationEpsilon()), getQuESTNumGpuThreadsPerBlock());
    setQuESTNumGpuThreadsPerBlock(192);
    std::printf("then=%d ", getQuESTNumGpuThreadsPerBlock());
});

const ChildProgram livesAndEnds("lives and ends", [](const std::string&) {
    const PauliStrSum sum = createInlinePauliStrSum("2 Z");
    const CompMatr1 flip = getCompMatr1({{0, 1}, {1, 0}});
    std::printf("%d ", isQuESTEnvInit());
    initQuESTEnv();
    std::printf("%d ", isQuESTEnvInit());

    // Programs leave objects undestroyed, with gates still queued.
    static const Qureg qureg = createForcedQureg(3);
    applyCompMatr1(qureg, 0, flip);
    reportScalar("energy", calcExpecPauliStrSum(qureg, sum));
    applyHadamard(qureg, 1);
    finalizeQuESTEnv();
    destroyPauliStrSum(sum);
    std::printf("%d", isQuESTEnvInit());
});

const ChildProgram makesAMistake("makes a mistake", [](const std::string&) {
    startOnHost();
    std::printf("before ");
    applyHadamard(createQureg(2), 57);
    std::printf("survived");
});

void requireExits(const ChildResult& child, const std::string& part) {
    INFO(child.output);
    REQUIRE(child.exitStatus == EXIT_FAILURE);
    requireContains(child.output, part);
}

void requireSucceeds(const ChildResult& child, const std::string& part) {
    INFO(child.output);
    REQUIRE(child.exitStatus == EXIT_SUCCESS);
    requireContains(child.output, part);
}

ChildResult runWith(const std::string& variable, const std::string& value) {
    return printsDefaults.run("", {variable + "=" + value});
}

}  // namespace

TEST_CASE("the environment lives from its start to its end, and reports interleave with printf", "[environment]") {
    requireSucceeds(livesAndEnds.run(), "0 1 energy: -2\n\n0");
}

TEST_CASE("calls without a live environment are refused", "[environment]") {
    for (const auto& call : callsThatNeedAnEnvironment) requireExits(callsTooEarly.run(call.first), call.first);
    for (const char* name : {"initQuESTEnv", "finalizeQuESTEnv", "createQureg", "getQuESTEnv"})
        requireExits(callsTooLate.run(name), name);
}

TEST_CASE("a second start is refused, and leaves the environment as it was", "[environment]") {
    const QuESTEnv before = getQuESTEnv();
    requireRefusal("initQuESTEnv", [] { initQuESTEnv(); });
    REQUIRE_REFUSED(initCustomQuESTEnv, 0, 0, 0);
    REQUIRE_REFUSED(initCustomMpiQuESTEnv, 0, false, 0, 0);
    const QuESTEnv after = getQuESTEnv();
    requireEqual({isQuESTEnvInit(), after.isGpuAccelerated, after.isMultithreaded, after.isDistributed,
                  after.isMpiUserOwned, after.isCuQuantumEnabled, after.rank, after.numNodes},
                 {1, before.isGpuAccelerated, before.isMultithreaded, 0, 0, 0, 0, 1});
}

TEST_CASE("a start honours its flags, and refuses those that it cannot", "[environment]") {
    requireSucceeds(startsWithFlags.run("111"), "CUDA=0 OpenMP=0 MPI=0 userOwnsMPI=0 threads=");
    requireSucceeds(startsWithFlags.run("110", {"OMP_NUM_THREADS=1"}),
                    "OpenMP=0 MPI=0 userOwnsMPI=0 threads=1 ranks=1 cuQuantum=0 gpuDirect=0 gpuPlatform=");
    std::vector<std::string> refused = {"311", "131", "113", "/11"};
    if (QUEST_COMPILE_MPI == 0) refused.emplace_back("211");
    if (QUEST_COMPILE_OMP == 0) refused.emplace_back("112");
    if (gpuFlag() == 0) refused.emplace_back("121");
    for (const std::string& digits : refused) requireExits(startsWithFlags.run(digits), "initCustomMpiQuESTEnv");
}

TEST_CASE("the default handler names the call and the value, and exits", "[environment]") {
    const ChildResult child = makesAMistake.run();
    requireExits(child, "applyHadamard");
    requireExits(child, "57");
    REQUIRE((child.output.starts_with("before ") && child.output.find("survived") == std::string::npos));
}

TEST_CASE("environment variables set the defaults, and a malformed one is refused", "[environment]") {
    const std::string unset = printsDefaults.run().output;
    requireContains(unset, QUEST_FLOAT_PRECISION == 1   ? "sharing=0 epsilon=1e-05 "
                           : QUEST_FLOAT_PRECISION == 2 ? "sharing=0 epsilon=1e-12 "
                                                        : "sharing=0 epsilon=1e-13 ");
    requireContains(unset,
                    "block=" + std::to_string(QUEST_UNSPECIFIED_DEFAULT_NUM_GPU_THREADS_PER_BLOCK) + " then=192");

    for (const std::string prefix : {"QUEST_", ""}) {
        const std::string sharing = prefix + "PERMIT_NODES_TO_SHARE_GPU";
        const std::string epsilon = prefix + "DEFAULT_VALIDATION_EPSILON";
        requireSucceeds(runWith(sharing, "1"), "sharing=1 ");
        requireSucceeds(runWith(epsilon, "2.5e-1"), "epsilon=0.25 ");
        requireSucceeds(runWith(epsilon, "0"), "epsilon=0 ");
        for (const std::string& name : {sharing, epsilon}) requireSucceeds(runWith(name, ""), unset);
        for (const char* value : {"2", "maybe"}) requireExits(runWith(sharing, value), sharing);
        for (const char* value : {"-1", "small", "1e-3x", "1e99999", "nan"})
            requireExits(runWith(epsilon, value), epsilon);
    }

    for (const char* value : {"256", " 256", "256 ", "256\r", "+256", "0256"})
        requireSucceeds(runWith(blockSizeName, value), "block=256 then=192");
    for (const char* value : {"", " ", "auto", "AUTO"}) requireSucceeds(runWith(blockSizeName, value), unset);
    for (const char* value : {"48", "0", "-32", "2048", "256.5", "0x100", "99999999999"})
        requireExits(runWith(blockSizeName, value), value);
    requireExits(runWith(blockSizeName, "48"), "64");
}

TEST_CASE("the block size is stored exactly under either spelling, and reported", "[environment]") {
    const ScopedSettings restored(SettingValues{{blockSizeName, ""}});
    for (int size = blockSizeStep; size <= 1024; size += blockSizeStep) {
        size % (2 * blockSizeStep) == 0 ? setQuESTNumGpuThreadsPerBlock(size) : setQuESTGpuThreadsPerBlock(size);
        requireEqual({getQuESTNumGpuThreadsPerBlock(), getQuESTGpuThreadsPerBlock()}, {size, size});
    }
    for (const int size : {0, -1, -32, 1, 48, blockSizeStep / 2, 1024 + blockSizeStep}) {
        requireContains(REQUIRE_REFUSED(setQuESTNumGpuThreadsPerBlock, size), std::to_string(size));
        REQUIRE_REFUSED(setQuESTGpuThreadsPerBlock, size);
    }
    const std::string report = outputOf([] { reportQuESTEnv(); });
    REQUIRE_THAT(report, Catch::Matches(R"([^]*numGpuThreadsPerBlock\.+1024.*call[^]*)"));
    requireContains(report, "cpuThreads");
    requireContains(report, "gpuPlatform");
}

TEST_CASE("each setting can be listed, set and reset by name", "[environment]") {
    REQUIRE(getQuESTNumSettings() > 0);
    for (int index = 0; index < getQuESTNumSettings(); ++index) {
        const char* name = getQuESTSettingName(index);
        const std::string value = getQuESTSetting(name);
        const std::string source = getQuESTSettingSource(name);
        setQuESTSetting(name, value.c_str());
        requireContains(getQuESTSettingSource(name), "call");
        resetQuESTSetting(name);
        REQUIRE((getQuESTSettingSource(name) == source && getQuESTSetting(name) == value &&
                 *getQuESTSettingHelp(name) != 0));
    }
    const ScopedSettings restored(SettingValues{{"QUEST_QUEUE_BYTES", "64MiB"}, {"QUEST_CPU_TILE_QUBITS", "9"}});
    setQuESTNumericSetting("cpu_tile_qubits", QUEST_AUTO);
    REQUIRE_REFUSED(setQuESTNumericSetting, "QUEST_QUEUE_BYTES", 0);
    REQUIRE_REFUSED(setQuESTSetting, "QUEST_NO_SUCH_THING", "1");
    REQUIRE_REFUSED(getQuESTSettingName, getQuESTNumSettings());
    requireEqual({getQuESTNumericSetting("QUEST_QUEUE_BYTES"), getQuESTNumericSetting("QUEST_CPU_TILE_QUBITS")},
                 {64 << 20, QUEST_AUTO});
}

TEST_CASE("seeds read back as they were set, under either spelling", "[environment]") {
    std::vector<unsigned> seeds = {1, 4'000'000'000, 3};
    std::vector<unsigned> copied(3);
    setQuESTSeeds(seeds.data(), 3);
    getSeeds(copied.data());
    REQUIRE((copied == seeds && getQuESTSeeds() == seeds && getQuESTNumSeeds() == 3));

    setSeeds(seeds.data() + 1, 2);
    getQuESTSeeds(copied.data());
    requireEqual({copied[0], copied[1], getNumSeeds()}, {4'000'000'000, 3, 2});

    setSeeds(seeds);
    REQUIRE_REFUSED(setQuESTSeeds, nullptr, 1);
    REQUIRE_REFUSED(setQuESTSeeds, seeds.data(), 0);
    REQUIRE_REFUSED(setQuESTSeeds, std::vector<unsigned>());
    REQUIRE_REFUSED(setSeeds, seeds.data(), -1);
    REQUIRE(getSeeds() == seeds);

    setQuESTSeedsToDefault();
    seeds = getQuESTSeeds();
    setSeedsToDefault();
    REQUIRE((seeds.size() == 4 && getQuESTSeeds() != seeds));
}

TEST_CASE_METHOD(DefaultsAfterwards, "the validation switches work under either spelling", "[environment]") {
    const qreal initial = getQuESTValidationEpsilon();
    setValidationEpsilon(0.125);
    REQUIRE_REFUSED(setQuESTValidationEpsilon, -1e-20);
    REQUIRE_REFUSED(setValidationEpsilon, NAN);
    requireClose(oracle::Vector{getQuESTValidationEpsilon(), getValidationEpsilon()}, {0.125L, 0.125L}, 0);
    setValidationEpsilonToDefault();
    requireClose(getQuESTValidationEpsilon(), initial, 0);

    const Owned qureg(createQureg(1));
    const DiagMatr1 doubling = getDiagMatr1({2, 2});
    setValidationOff();
    applyDiagMatr1(qureg, 0, doubling);
    setValidationOn();

    static int numRefusals = 0;
    setInputErrorHandler([](const char*, const char*) { ++numRefusals; });
    applyDiagMatr1(qureg, 0, doubling);
    setInputErrorHandler(throwRefusal);
    requireClose(getQuregAmp(qureg, 0), 2);
    requireEqual({numRefusals}, {1});
}

TEST_CASE("the GPU cache never shrinks until it is cleared, and registers outlive that", "[environment]") {
    const Owned qureg(createForcedQureg(12));
    std::vector<qindex> sizes;
    for (int round = 0; round < 2; ++round) {
        round == 0 ? clearQuESTGpuCache() : clearGpuCache();
        sizes.assign(1, getGpuCacheSize());
        for (const int numQubits : {10, 2}) {
            const Owned passing(createForcedQureg(12));
            initPlusState(passing);
            applyFullQuantumFourierTransform(passing, false);
            requireClose(calcProbsOfAllMultiQubitOutcomes(passing, oracle::firstQubits(numQubits))[0], 1);
            sizes.push_back(getQuESTGpuCacheSize());
        }
        sizes.push_back(getQuESTGpuCacheSize());
        REQUIRE((sizes.front() == 0 && std::ranges::is_sorted(sizes) && (gpuFlag() == 1 || sizes.back() == 0)));
        applyHadamard(qureg, 11);
    }
    requireState(qureg, oracle::classicalState(12));

    std::array<char, 200> text{};
    getEnvironmentString(text.data());
    requireContains(text.data(), "CUDA=" + std::to_string(gpuFlag()) + " ");
}

namespace {

/// Prints a register's outcome as the parent and two forked children measure it, and what each child may use.
const ChildProgram forks("forks", [](const std::string& how) {
    initCustomQuESTEnv(0, -1, -1);
    if (how == "seeded") setQuESTSeeds({5});
    const Qureg inherited = createCustomQureg(16, 0, 0, 0, -1);
    const auto draw = [&] {
        std::vector<int> qubits(16);
        std::iota(qubits.begin(), qubits.end(), 0);
        for (int round = 0; round < 4; round++) {
            initPlusState(inherited);
            std::printf("%lld,", applyMultiQubitMeasurement(inherited, qubits));
        }
        std::printf(" ");
        std::fflush(stdout);
    };
    initPlusState(inherited);  // The parent's threads have now started.
    for (int child = 0; child < 2; child++) {
        if (fork() == 0) {
            draw();
            const bool usesGpu = getQuESTEnv().isGpuAccelerated || createQureg(16).isGpuAccelerated != 0;
            finalizeQuESTEnv();
            _exit(usesGpu ? 1 : 0);
        }
        int status = 0;
        wait(&status);
        if (status != 0) std::exit(EXIT_FAILURE);
    }
    draw();
});

}  // namespace

TEST_CASE("forked children use the CPU, and draw their own numbers unless seeded", "[environment]") {
    const bool isSeeded = GENERATE(false, true);
    const ChildResult result = forks.run(isSeeded ? "seeded" : "");
    REQUIRE(result.exitStatus == 0);
    std::istringstream words(result.output);
    const std::set<std::string> draws(std::istream_iterator<std::string>(words), {});
    REQUIRE(draws.size() == (isSeeded ? 1 : 3));
}

}  // namespace quest::test
