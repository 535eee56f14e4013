#include "circuit/gradients/cone.hpp"

#include <algorithm>

namespace quest::circuit {

namespace {

/// A cone must hold one in so many of the gates that depend on variables.
constexpr Index maxGatesPerMember = 4;

bool dependsOnVariables(const Event& gate) {
    return !gate.generators.empty() || std::ranges::any_of(gate.nodes, std::identity()) || hasTracedExponent(gate);
}

/// For each gate, its qubits and those of all the gates that must come before it.
std::vector<Mask> pastsOf(const Segment& segment) {
    std::array<Mask, maxIndexBits> pastOfQubit{};
    std::vector<Mask> pasts;
    pasts.reserve(segment.gates.size());
    for (const Event* gate : segment.gates) {
        Mask past = 0;
        for (const int qubit : gate->qubits) past |= bit(segment.places[qubit]) | pastOfQubit[segment.places[qubit]];
        for (const int qubit : gate->qubits) pastOfQubit[segment.places[qubit]] = past;
        pasts.push_back(past);
    }
    return pasts;
}

/// Leaves out, one at a time, the qubit that is in the fewest pasts, and removes those. Returns the other qubits.
Mask narrow(std::vector<Mask>& pasts, int numQubits) {
    Mask qubits = lowBits(numQubits);
    for (int k = 0; k < numQubitsOutsideCone; k++) {
        std::array<Index, maxIndexBits> counts{};
        for (const Mask past : pasts)
            for (const int qubit : BitsOf(past)) counts[qubit]++;
        int rarest = lowestBit(qubits);
        for (const int qubit : BitsOf(qubits)) rarest = counts[qubit] <= counts[rarest] ? qubit : rarest;
        qubits &= ~bit(rarest);
        std::erase_if(pasts, [&](Mask past) { return hasBit(past, rarest); });
    }
    return qubits;
}

}  // namespace

std::optional<Cone> findCone(const Segment& segment, int numQubits) {
    const std::vector<Mask> pasts = pastsOf(segment);
    std::vector<Mask> wanted;
    for (std::size_t k = 0; k < pasts.size(); k++)
        if (dependsOnVariables(*segment.gates[k])) wanted.push_back(pasts[k]);
    const Index numWanted = std::ssize(wanted);
    Cone cone{narrow(wanted, numQubits), {}, {{}, segment.places}};
    if (std::ssize(wanted) * maxGatesPerMember <= numWanted) return std::nullopt;

    for (std::size_t k = 0; k < pasts.size(); k++)
        (isSubset(pasts[k], cone.qubits) ? cone.inner : cone.outer).gates.push_back(segment.gates[k]);
    for (const int place : segment.places)
        cone.inner.places.push_back(place >= 0 && hasBit(cone.qubits, place) ? countBits(cone.qubits & lowBits(place))
                                                                             : -1);
    return cone;
}

}  // namespace quest::circuit
