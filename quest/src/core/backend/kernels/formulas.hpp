/** @file
 * The value and the derivatives of one step of a batch's formulas, on any device. They agree with the operators and
 * functions of circuit/classical.
 */
#pragma once

#include <cmath>

#include "core/backend/batch.hpp"

namespace quest::kernels {

/// How many of `first` and `second` the step reads.
QUEST_HOST_DEVICE int numOperands(const FormulaStep& step) {
    using Kind = FormulaStep::Kind;
    if (step.kind == Kind::constant) return 0;
    return step.kind >= Kind::add && step.kind <= Kind::power ? 2 : 1;
}

/// Operands that the step does not read may have any value.
QUEST_HOST_DEVICE double formulaValue(const FormulaStep& step, double first, double second) {
    using Kind = FormulaStep::Kind;
    switch (step.kind) {
        case Kind::constant:
            return step.offset;
        case Kind::affine:
            return (step.scale * first) + step.offset;
        case Kind::add:
            return first + second;
        case Kind::subtract:
            return first - second;
        case Kind::multiply:
            return first * second;
        case Kind::divide:
            return first / second;
        case Kind::power:
            return std::pow(first, second);
        case Kind::abs:
            return std::fabs(first);
        case Kind::sin:
            return std::sin(first);
        case Kind::cos:
            return std::cos(first);
        case Kind::tan:
            return std::tan(first);
        case Kind::arcsin:
            return std::asin(first);
        case Kind::arccos:
            return std::acos(first);
        case Kind::arctan:
            return std::atan(first);
        case Kind::exp:
            return std::exp(first);
        case Kind::log:
            return std::log(first);
        case Kind::sqrt:
            return std::sqrt(first);
    }
    return 0;
}

struct FormulaSlopes {
    double byFirst = 0;
    double bySecond = 0;
};

/// The derivatives of a step whose result was `value`. Where one does not exist, it is not finite.
QUEST_HOST_DEVICE FormulaSlopes formulaSlopes(const FormulaStep& step, double first, double second, double value) {
    using Kind = FormulaStep::Kind;
    switch (step.kind) {
        case Kind::constant:
            return {0, 0};
        case Kind::affine:
            return {step.scale, 0};
        case Kind::add:
            return {1, 1};
        case Kind::subtract:
            return {1, -1};
        case Kind::multiply:
            return {second, first};
        case Kind::divide:
            return {1 / second, -value / second};
        case Kind::power:
            return {second == 0 ? 0 : second * std::pow(first, second - 1), value == 0 ? 0 : value * std::log(first)};
        case Kind::abs:
            return {value == 0 ? 0 : first / value, 0};
        case Kind::sin:
            return {std::cos(first), 0};
        case Kind::cos:
            return {-std::sin(first), 0};
        case Kind::tan:
            return {1 + (value * value), 0};
        case Kind::arcsin:
            return {1 / std::sqrt(1 - (first * first)), 0};
        case Kind::arccos:
            return {-1 / std::sqrt(1 - (first * first)), 0};
        case Kind::arctan:
            return {1 / (1 + (first * first)), 0};
        case Kind::exp:
            return {value, 0};
        case Kind::log:
            return {1 / first, 0};
        case Kind::sqrt:
            return {0.5 / value, 0};
    }
    return {0, 0};
}

}  // namespace quest::kernels
