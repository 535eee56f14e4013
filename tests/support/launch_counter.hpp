/** @file
 * Counts what is launched while it lives.
 */
#pragma once

#include <map>
#include <string>

#include "core/runtime/launch.hpp"

namespace quest::test {

struct LaunchCounter final : Observer {
    LaunchCounter() { addObserver(*this); }
    LaunchCounter(const LaunchCounter&) = delete;
    LaunchCounter& operator=(const LaunchCounter&) = delete;
    ~LaunchCounter() override { removeObserver(*this); }

    void end(const Launch& /*launch*/) noexcept override {}
    void begin(const Launch& launch) override {
        numLaunches++;
        numGates += launch.work.numGates;
        byKernel[launch.kernel.name]++;
    }

    int numLaunches = 0;
    Index numGates = 0;
    std::map<std::string, int> byKernel;
};

}  // namespace quest::test
