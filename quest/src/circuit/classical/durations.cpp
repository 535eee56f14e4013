#include "circuit/classical/durations.hpp"

#include <cmath>
#include <limits>

#include "core/base/errors.hpp"

namespace quest::circuit {

namespace {

constexpr double picosecondsPerSecond = 1e12;

/// Removes the rounding error from a number that should be whole.
double snapped(double number) {
    constexpr double tolerance = 8 * std::numeric_limits<double>::epsilon();
    const double whole = std::round(number);
    return std::abs(number - whole) <= tolerance * std::abs(number) ? whole : number;
}

/// Decimal fractions of a second are inexact in binary, but as picoseconds they are whole and add up exactly.
double picosecondsOf(const Value& duration) { return snapped(duration.number.real() * picosecondsPerSecond); }

double numDtOf(const Value& duration) { return duration.number.imag(); }

void requireKnown(const Value& duration) {
    if (std::isnan(duration.number.real()))
        throw InputError(
            "this depends on the length of a 'durationof' or a 'stretch', which only a device knows; write the "
            "duration out, as in 100ns");
}

[[noreturn]] void refuseDt() {
    throw InputError("this depends on the length of 'dt', which only a device knows; write the duration in ns");
}

Value sumOf(const Value& left, const Value& right, double sign) {
    return durationOf((picosecondsOf(left) + (sign * picosecondsOf(right))) / picosecondsPerSecond,
                      numDtOf(left) + (sign * numDtOf(right)));
}

Value ratioOf(const Value& left, const Value& right) {
    requireKnown(left);
    requireKnown(right);
    if (numDtOf(left) == 0 && numDtOf(right) == 0) return Value::ofReal(picosecondsOf(left) / picosecondsOf(right));
    if (picosecondsOf(left) != 0 || picosecondsOf(right) != 0) refuseDt();
    return Value::ofReal(numDtOf(left) / numDtOf(right));
}

}  // namespace

Value durationOf(double seconds, double numDt) {
    return {Kind::duration, 0, 0, {snapped(seconds * picosecondsPerSecond) / picosecondsPerSecond, snapped(numDt)}};
}

Value unknownDuration() { return durationOf(std::numeric_limits<double>::quiet_NaN()); }

double secondsOf(const Value& duration) {
    requireKnown(duration);
    if (numDtOf(duration) != 0) refuseDt();
    return duration.number.real();
}

std::optional<Value> durationArithmetic(Operator operation, const Value& left, const Value& right) {
    using enum Operator;
    if (left.kind != Kind::duration)
        return operation == multiply ? durationArithmetic(operation, right, left) : std::nullopt;
    if (right.kind == Kind::duration) {
        if (operation == add || operation == subtract) return sumOf(left, right, operation == add ? 1 : -1);
        if (operation == divide) return ratioOf(left, right);
        return std::nullopt;
    }
    if (operation != multiply && operation != divide) return std::nullopt;
    const std::complex<double> time = operation == multiply ? left.number * toReal(right) : left.number / toReal(right);
    return durationOf(time.real(), time.imag());
}

/// `dt` is positive, so the order is known unless the seconds and the multiples of `dt` disagree.
std::partial_ordering compareDurations(const Value& left, const Value& right) {
    requireKnown(left);
    requireKnown(right);
    const std::partial_ordering bySeconds = picosecondsOf(left) <=> picosecondsOf(right);
    const std::partial_ordering byDt = numDtOf(left) <=> numDtOf(right);
    if (std::is_eq(bySeconds)) return byDt;
    if (std::is_neq(byDt) && byDt != bySeconds) refuseDt();
    return bySeconds;
}

}  // namespace quest::circuit
