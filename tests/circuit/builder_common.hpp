/** @file
 * A builder that a test owns, with short ways to add to it.
 */
#pragma once

#include "builder.h"
#include "common.hpp"

namespace quest::test {

inline int numberOfGate(const std::string& name) {
    int number = 0;
    while (getQuESTGateInfo(number).name != name) number++;
    return number;
}

struct Building : CircuitBuilder {
    explicit Building(int numQubits) : CircuitBuilder(createCircuitBuilder(numQubits)) {}
    explicit Building(CircuitBuilder builder) : CircuitBuilder(builder) {}
    Building(const Building&) = delete;
    Building& operator=(const Building&) = delete;
    ~Building() { destroyCircuitBuilder(*this); }

    [[nodiscard]] OwnedCircuit circuit() const { return OwnedCircuit(createCircuitFromBuilder(*this)); }

    void gate(const std::string& name, const std::vector<int>& qubits, const std::vector<CircuitAngle>& angles = {},
              const CircuitModifiers* modifiers = nullptr) const {
        addCircuitGate(*this, numberOfGate(name), qubits.data(), angles.data(), modifiers);
    }

    void measure(int qubit, qindex bit) const { addCircuitMeasurement(*this, &qubit, &bit, 1); }

    [[nodiscard]] CircuitExpr real(double value) const { return getCircuitExprOfReal(*this, value); }

    [[nodiscard]] CircuitExpr integer(unsigned long long value, int width) const {
        return getCircuitExprOfUint(*this, &value, width);
    }

    [[nodiscard]] CircuitExpr bits(qindex first, int count) const {
        std::vector<qindex> numbers(count);
        for (qindex& number : numbers) number = first++;
        return getCircuitExprOfBits(*this, numbers.data(), count);
    }

    [[nodiscard]] CircuitExpr apply(const char* operation, CircuitExpr first, CircuitExpr second = 0) const {
        return getCircuitExprOfOperation(*this, operation, first, second);
    }

    /// The one outcome of a circuit that has no other.
    [[nodiscard]] std::string certainOutcome() const {
        const Histogram counts = run(circuit()).counts;
        REQUIRE(counts.size() == 1);
        return counts.begin()->first;
    }
};

}  // namespace quest::test
