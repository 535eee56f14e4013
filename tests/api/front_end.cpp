// What the command takes from the library: workloads, tables and paths.
#include "quest/include/front_end.h"

#include <filesystem>

#include "api/common.hpp"
#include "quest/include/circuit.h"
#include "quest/include/coherence.h"
#include "tuning/workloads.hpp"

namespace quest::test {

using Catch::Matchers::Contains;

TEST_CASE("a workload's gates are listed, and lowered to the same circuit", "[front end]") {
    REQUIRE(getQuESTNumWorkloads() == 7);
    REQUIRE(getQuESTWorkloadName(0) == std::string("qft"));
    // Four Hadamards, six controlled phases and two swaps.
    std::vector<QuESTWorkloadGate> gates(3);
    CHECK(getQuESTWorkloadGates(gates.data(), 2, "qft", 4, 1) == 12);
    CHECK(gates[1].name == std::string("cp"));
    CHECK(Ints(gates[1].qubits, gates[1].qubits + gates[1].numQubits) == Ints{2, 3});
    CHECK(gates[1].angles[0] == Approx(std::acos(0.0)));
    CHECK(gates[2].name == nullptr);
    CHECK_THROWS_WITH(getQuESTWorkloadGates(nullptr, 0, "fft", 4, 1), Contains("no workload named 'fft'"));
    CHECK_THROWS_WITH(getQuESTWorkloadGates(nullptr, 0, "qft", 3, 1), Contains("from 4 to 63"));

    const std::vector<Operation> adder = tuning::workloadOperations("adder", 6, 1);
    // The third gate is a Toffoli from qubits 0 and 1 to qubit 2.
    CHECK(adder[2].controls.mask == 3);
    CHECK(adder[2].controls.values == 3);
    CHECK(adder[2].nonDiagonalQubits() == 4);
}

TEST_CASE("records are laid out as a table or as CSV", "[front end]") {
    const char* const records = R"([{"name": "=a", "s": 0.5}, {"s": null, "name": "b"}])";
    const QuESTTableColumn columns[] = {{"name", "name", nullptr, 1}, {"s", "ms", "{:.1f}", 1e3}};
    CHECK(formatQuESTTable(records, columns, 2) == std::string("name     ms\n=a    500.0\nb         -\n"));
    CHECK(formatQuESTCsv(records) == std::string("name,s\n\"'=a\",0.5\n\"b\",\n"));

    const QuESTTableColumn badFormat{"s", "s", "{:q}", 1};
    CHECK_THROWS_WITH(formatQuESTTable(records, &badFormat, 1), Contains("format cannot be used"));
    for (const char* bad : {"[", "[]", "{}", "[1]", R"([{"a": []}])", R"([{"a": 1}, {"b": 1}])"})
        CHECK_THROWS_WITH(formatQuESTCsv(bad), Contains("The records"));
}

TEST_CASE("an output path follows links to a file that does not exist yet", "[front end]") {
    const ScratchDirectory folder;
    const std::filesystem::path link = std::filesystem::path(folder.write("other", "")).replace_filename("link");
    std::filesystem::create_symlink("absent", link);
    CHECK(getQuESTOutputPath(link.c_str()) == (link.parent_path() / "absent").string());
}

TEST_CASE("a handle of another kind, or one whose slot was reused, is refused", "[front end]") {
    const CircuitOptions stale = createCircuitOptions();
    destroyCircuitOptions(stale);
    const CircuitOptions options = createCircuitOptions();
    const ::Circuit circuit = createInlineCircuit("qubit q;");
    CHECK_THROWS_WITH(destroyCircuitOptions(stale), Contains("CircuitOptions was destroyed"));
    CHECK_THROWS_WITH(getCircuitNumQubits({options.handle}), Contains("Circuit was destroyed"));
    CHECK_THROWS_WITH(isPendingRealReady({circuit.handle}), Contains("never started"));
    destroyCircuit(circuit);
    destroyCircuitOptions(options);
}

}  // namespace quest::test
