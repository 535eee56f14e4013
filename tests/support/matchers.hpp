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

/// Where a helper was called from, for its failure to name. Older compilers lack std::source_location.
struct Caller {
    explicit Caller(const char* callerFile = __builtin_FILE(), int callerLine = __builtin_LINE())
        : file(callerFile), line(callerLine) {}

    const char* file;
    int line;
};

void requireClose(const oracle::Vector& actual, const oracle::Vector& expected,
                  oracle::Real tolerance = nativeTolerance, Caller caller = Caller());
void requireClose(oracle::Complex actual, oracle::Complex expected, oracle::Real tolerance = nativeTolerance,
                  Caller caller = Caller());

/// Compares several counts or flags at once.
void requireEqual(const std::vector<long long>& actual, const std::vector<long long>& expected,
                  Caller caller = Caller());

}  // namespace quest::test
