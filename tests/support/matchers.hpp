/** @file
 * Comparisons with the oracle. The assertion macros live in plain functions here, which keeps tests quick to compile.
 */
#pragma once

#include <string>

#include "quest/include/config.h"
#include "support/oracle_algebra.hpp"

namespace quest::test {

inline constexpr oracle::Real singleTolerance = 2e-5L;

/// For registers of `qreal`.
inline constexpr oracle::Real nativeTolerance = QUEST_FLOAT_PRECISION == 1   ? singleTolerance
                                                : QUEST_FLOAT_PRECISION == 2 ? 1e-12L
                                                                             : 1e-15L;

/// Describes the first element that is further from `expected` than the tolerance, or is empty if none is.
/// The tolerance is absolute up to a largest expected magnitude of 1, and relative to it beyond. NaN is never close.
std::string firstDifference(const oracle::Vector& actual, const oracle::Vector& expected, oracle::Real tolerance);

void requireClose(const oracle::Vector& actual, const oracle::Vector& expected,
                  oracle::Real tolerance = nativeTolerance);
void requireClose(oracle::Complex actual, oracle::Complex expected, oracle::Real tolerance = nativeTolerance);

}  // namespace quest::test
