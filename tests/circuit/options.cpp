/** @file
 * What front ends use: options that are set from text, the list of gates, and the limits.
 */
#include <set>
#include <string>

#include "common.hpp"
#include "snapshots.h"

namespace quest::test {

TEST_CASE("options are set from text") {
    const Options options;
    setCircuitOption(options, "shots", "02e1");
    setCircuitOption(options, "seed", "18446744073709551615");
    setCircuitOption(options, "device", "CPU");
    setCircuitOption(options, "distribute", "off");
    setCircuitOption(options, "precision", "single");
    setCircuitOption(options, "method", "density");
    setCircuitOption(options, "threads", "1");

    for (const char* shots : {"0", "-1", "1.5", "1e-1", "1e16", "1e99", "ten", ""})
        REQUIRE_REFUSED(setCircuitOption, options, "shots", shots);
    REQUIRE_REFUSED(setCircuitOption, options, "seed", "18446744073709551616");
    REQUIRE_REFUSED(setCircuitOption, options, "precision", "half");
    REQUIRE_REFUSED(setCircuitOption, options, "threads", "0");
    REQUIRE_REFUSED(setCircuitOption, options, "colour", "red");
    REQUIRE_REFUSED(setCircuitOption, options, nullptr, "1");
    REQUIRE_REFUSED(setCircuitOption, options, "shots", nullptr);

    const auto [counts, result] = run("qubit q; x q;", options);
    REQUIRE(counts == Histogram{{"1", 20}});
    REQUIRE(result.seed == ~0ULL);
    REQUIRE(result.numRealBits == 32);
    REQUIRE(result.isDensityMatrix);
    REQUIRE(!result.isGpuAccelerated);
}

TEST_CASE("shots are recorded only on request") {
    const OwnedCircuit circuit(qasm3("qubit q; x q;"));
    const Options options;
    setCircuitShots(options, 2);
    setCircuitShotRecord(options, true);
    const ShotCounts recorded = runCircuit(circuit, options).counts;
    requireEqual({getShotRecord(recorded)[0], getShotRecord(recorded)[1]}, {0, 0});
    destroyShotCounts(recorded);

    setCircuitShotRecord(options, false);
    const ShotCounts plain = runCircuit(circuit, options).counts;
    REQUIRE_REFUSED(getShotRecord, plain);
    destroyShotCounts(plain);
}

TEST_CASE("the parser takes each listed gate with its listed operands") {
    std::set<std::string> names;
    for (int index = 0; index < getQuESTNumGates(); index++) {
        const QuESTGateInfo gate = getQuESTGateInfo(index);
        REQUIRE(names.insert(gate.name).second);
        std::string call = std::string("inv @ ") + gate.name + "(";
        for (int k = 0; k < gate.numAngles; k++) call += k == 0 ? "1" : ", 1";
        call += ')';
        for (int k = 0; k < gate.numControls + gate.numTargets; k++)
            call.append(k == 0 ? " q[" : ", q[").append(std::to_string(k)).append("]");
        CAPTURE(call);
        REQUIRE(run("OPENQASM 3; qubit[5] q; " + call + ";").result.numGates == 1);
    }
    for (const char* name : {"U", "CX", "xx_plus_yy", "ccnot"}) REQUIRE(names.contains(name));
    REQUIRE_REFUSED(getQuESTGateInfo, -1);
    REQUIRE_REFUSED(getQuESTGateInfo, getQuESTNumGates());
}

TEST_CASE("the reported limits are those that are enforced") {
    const CircuitLimits limits = getCircuitLimits();
    const Options options;
    setCircuitShots(options, limits.maxShots);
    REQUIRE_REFUSED(setCircuitShots, options, limits.maxShots + 1);
    const auto declaring = [](int numQubits) { return "qubit[" + std::to_string(numQubits) + "] q;"; };
    REQUIRE(getCircuitNumQubits(OwnedCircuit(declaring(limits.maxQubits))) == limits.maxQubits);
    REQUIRE_REFUSED(createInlineCircuit, declaring(limits.maxQubits + 1).c_str());
}

}  // namespace quest::test
