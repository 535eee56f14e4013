#include "circuit/classical/symbolic_bits.hpp"

#include <algorithm>

#include "core/base/errors.hpp"

namespace quest::circuit {

namespace {

using enum Operator;
using Form = SymbolicBits::Form;

SymbolicBits single(Literal bit) { return {Form::single, {bit}}; }

Literal bitAt(const SymbolicBits& value, std::size_t position) {
    return position < value.bits.size() ? value.bits[position] : never;
}

/// Requires that the bits from `position` on are 0, whatever the outcomes.
void requireZeroFrom(const SymbolicBits& value, std::size_t position) {
    for (; position < value.bits.size(); position++)
        if (value.bits[position] != never) refuseSymbolicUse();
}

std::size_t constantOf(const SymbolicBits& value) {
    constexpr std::size_t maxBits = 31;
    requireZeroFrom(value, maxBits);
    if (!std::ranges::all_of(value.bits, isConstant)) refuseSymbolicUse();
    std::size_t number = 0;
    for (std::size_t k = 0; k < maxBits; k++) number |= static_cast<std::size_t>(bitAt(value, k)) << k;
    return number;
}

Literal isLess(BitLogic& logic, const SymbolicBits& lesser, const SymbolicBits& greater) {
    Literal result = never;
    for (std::size_t k = 0; k < std::max(lesser.bits.size(), greater.bits.size()); k++)
        result = logic.choose(logic.differ(bitAt(lesser, k), bitAt(greater, k)), bitAt(greater, k), result);
    return result;
}

SymbolicBits bitwise(BitLogic& logic, Operator operation, SymbolicBits left, const SymbolicBits& right) {
    if (left.form != right.form || left.bits.size() != right.bits.size()) {
        requireZeroFrom(left, wordBits);
        requireZeroFrom(right, wordBits);
        left.form = Form::number;
        left.bits.resize(std::max(left.bits.size(), right.bits.size()), never);
    }
    for (std::size_t k = 0; k < left.bits.size(); k++) {
        Literal& bit = left.bits[k];
        if (operation == bitXor)
            bit = logic.differ(bit, bitAt(right, k));
        else
            bit = operation == bitAnd ? logic.both(bit, bitAt(right, k)) : logic.either(bit, bitAt(right, k));
    }
    return left;
}

SymbolicBits shifted(Operator operation, const SymbolicBits& value, std::size_t distance) {
    if (value.form == Form::single || (value.form == Form::number && operation == shiftLeft)) refuseSymbolicUse();
    SymbolicBits result = value;
    for (std::size_t k = 0; k < value.bits.size(); k++)
        if (operation == shiftRight)
            result.bits[k] = bitAt(value, k + distance);
        else
            result.bits[k] = k >= distance ? value.bits[k - distance] : never;
    return result;
}

}  // namespace

void refuseSymbolicUse() { throw InputError("this needs the outcome of a measurement"); }

Literal truthOf(BitLogic& logic, const SymbolicBits& value) { return negated(equalityOf(logic, value, {})); }

Literal equalityOf(BitLogic& logic, const SymbolicBits& left, const SymbolicBits& right) {
    std::vector<Literal> matches(std::max(left.bits.size(), right.bits.size()));
    for (std::size_t k = 0; k < matches.size(); k++)
        matches[k] = negated(logic.differ(bitAt(left, k), bitAt(right, k)));
    return logic.all(std::move(matches));
}

SymbolicBits evaluate(BitLogic& logic, Operator operation, SymbolicBits operand) {
    if (operation == logicalNot) return single(negated(truthOf(logic, operand)));
    if (operation != bitNot || operand.form == Form::number) refuseSymbolicUse();
    for (Literal& bit : operand.bits) bit = negated(bit);
    return operand;
}

SymbolicBits evaluate(BitLogic& logic, Operator operation, SymbolicBits left, SymbolicBits right) {
    if (operation == greater || operation == lessOrEqual) std::swap(left, right);
    switch (operation) {
        case bitAnd:
        case bitOr:
        case bitXor:
            return bitwise(logic, operation, std::move(left), right);
        case shiftLeft:
        case shiftRight:
            return shifted(operation, left, constantOf(right));
        case equal:
            return single(equalityOf(logic, left, right));
        case notEqual:
            return single(negated(equalityOf(logic, left, right)));
        case less:
        case greater:
            return single(isLess(logic, left, right));
        case lessOrEqual:
        case greaterOrEqual:
            return single(negated(isLess(logic, left, right)));
        case resize:
            left.form = Form::list;
            left.bits.resize(constantOf(right), never);
            return left;
        default:
            refuseSymbolicUse();
    }
}

SymbolicBits converted(BitLogic& logic, SymbolicBits value, const Type& type) {
    if (type.kind == Kind::bit || type.kind == Kind::boolean) {
        const auto size = static_cast<std::size_t>(type.shape.empty() ? 1 : type.shape[0]);
        if (type.kind == Kind::bit && value.form == Form::list && value.bits.size() != size) refuseSymbolicUse();
        if (type.shape.empty()) return single(truthOf(logic, value));
        if (type.kind != Kind::bit || type.shape.size() > 1) refuseSymbolicUse();
        value.form = Form::list;
        value.bits.resize(size, never);
        return value;
    }
    if (!type.shape.empty() || (type.kind != Kind::integer && type.kind != Kind::unsignedInteger)) refuseSymbolicUse();
    requireZeroFrom(value, wordBits);
    value.bits.resize(type.width == 0 ? wordBits : type.width, never);
    if (type.kind == Kind::integer) requireZeroFrom(value, value.bits.size() - 1);
    value.form = type.kind == Kind::integer ? Form::number : Form::unsignedInteger;
    return value;
}

}  // namespace quest::circuit
