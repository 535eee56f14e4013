// The description of a Clifford circuit. tests/python/test_stabilizer.py runs such descriptions on Stim.
#include <nlohmann/json.hpp>

#include "builder.h"
#include "cliffords.h"
#include "common.hpp"
#include "support/refusals.hpp"

namespace quest::test {

using Json = nlohmann::json;

TEST_CASE("A Clifford circuit is described by the images of X and Z", "[cliffords]") {
    const OwnedCircuit circuit(
        qasm3("qubit[70] q; bit[2] c; h q[0]; cy q[0], q[69]; c[0] = measure q[0]; if (c[0]) rz(-pi / 2) q[69];"
              "h q[69]; c[1] = measure q[69];"));
    const Options options;
    setCircuitNoiseFromStr(
        options, R"({"version": 1, "noise": [{"type": "pauli", "gates": ["cy"], "probabilities": {"ZX": 0.25}}]})");
    const Json steps = Json::parse(getCircuitCliffordSteps(circuit, options));
    REQUIRE(steps["kinds"] == "ggcmgg");
    REQUIRE(steps["conditions"] == Json{-1, -1, -1, -1, 1, -1});
    REQUIRE(steps["qubits"] == Json{0, 0, 69, 0, 69, 0, 69, 69});
    REQUIRE(steps["gates"][1] == Json::parse(R"({"xs": ["+XY", "+ZX"], "zs": ["+ZI", "+ZZ"]})"));
    REQUIRE(steps["gates"][2] == Json::parse(R"({"xs": ["-Y"], "zs": ["+Z"]})"));
    REQUIRE(steps["channels"][0].size() == 1);
    REQUIRE(steps["channels"][0]["XZ"].get<double>() == Approx(0.25));
    REQUIRE(steps["outputs"][0][1] == 1);
    REQUIRE(steps["outputs"][1][0] == 69);
}

TEST_CASE("A gate that is not a Clifford gate has no description", "[cliffords]") {
    const OwnedCircuit circuit(qasm3("qubit q; h q;\nrx(0.5) q;"));
    const Options options;
    REQUIRE_THAT(REQUIRE_REFUSED(getCircuitCliffordSteps, circuit, options),
                 Catch::Contains(":3:1:") && Catch::Contains("'rx(0.5)', which is not a Clifford gate"));
    REQUIRE(getCircuitFault().code == CIRCUIT_FAULT_METHOD);
}

}  // namespace quest::test
