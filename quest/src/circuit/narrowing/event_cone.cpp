#include "circuit/narrowing/event_cone.hpp"

#include <algorithm>

namespace quest::circuit {

namespace {

/// The events of a program, with no more than the cone needs.
struct EventList {
    struct Entry {
        Event::Kind kind = Event::Kind::gate;
        int snapshot = 0;
        int numQubits = 0;
    };

    std::vector<Entry> entries;
    std::vector<int> qubits;
};

std::optional<EventList> listEvents(Machine machine) {
    constexpr std::size_t maxOperands = 1 << 26;
    EventList list;
    while (machine.next().kind != Event::Kind::finished) {
        const Event& event = machine.current();
        if (event.kind == Event::Kind::outcomeNeeded || list.qubits.size() > maxOperands) return std::nullopt;
        list.entries.push_back({event.kind, event.number, static_cast<int>(event.qubits.size())});
        list.qubits.insert(list.qubits.end(), event.qubits.begin(), event.qubits.end());
    }
    return list;
}

std::vector<Index> usesLeftOut(const BoundProgram& bound, const std::vector<bool>& isLeftOut) {
    std::vector<Index> uses(bound.noise.numRules());
    if (!bound.noise.affectsGates()) return uses;
    Machine machine = bound.start();
    std::vector<PlacedChannel> channels;
    for (const bool flag : isLeftOut) {
        const Event& event = machine.next();
        if (!flag || (event.kind != Event::Kind::gate && event.kind != Event::Kind::endOfNoisyGate)) continue;
        channels.clear();
        bound.noise.appendChannelsAfter(event, channels);
        for (const PlacedChannel& placed : channels) uses[placed.rule]++;
    }
    return uses;
}

}  // namespace

std::optional<EventCone> findEventCone(const BoundProgram& bound, const SparseSum* observable, bool wantsOutcomes) {
    const Program& program = bound.program;
    for (const SnapshotRequest& request : program.snapshots)
        if (request.kind == SnapshotRequest::Kind::amplitudes || request.mode == SnapshotRequest::Mode::byShot)
            return std::nullopt;
    const std::optional<EventList> list = listEvents(bound.start());
    if (!list) return std::nullopt;

    std::vector<bool> isLive(program.numQubits, wantsOutcomes && measuresEveryQubit(program));
    const auto markLive = [&](std::span<const int> qubits) {
        for (const int qubit : qubits) isLive[qubit] = true;
    };
    if (observable != nullptr) markLive(observable->qubits);
    // Leaving out a later gate would make a measurement terminal, and so change its basis.
    for (const MeasurementBasis& basis : program.bases)
        if (wantsOutcomes) markLive(basis.qubits);
    EventCone cone{std::vector<bool>(list->entries.size())};
    std::span<const int> operands = list->qubits;
    for (std::size_t k = list->entries.size(); k-- > 0;) {
        const auto [kind, snapshot, numQubits] = list->entries[k];
        const std::span qubits = operands.last(numQubits);
        operands = operands.first(operands.size() - numQubits);
        if (kind == Event::Kind::snapshot) {
            markLive(program.snapshots[snapshot].qubits);
        } else if (kind == Event::Kind::measure || kind == Event::Kind::readoutError) {
            if (wantsOutcomes) markLive(qubits);
        } else if (std::ranges::none_of(qubits, [&](int qubit) -> bool { return isLive[qubit]; })) {
            cone.isLeftOut[k] = true;
        } else {
            markLive(qubits);
        }
    }
    cone.usesLeftOut = usesLeftOut(bound, cone.isLeftOut);
    return cone;
}

}  // namespace quest::circuit
