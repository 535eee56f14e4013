#include "circuit/classical/tape.hpp"

#include <algorithm>
#include <cmath>

#include "io/sources.hpp"

namespace quest::circuit {

namespace {

bool isContinuous(const Value& value) {
    return value.kind == Kind::real || value.kind == Kind::angle || value.kind == Kind::complex ||
           value.kind == Kind::duration;
}

}  // namespace

bool isAnyTraced(std::span<const Value> values) {
    return std::ranges::any_of(values,
                               [](const Value& value) { return value.node != 0 || isAnyTraced(value.elements); });
}

void Tape::record(Operator operation, std::span<const Value> operands, Value& result) {
    if (!isAnyTraced(operands)) return;
    if (!isContinuous(result)) refuseDiscreteUse();
    append(operands, slopesOf(operation, operands, result), result);
}

void Tape::record(const Function& function, std::span<const Value> arguments, Value& result) {
    if (!isAnyTraced(arguments)) return;
    if (!isContinuous(result) || function.slopes == nullptr) refuseDiscreteUse();
    append(arguments, function.slopes(arguments, result), result);
}

void Tape::append(std::span<const Value> operands, Slopes slopes, Value& result) {
    Entry entry{.isReal = result.kind != Kind::complex};
    for (std::size_t k = 0; k < operands.size(); k++) {
        if (operands[k].node == 0) continue;
        if (!std::isfinite(std::abs(slopes.at(k))))
            throw CircuitError(Fault::number, "this has no finite derivative at these values of the inputs");
        entry.operands.at(k) = operands[k].node;
        entry.byOperand.at(k) = slopes.at(k);
    }
    result.node = static_cast<Node>(nodes_.size());
    nodes_.push_back(entry);
}

std::pair<Node, double> Tape::sourceOf(Node node) const {
    // A few steps find the angle that rotations share, and keep a long chain from being walked for each of them.
    constexpr int maxSteps = 4;
    double factor = 1;
    for (int step = 0; step < maxSteps; step++) {
        const Entry& entry = nodes_[node];
        const int k = entry.operands[0] == 0 ? 1 : 0;
        if (entry.operands.at(k) == 0 || entry.operands.at(1 - k) != 0 || entry.byOperand.at(k).imag() != 0) break;
        factor *= entry.byOperand.at(k).real();
        node = entry.operands.at(k);
    }
    return {node, factor};
}

void Tape::backPropagate(std::span<double> gradient) {
    for (std::int64_t node = std::ssize(nodes_) - 1; node > numVariables_; node--) {
        const Entry& entry = nodes_[node];
        const std::complex<double> slope = entry.isReal ? entry.slope.real() : entry.slope;
        for (int k = 0; k < 2; k++) nodes_[entry.operands.at(k)].slope += slope * entry.byOperand.at(k);
    }
    for (std::int64_t k = 0; k < numVariables_; k++) gradient[k] = nodes_[k + 1].slope.real();
}

}  // namespace quest::circuit
