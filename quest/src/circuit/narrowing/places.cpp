#include "circuit/narrowing/places.hpp"

#include <algorithm>

#include "circuit/narrowing/rewriting.hpp"

namespace quest::circuit {

namespace {

using StepKind = FlatStep::Kind;

/// For each wire, the number of its steps.
std::vector<int> countSteps(const FlatCircuit& circuit) {
    std::vector<int> counts(circuit.numQubits);
    for (const FlatStep& step : circuit.steps)
        for (const int wire : step.qubits) counts[wire]++;
    return counts;
}

class Placer {
public:
    Placer(const FlatCircuit& circuit, StepTable& table, int numPlaces)
        : circuit_(circuit), writer_(table), numPlaces_(numPlaces), placeOfWire_(circuit.numQubits, -1) {}

    FlatCircuit run() && {
        std::vector<int> numLeft = countSteps(circuit_);
        std::vector<Literal> samples(circuit_.numQubits, never);
        std::vector<int> places;
        for (const FlatStep& step : circuit_.steps) {
            if (copier_.copyIfClassical(step)) continue;
            places.clear();
            for (const int wire : step.qubits) {
                if (placeOfWire_[wire] < 0) placeOfWire_[wire] = takePlace();
                places.push_back(placeOfWire_[wire]);
            }
            write(step, places, copier_.conditionOf(step.condition));
            for (const int wire : step.qubits) {
                if (--numLeft[wire] > 0) continue;
                samples[wire] = writer_.measure(placeOfWire_[wire], always);
                free_.push_back(placeOfWire_[wire]);
            }
        }
        return std::move(copier_).finish(samples);
    }

private:
    int takePlace() {
        auto found = std::ranges::find_if(free_, [this](int place) { return writer_.isInBasisState(place); });
        if (found == free_.end() && writer_.numQubits() < numPlaces_) return writer_.addQubit();
        if (found == free_.end()) found = free_.begin();
        const int place = *found;
        free_.erase(found);
        writer_.reset(place, always);
        return place;
    }

    void write(const FlatStep& step, std::span<const int> places, Literal condition) {
        if (step.kind == StepKind::gate) return writer_.addGate(step.gate, places, condition);
        if (step.kind == StepKind::channel) writer_.addChannel(*step.channel, places, condition);
        const bool isReadable = step.kind == StepKind::measure || (step.kind == StepKind::reset && condition == always);
        copier_.decide(isReadable ? writer_.measure(places[0], condition) : never);
        if (step.kind == StepKind::reset) writer_.reset(places[0], condition);
    }

    const FlatCircuit& circuit_;
    FlatWriter writer_;
    ClassicalCopier copier_{circuit_, writer_};
    int numPlaces_;
    std::vector<int> placeOfWire_;
    std::vector<int> free_;  ///< The longest free comes first.
};

}  // namespace

int peakOf(const FlatCircuit& circuit) {
    const std::vector<int> totals = countSteps(circuit);
    std::vector<int> numDone(circuit.numQubits);
    int numInUse = 0;
    int peak = 0;
    for (const FlatStep& step : circuit.steps) {
        for (const int wire : step.qubits) numInUse += numDone[wire]++ == 0 ? 1 : 0;
        peak = std::max(peak, numInUse);
        for (const int wire : step.qubits) numInUse -= numDone[wire] == totals[wire] ? 1 : 0;
    }
    return peak;
}

FlatCircuit placeWires(const FlatCircuit& circuit, StepTable& table, int numPlaces) {
    return Placer(circuit, table, numPlaces).run();
}

}  // namespace quest::circuit
