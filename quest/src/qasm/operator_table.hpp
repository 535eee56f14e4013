/** @file
 * The spelling and precedence of the binary operators.
 */
#pragma once

#include <algorithm>
#include <array>

#include "circuit/classical/operators.hpp"

namespace quest::circuit {

struct BinaryOperator {
    std::string_view spelling;
    int precedence;
    Operator operation;
};

/// Only a power binds more tightly than a unary operator.
inline constexpr int powerPrecedence = 11;

inline constexpr auto binaryOperators = std::to_array<BinaryOperator>({
    {"||", 1, Operator::bitOr},
    {"&&", 2, Operator::bitAnd},
    {"|", 3, Operator::bitOr},
    {"^", 4, Operator::bitXor},
    {"&", 5, Operator::bitAnd},
    {"==", 6, Operator::equal},
    {"!=", 6, Operator::notEqual},
    {"<", 7, Operator::less},
    {"<=", 7, Operator::lessOrEqual},
    {">", 7, Operator::greater},
    {">=", 7, Operator::greaterOrEqual},
    {"in", 7, Operator::isIn},
    {"<<", 8, Operator::shiftLeft},
    {">>", 8, Operator::shiftRight},
    {"+", 9, Operator::add},
    {"-", 9, Operator::subtract},
    {"*", 10, Operator::multiply},
    {"/", 10, Operator::divide},
    {"%", 10, Operator::remainder},
    {"**", powerPrecedence, Operator::power},
});

/// Null if there is none.
inline const BinaryOperator* findBinaryOperator(std::string_view spelling, bool isVersion2) {
    if (spelling == "]" || spelling == ")" || spelling == ",") return nullptr;  // By far the commonest.
    if (isVersion2 && spelling == "^") spelling = "**";
    const auto* const found = std::ranges::find(binaryOperators, spelling, &BinaryOperator::spelling);
    return found == binaryOperators.end() ? nullptr : found;
}

}  // namespace quest::circuit
