#include "circuit/narrowing/narrow.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "circuit/narrowing/basis_states.hpp"
#include "circuit/narrowing/light_cone.hpp"
#include "circuit/narrowing/pair_fusion.hpp"
#include "circuit/narrowing/peephole.hpp"
#include "circuit/narrowing/places.hpp"
#include "circuit/narrowing/wire_order.hpp"

namespace quest::circuit {

namespace {

/// Up to this size, starting a gate costs more than its arithmetic. A wider state has a planner that fuses better.
constexpr int maxQubitsForFusing = 8;

class Narrower {
public:
    Narrower(FlatCircuit& circuit, const NarrowingCosts& costs) : table_(circuit), costs_(costs) {}

    Narrowed run(FlatCircuit circuit) {
        keepLightCone(circuit, table_);
        circuit = holdBasisStatesAsBits(circuit, table_);
        simplifyRuns(circuit, table_);
        const std::vector<bool> mayMeasure = keepLightCone(circuit, table_);
        FlatCircuit measuredEarly = holdBasisStatesAsBits(circuit, table_, mayMeasure);
        keepLightCone(measuredEarly, table_);

        Narrowed best = layOut(std::move(circuit));
        keepBetter(best, layOut(std::move(measuredEarly)));
        std::ranges::stable_sort(best.parts, std::greater(),
                                 [](const CircuitPart& part) { return part.circuit.numQubits; });
        for (CircuitPart& part : best.parts) table_.copyInto(part.circuit);
        return best;
    }

private:
    void keepBetter(Narrowed& best, Narrowed other) const {
        const auto rankOf = [this](const Narrowed& way) {
            return std::pair(std::max(way.peak, costs_.maxQubits), way.seconds);
        };
        if (rankOf(other) < rankOf(best)) best = std::move(other);
    }

    /// Independent parts can also take turns in one state, which is better if their shots have few outcomes.
    Narrowed layOut(FlatCircuit wires) {
        orderForFewWires(wires, table_);
        std::vector<CircuitPart> parts = independentPartsOf(wires);
        const std::size_t numParts = parts.size();
        const double secondsToJoin = numParts == 1 ? 0 : costs_.secondsToJoin * static_cast<double>(numParts);
        Narrowed apart{.seconds = secondsToJoin};
        for (CircuitPart& part : parts) {
            Narrowed placed = place(std::move(part));
            apart.peak = std::max(apart.peak, placed.peak);
            apart.seconds += placed.seconds;
            std::ranges::move(placed.parts, std::back_inserter(apart.parts));
        }
        if (apart.parts.size() < numParts) apart.parts.clear();
        if (numParts == 1 || 2 * secondsToJoin < apart.seconds) return apart;

        CircuitPart whole{std::move(wires)};
        whole.positions.resize(whole.circuit.outputs.size());
        std::iota(whole.positions.begin(), whole.positions.end(), 0);
        Narrowed together = place(std::move(whole));
        if (!std::isinf(secondsToJoin)) keepBetter(together, std::move(apart));
        return together;
    }

    /// With the fewest places; or with so many that no wire is measured just to make room.
    Narrowed place(CircuitPart part) {
        const int peak = peakOf(part.circuit);
        if (peak > maxIndexBits) return {.peak = peak, .seconds = HUGE_VAL};
        if (peak <= maxQubitsForFusing) fusePairs(part.circuit, table_);
        const auto placeIn = [&](int numPlaces) {
            Narrowed way;
            way.parts.push_back({placeWires(part.circuit, table_, numPlaces), part.positions});
            way.peak = way.parts[0].circuit.numQubits;
            way.seconds = costs_.secondsOf(way.parts[0].circuit);
            return way;
        };
        Narrowed best = placeIn(peak);
        if (peak < part.circuit.numQubits && peak < costs_.maxQubits)
            keepBetter(best, placeIn(std::min(part.circuit.numQubits, maxIndexBits)));
        return best;
    }

    StepTable table_;
    const NarrowingCosts& costs_;
};

}  // namespace

Narrowed narrow(FlatCircuit circuit, const NarrowingCosts& costs) {
    Narrower narrower(circuit, costs);
    return narrower.run(std::move(circuit));
}

}  // namespace quest::circuit
