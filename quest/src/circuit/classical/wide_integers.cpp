#include "circuit/classical/wide_integers.hpp"

#include <algorithm>

#include "core/base/errors.hpp"

namespace quest::circuit {

namespace {

using Bits = std::vector<std::uint8_t>;

Bits bitsOf(const Value& list) {
    Bits bits;
    for (const Value& element : list.elements) bits.push_back(element.integer != 0 ? 1 : 0);
    return bits;
}

/// Adds `term` times 2^shift, or subtracts it if `sign` is -1.
void accumulate(Bits& total, const Bits& term, int sign, std::size_t shift = 0) {
    int carry = 0;
    for (std::size_t k = shift; k < total.size(); k++) {
        carry += total[k] + (sign * term[k - shift]);
        total[k] = carry % 2 != 0 ? 1 : 0;
        carry = (carry - total[k]) / 2;
    }
}

Bits productOf(const Bits& left, const Bits& right) {
    Bits product(left.size());
    for (std::size_t k = 0; k < right.size(); k++)
        if (right[k] != 0) accumulate(product, left, 1, k);
    return product;
}

Bits quotientOf(const Bits& dividend, const Bits& divisor) {
    if (std::ranges::count(divisor, 1) == 0) throw InputError("integer division by zero");
    Bits quotient(dividend.size());
    Bits rest(dividend.size());
    for (std::size_t k = dividend.size(); k-- > 0;) {
        std::shift_right(rest.begin(), rest.end(), 1);
        rest[0] = dividend[k];
        if (std::lexicographical_compare(rest.rbegin(), rest.rend(), divisor.rbegin(), divisor.rend())) continue;
        accumulate(rest, divisor, -1);
        quotient[k] = 1;
    }
    return quotient;
}

}  // namespace

Value resized(const Value& integer, std::int64_t count) {
    if (integer.kind != Kind::list) return toBits(integer, count);
    Value result = integer;
    result.elements.resize(count, Value::ofBit(false));
    return result;
}

Value wrappingArithmetic(Operator operation, const Value& left, const Value& right) {
    Bits bits = bitsOf(left);
    if (operation == Operator::wrappingMultiply)
        bits = productOf(bits, bitsOf(right));
    else if (operation == Operator::wrappingDivide)
        bits = quotientOf(bits, bitsOf(right));
    else
        accumulate(bits, bitsOf(right), operation == Operator::wrappingAdd ? 1 : -1);
    Value result = Value::ofList({});
    for (const std::uint8_t set : bits) result.elements.push_back(Value::ofBit(set != 0));
    return result;
}

}  // namespace quest::circuit
