#include "simulate/batches/formula_tape.hpp"

#include <algorithm>
#include <cmath>

namespace quest::circuit {

namespace {

using StepKind = FormulaStep::Kind;

/// A long classical loop would otherwise fill memory with its steps.
constexpr std::size_t maxNodes = 1 << 20;

constexpr auto functionSteps = std::to_array<std::pair<std::string_view, StepKind>>({
    {"abs", StepKind::abs},
    {"acos", StepKind::arccos},
    {"arccos", StepKind::arccos},
    {"arcsin", StepKind::arcsin},
    {"arctan", StepKind::arctan},
    {"asin", StepKind::arcsin},
    {"atan", StepKind::arctan},
    {"cos", StepKind::cos},
    {"exp", StepKind::exp},
    {"ln", StepKind::log},
    {"log", StepKind::log},
    {"sin", StepKind::sin},
    {"sqrt", StepKind::sqrt},
    {"tan", StepKind::tan},
});

StepKind stepKindOf(Operator operation) {
    switch (operation) {
        case Operator::add:
            return StepKind::add;
        case Operator::subtract:
            return StepKind::subtract;
        case Operator::multiply:
            return StepKind::multiply;
        case Operator::divide:
        case Operator::divideExactly:
            return StepKind::divide;
        case Operator::power:
            return StepKind::power;
        default:
            throw NotBatchable();
    }
}

/// Multiplying by such a number does not round.
bool isPowerOfTwo(double number) {
    int exponent = 0;
    return std::abs(std::frexp(number, &exponent)) == 0.5;
}

void requireReal(std::span<const Value> operands, const Value& result) {
    const auto isPlain = [](const Value& value) {
        return value.kind == Kind::real || value.kind == Kind::angle || (value.node == 0 && value.isIntegral());
    };
    if (result.kind != Kind::real || !std::ranges::all_of(operands, isPlain)) throw NotBatchable();
}

/// Other arithmetic on angles wraps at a full turn. This only rounds, and by less than a double does.
bool isShareOfAngle(Operator operation, std::span<const Value> operands, const Value& result) {
    const Value& divisor = operands.back();
    return (operation == Operator::divide || operation == Operator::divideExactly) && result.kind == Kind::angle &&
           result.numBits() > std::numeric_limits<double>::digits && divisor.isIntegral() && toReal(divisor) > 0;
}

}  // namespace

FormulaTape::FormulaTape(int numVariables) : Tape(0), numVariables_(numVariables) {
    for (int k = 0; k < numVariables; k++) forms_.push_back({k});
}

void FormulaTape::record(Operator operation, std::span<const Value> operands, Value& result) {
    if (!isAnyTraced(operands)) return;
    if (!isShareOfAngle(operation, operands, result)) requireReal(operands, result);
    if (operation == Operator::negate) return name(multiplied(formOf(operands[0].node), -1), result);
    name(combined(operation, operands.front(), operands.back()), result);
}

void FormulaTape::record(const Function& function, std::span<const Value> arguments, Value& result) {
    if (function.name == "pow") return record(Operator::power, arguments, result);
    if (!isAnyTraced(arguments)) return;
    requireReal(arguments, result);
    for (const auto& [spelling, kind] : functionSteps)
        if (spelling == function.name) return name({addStep({kind, numberOf(arguments[0])})}, result);
    throw NotBatchable();
}

AffineForm FormulaTape::combined(Operator operation, const Value& left, const Value& right) {
    const StepKind kind = stepKindOf(operation);
    if (left.node == 0 || right.node == 0) {
        const bool isLeftTraced = left.node != 0;
        const AffineForm form = formOf(isLeftTraced ? left.node : right.node);
        const double constant = toReal(isLeftTraced ? right : left);
        if (kind == StepKind::multiply) return multiplied(form, constant);
        if (kind == StepKind::add) return added(form, constant);
        if (kind == StepKind::subtract)
            return isLeftTraced ? added(form, -constant) : added(multiplied(form, -1), constant);
        if (kind == StepKind::divide && isLeftTraced && isPowerOfTwo(constant)) return multiplied(form, 1 / constant);
    }
    return {addStep({kind, numberOf(left), numberOf(right)})};
}

/// Constants are merged only where that keeps the program's own rounding.
AffineForm FormulaTape::multiplied(AffineForm form, double factor) {
    if (isPowerOfTwo(factor) || (form.offset == 0 && isPowerOfTwo(form.scale)))
        return {form.number, form.scale * factor, form.offset * factor};
    return {numberOf(form), factor};
}

AffineForm FormulaTape::added(AffineForm form, double term) {
    return form.offset == 0 ? AffineForm{form.number, form.scale, term} : AffineForm{numberOf(form), 1, term};
}

int FormulaTape::numberOf(const Value& value) {
    if (value.node == 0) return addStep({.offset = toReal(value)});
    return numberOf(formOf(value.node));
}

int FormulaTape::numberOf(AffineForm form) {
    if (form.scale == 1 && form.offset == 0) return form.number;
    return addStep({StepKind::affine, form.number, 0, form.scale, form.offset});
}

int FormulaTape::addStep(FormulaStep step) {
    steps_.push_back(step);
    return numVariables_ + static_cast<int>(steps_.size()) - 1;
}

void FormulaTape::name(AffineForm form, Value& result) {
    if (forms_.size() >= maxNodes) throw NotBatchable();
    forms_.push_back(form);
    result.node = static_cast<Node>(forms_.size());
}

}  // namespace quest::circuit
