/** @file
 * Lengths of time.
 *
 * No device is simulated, so nothing tells the length of `dt`, of a gate or of a `stretch`. Such durations can be
 * stored, added and scaled, as delays need, but a result that would depend on their length is refused. A duration's
 * `number` holds its seconds as the real part and its multiples of `dt` as the imaginary part. NaN means unknown.
 */
#pragma once

#include <compare>

#include "circuit/classical/operators.hpp"

namespace quest::circuit {

/// Equal times get equal values, whatever the unit that they were scaled from.
Value durationOf(double seconds, double numDt = 0);

/// The value of `durationof`, and of a `stretch` that is not set.
Value unknownDuration();

double secondsOf(const Value& duration);

/// Sums, differences, ratios and multiples of durations. Any other operation gives nothing.
std::optional<Value> durationArithmetic(Operator operation, const Value& left, const Value& right);

std::partial_ordering compareDurations(const Value& left, const Value& right);

}  // namespace quest::circuit
