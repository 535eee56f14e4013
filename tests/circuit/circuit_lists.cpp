// Lists of different circuits, which are spread over the threads.
#include <cmath>
#include <deque>

#include "batches.h"
#include "common.hpp"
#include "support/refusals.hpp"

namespace quest::test {

TEST_CASE("a list gives each circuit the counts that it has alone", "[lists]") {
    constexpr int size = 12;
    std::deque<OwnedCircuit> owned;
    std::deque<Options> ownedOptions(size);
    for (int k = 0; k < size; k++) {
        owned.emplace_back(qasm3("qubit[2] q; bit[2] c; ry(" + std::to_string(0.25 * k) +
                                 ") q[0]; c[0] = measure q[0]; if (c[0]) h q[1]; c[1] = measure q[1];"));
        setCircuitOption(ownedOptions[k], "seed", std::to_string(k).c_str());
    }
    const std::vector<Circuit> circuits(owned.begin(), owned.end());
    const std::vector<CircuitOptions> options(ownedOptions.begin(), ownedOptions.end());
    std::vector<CircuitResult> results(size);
    runCircuitList(circuits.data(), options.data(), size, results.data());
    for (int k = 0; k < size; k++) {
        const Histogram counts = takeHistogram(results[k].counts);
        const double one = std::pow(std::sin(0.125 * k), 2);
        requireDistribution(counts, {{"00", 1 - one}, {"01", one / 2}, {"11", one / 2}});
        REQUIRE(counts == run(circuits[k], ownedOptions[k]).counts);
    }
}

TEST_CASE("a refused list names its first bad circuit, and writes nothing", "[lists]") {
    const OwnedCircuit good(qasm3("qubit q; h q;"));
    const OwnedCircuit bad(qasm3("input float theta; qubit q; rx(theta) q;"));
    const Options shared;
    const std::vector<Circuit> circuits{good, good, bad, good, bad};
    const std::vector<CircuitOptions> options(circuits.size(), shared);
    std::vector<CircuitResult> results(circuits.size());
    REQUIRE_THAT(REQUIRE_REFUSED(runCircuitList, circuits.data(), options.data(), 5, results.data()),
                 Catch::Contains("'theta' has no value") && Catch::Contains("in circuit 2,"));
    REQUIRE(results[0].numShots == 0);
    REQUIRE_REFUSED(runCircuitList, circuits.data(), options.data(), -1, results.data());
    REQUIRE_REFUSED(runCircuitList, circuits.data(), nullptr, 1, results.data());
    runCircuitList(nullptr, nullptr, 0, nullptr);
}

}  // namespace quest::test
