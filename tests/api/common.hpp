/** @file
 * What the tests that are written call by call have in common.
 */
#pragma once

#include <catch2/catch.hpp>

#include "api/garbage.hpp"
#include "support/output.hpp"
#include "support/random.hpp"
#include "support/registers.hpp"

namespace quest::test {

using Amps = std::vector<qcomp>;
using Rows = std::vector<Amps>;
using Ints = std::vector<int>;

/// Puts the validation and report switches back to their defaults when a test ends.
struct DefaultsAfterwards {
    DefaultsAfterwards() = default;
    DefaultsAfterwards(const DefaultsAfterwards&) = delete;
    DefaultsAfterwards& operator=(const DefaultsAfterwards&) = delete;

    ~DefaultsAfterwards() {
        setQuESTValidationOn();
        setQuESTValidationEpsilonToDefault();
        setQuESTMaxNumReportedItems(32, 4);
        setQuESTMaxNumReportedSigFigs(5);
        setQuESTNumReportedNewlines(2);
        setQuESTReportedPauliChars("IXYZ");
        setQuESTReportedPauliStrStyle(0);
    }
};

/// Handles that no function may follow: uninitialised, zeroed, spoilt and destroyed.
template <typename Handle>
std::vector<Handle> badHandles(Handle live, Handle toDestroy) {
    destroy(toDestroy);
    Handle noQubits = live;
    Handle moreQubits = live;
    noQubits.numQubits = 0;
    moreQubits.numQubits += 1;
    return {garbage<Handle>(), garbage<Handle>(1), Handle{}, noQubits, moreQubits, toDestroy};
}

inline int gpuFlag() { return getQuESTEnv().isGpuAccelerated ? 1 : 0; }

}  // namespace quest::test
