/** @file
 * What the tests of observers share.
 */
#pragma once

#include <catch2/catch.hpp>
#include <string_view>

#include "core/runtime/launch.hpp"
#include "support/output.hpp"
#include "support/registers.hpp"

namespace quest::test {

/// The launches of one pattern or, by default, of every kernel.
inline std::vector<Launch> launchesOf(Action action, bool (*isWanted)(Pattern) = isKernel) {
    struct Log final : Observer {
        Log() { addObserver(*this); }
        ~Log() override { removeObserver(*this); }
        void begin(const Launch& launch) override { launches.push_back(launch); }
        void end(const Launch& /*launch*/) noexcept override {}

        std::vector<Launch> launches;
    } log;
    action();
    std::erase_if(log.launches, [&](const Launch& launch) { return !isWanted(launch.kernel.pattern); });
    return log.launches;
}

inline QuESTProfileEntry entryNamed(std::string_view name) {
    for (int k = 0; k < getQuESTNumProfileEntries(); k++)
        if (getQuESTProfileEntry(k).name == name) return getQuESTProfileEntry(k);
    throw std::runtime_error("the profile has no " + std::string(name));
}

}  // namespace quest::test
