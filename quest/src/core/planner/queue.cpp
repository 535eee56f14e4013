#include "core/planner/queue.hpp"

#include <algorithm>
#include <utility>

#include "core/operations/matrix.hpp"

namespace quest {

namespace {

using Kind = Operation::Kind;

/// The same operation as a dense or diagonal matrix on its targets or string, under the same controls.
Operation asMatrix(Operation operation) {
    const Controls controls = std::exchange(operation.controls, {});
    BlockMatrix matrix(Targets::of(operation.support()));
    matrix.append(operation);
    Operation result = matrix.toOperation();
    result.controls = controls;
    return result;
}

void replace(Operation& host, Operation merged, int numAddedGates) {
    merged.numGates = static_cast<int>(std::min<Index>(Index{host.numGates} + numAddedGates, Queue::maxCountedGates));
    host = std::move(merged);
}

bool isBareString(const Operation& operation) { return operation.elements[0] == Complex(0); }

}  // namespace

bool isWide(const Operation& operation) {
    return countBits(operation.nonDiagonalQubits()) > maxOperationTargets && !isBareString(operation);
}

void Queue::push(Operation operation) {
    uncountedGates_ = operation.numGates;
    if (operation.kind == Kind::pauli) {
        pushPauli(std::move(operation));
    } else if (operation.kind == Kind::swap) {
        const int a = operation.targets[0];
        const int b = operation.targets[1];
        pushSimple(flipOf(a, Controls::allOnes(bit(b))));
        pushSimple(flipOf(b, {operation.controls.mask | bit(a), operation.controls.values | bit(a)}));
        pushSimple(flipOf(a, Controls::allOnes(bit(b))));
    } else if (operation.kind == Kind::dense && isDiagonal(operation.elements, 1 << operation.targets.size())) {
        pushSimple(asMatrix(std::move(operation)));
    } else {
        pushSimple(std::move(operation));
    }
}

void Queue::pushPauli(Operation operation) {
    const auto [x, z] = operation.string;
    const int weight = countBits(x | z);
    if (weight > 1 && isBareString(operation)) {
        // A Pauli string is split into its factors, which need not be on chip together.
        Complex factor = operation.elements[1];
        for (const int qubit : BitsOf(x | z))
            pushSimple(asMatrix(
                Operation::pauli({x & bit(qubit), z & bit(qubit)}, 0, std::exchange(factor, 1), operation.controls)));
    } else if (weight <= 2 && (x == 0 || isSubset(z, x))) {
        pushSimple(asMatrix(std::move(operation)));
    } else {
        pushSimple(std::move(operation));
    }
}

void Queue::pushSimple(Operation operation) {
    operation.numGates = std::exchange(uncountedGates_, 0);
    const Mask support = operation.support();
    const int width = countBits(support);
    if ((width == 1 && mergeOnOneQubit(operation)) || (width == 2 && mergeOnPair(operation))) return;

    const int position = static_cast<int>(entries_.size());
    bytes_ += static_cast<Index>(sizeof(Entry) + operation.elements.size() * sizeof(Complex));
    Entry& entry = entries_.emplace_back(Entry{std::move(operation)});
    if (width == 1 || width == 2) entry.previous = {latest_[lowestBit(support)], latest_[highestBit(support)]};
    for (const int qubit : BitsOf(support)) latest_[qubit] = position;
    if (width == 2) absorbEarlierOneQubitGates(position);
}

bool Queue::isOneQubitGate(int entry) const {
    return entry != none && countBits(entries_[entry].operation.support()) == 1;
}

bool Queue::mergeOnOneQubit(const Operation& operation) {
    const int last = latest_[lowestBit(operation.support())];
    if (last == none) return false;
    Operation& host = entries_[last].operation;
    const Mask support = host.support();
    if (!isOneQubitGate(last) && (countBits(support) != 2 || host.nonDiagonalQubits() != support)) return false;

    BlockMatrix product(Targets::of(support));
    product.append(host);
    product.append(operation);
    replace(host, product.toOperation(), operation.numGates);
    return true;
}

/// Joins the operation to the last one on the same two qubits, and to the one-qubit gates between them.
bool Queue::mergeOnPair(const Operation& operation) {
    const Mask pair = operation.support();
    const Targets qubits = Targets::of(pair);
    std::array<int, 2> between{none, none};
    std::array<int, 2> hosts{latest_[qubits[0]], latest_[qubits[1]]};
    for (int k = 0; k < 2; k++)
        if (isOneQubitGate(hosts[k])) between[k] = std::exchange(hosts[k], entries_[hosts[k]].previous[0]);
    const int host = hosts[0];
    if (host == none || host != hosts[1] || entries_[host].operation.support() != pair) return false;

    BlockMatrix product(qubits);
    Mask nonDiagonal = operation.nonDiagonalQubits();
    for (const int entry : {host, between[0], between[1]}) {
        if (entry == none) continue;
        product.append(entries_[entry].operation);
        nonDiagonal |= entries_[entry].operation.nonDiagonalQubits();
    }
    product.append(operation);
    Operation merged = product.toOperation();
    if (!isSubset(merged.nonDiagonalQubits(), nonDiagonal)) return false;

    int numGates = operation.numGates;
    for (const int entry : between) {
        if (entry == none) continue;
        entries_[entry].isAbsorbed = true;
        numGates += entries_[entry].operation.numGates;
    }
    replace(entries_[host].operation, std::move(merged), numGates);
    latest_[qubits[0]] = latest_[qubits[1]] = host;
    absorbEarlierOneQubitGates(host);
    return true;
}

void Queue::absorbEarlierOneQubitGates(int host) {
    Entry& entry = entries_[host];
    const Mask pair = entry.operation.support();
    if (entry.operation.nonDiagonalQubits() != pair) return;
    if (!isOneQubitGate(entry.previous[0]) && !isOneQubitGate(entry.previous[1])) return;

    BlockMatrix product(Targets::of(pair));
    for (int& previous : entry.previous) {
        if (!isOneQubitGate(previous)) continue;
        Entry& earlier = entries_[previous];
        product.append(earlier.operation);
        earlier.isAbsorbed = true;
        entry.operation.numGates += earlier.operation.numGates;
        previous = earlier.previous[0];
    }
    product.append(entry.operation);
    replace(entry.operation, product.toOperation(), 0);
}

std::vector<Operation> Queue::take() {
    std::vector<Operation> operations;
    operations.reserve(entries_.size());
    for (Entry& entry : entries_)
        if (!entry.isAbsorbed) operations.push_back(std::move(entry.operation));
    entries_.clear();
    latest_.fill(none);
    bytes_ = 0;
    return operations;
}

}  // namespace quest
