// Watches the library's messages through MPI's profiling interface.
#include "quest/include/config.h"

#if QUEST_COMPILE_MPI
#include <mpi.h>
#include <sys/resource.h>

#include <catch2/catch.hpp>
#include <chrono>
#include <map>

#include "core/backend/ranks.hpp"
#include "quest/include/circuit.h"
#include "support/registers.hpp"

namespace {

struct Watch {
    std::map<const MPI_Request*, qindex> pending;
    qindex inFlight = 0;
    qindex mostInFlight = 0;
    qindex longest = 0;
    qindex sent = 0;

    void post(const MPI_Request* request, qindex bytes) {
        pending[request] = bytes;
        inFlight += bytes;
        mostInFlight = std::max(mostInFlight, inFlight);
        longest = std::max(longest, bytes);
    }
} watch;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" int MPI_Isend(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
                         MPI_Request* request) {
    watch.post(request, count);
    watch.sent += count;
    return PMPI_Isend(data, count, type, to, tag, comm, request);
}

extern "C" int MPI_Irecv(void* data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
                         MPI_Request* request) {
    watch.post(request, count);
    return PMPI_Irecv(data, count, type, from, tag, comm, request);
}

extern "C" int MPI_Waitall(int count, MPI_Request* requests, MPI_Status* statuses) {
    for (int k = 0; k < count; k++) watch.inFlight -= std::exchange(watch.pending[requests + k], 0);
    return PMPI_Waitall(count, requests, statuses);
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

namespace quest::test {

TEST_CASE("no message is longer than its cap, and the bytes in flight stay within theirs", "[.ranks]") {
    const auto [maxMessage, maxInFlight] =
        GENERATE(table<int, int>({{256, 1024}, {1000, 3000}, {4096, 600}, {256, 1 << 20}}));
    const ScopedSettings caps({{"QUEST_MAX_MESSAGE_BYTES", std::to_string(maxMessage)},
                               {"QUEST_MAX_BYTES_IN_FLIGHT", std::to_string(maxInFlight)}});
    const Owned qureg(createCustomQureg(10 + ranks::numBits(), 0, 1, 0, 0));
    watch = {};
    applyFullQuantumFourierTransform(qureg, false);
    requireClose(calcProbOfQubitOutcome(qureg, qureg.numQubits - 1, 1), 0.5);
    REQUIRE((watch.sent > maxMessage && watch.inFlight == 0));
    REQUIRE(watch.longest <= maxMessage);
    REQUIRE(watch.mostInFlight <= maxInFlight);
    if (maxInFlight >= 4 * maxMessage) REQUIRE(watch.mostInFlight > 2 * watch.longest);
}

TEST_CASE("diagonal gates and controls on rank bits send nothing", "[.ranks]") {
    const ScopedSettings execution(SettingValues{{"QUEST_EXECUTION", GENERATE("eager", "deferred")}});
    const Owned qureg(createCustomQureg(9, 0, 1, 0, 0));
    watch = {};
    applyRotateZ(qureg, 8, 1);
    applyCompMatr1(qureg, 8, getCompMatr1({{1, 0}, {0, -1}}));
    applyControlledHadamard(qureg, 8, 0);
    applyPauliGadget(qureg, getPauliStr("ZIIIIIIXY"), 1);
    syncQuESTEnv();
    REQUIRE(watch.sent == 0);
}

TEST_CASE("a plan's counts are a run's, and its bytes are those that MPI was given", "[.ranks]") {
    const Circuit circuit = createInlineCircuit(R"(
        OPENQASM 3; include "stdgates.inc"; qubit[11] q;
        for int layer in [1:4] { for int k in [0:10] { ry(k + layer) q[k]; cx q[k], q[(k + 2 * layer) % 11]; } }
        swap q[0], q[10];)");
    const CircuitOptions options = createCircuitOptions();
    setCircuitDistribution(options, 1);
    setCircuitGpuAccel(options, 0);
    const ScopedSettings tile(SettingValues{{"QUEST_CPU_TILE_QUBITS", "6"}});
    const CircuitResult plan = planCircuit(circuit, options, ranks::count());
    watch = {};
    const CircuitResult run = runCircuit(circuit, options);
    auto sent = static_cast<Real>(watch.sent);
    ranks::sum(&sent, 1);
    REQUIRE((run.numNodes == ranks::count() && run.numExchanges > 1 && run.numPasses > run.numExchanges));
    REQUIRE((plan.numPasses == run.numPasses && plan.numExchanges == run.numExchanges));
    REQUIRE((plan.numBytesSent == run.numBytesSent && run.numBytesSent == sent));
    destroyShotCounts(run.counts);
    destroyCircuitOptions(options);
    destroyCircuit(circuit);
}

TEST_CASE("a rank of 26 qubits needs its share and at most 128 MiB", "[.memory]") {
    const Owned qureg(createCustomQureg(26, 0, 1, 0, 0));
    applyControlledPauliX(qureg, 25, 0);
    applyHadamard(qureg, 25);
    applySwap(qureg, 0, 25);
    requireClose(calcExpecPauliStr(qureg, getPauliStr("XZ", {0, 25})), 1);
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    const qindex excess = usage.ru_maxrss * 1024 - qureg.numAmpsPerNode * static_cast<qindex>(sizeof(qcomp));
    WARN("rank " << qureg.rank << " peaked " << (excess >> 20) << " MiB above its share");
    REQUIRE(excess <= 128 << 20);
}

// For 2 ranks, with 16 GiB between them. Each sends 4 GiB.
TEST_CASE("an exchange of over 2 GiB overflows no count", "[.large]") {
    const bool isGpu = getQuESTEnv().isGpuAccelerated;
    const Owned qureg(createCustomQureg(30, 0, 1, isGpu ? 1 : 0, -1));
    const std::vector<std::string> routes =
        isGpu ? std::vector<std::string>{"ipc", "staged"} : std::vector<std::string>{"auto"};
    for (const std::string& route : routes) {
        const ScopedSettings settings({{"QUEST_GPU_EXCHANGE", route}});
        initDebugState(qureg);
        for (int k = 0; k < 3; k++) {
            syncQuESTEnv();
            const auto start = std::chrono::steady_clock::now();
            applySwap(qureg, 28, 29);
            syncQuESTEnv();
            const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
            if (ranks::isRoot()) WARN("an exchange by the route " << route << " took " << time.count() << " s");
        }
        for (const qindex low : {qindex{0}, (qindex{1} << 27) + 5, (qindex{1} << 28) - 1})
            for (const int top : {1, 2})
                REQUIRE(getQuregAmp(qureg, (qindex{top} << 28) + low).real() ==
                        static_cast<qreal>(static_cast<double>(2 * ((qindex{3 - top} << 28) + low)) / 10));
    }
}

}  // namespace quest::test
#endif
