#include "profiling/observers.hpp"

#include <cstdlib>

#include "core/backend/backends.hpp"
#include "core/backend/ranks.hpp"
#include "core/runtime/events.hpp"
#include "profiling/session.hpp"

namespace quest::observers {

namespace {

class NvtxRanges final : public Listener {
public:
    void begin(const Launch& launch) override { gpu::pushRange(launch.kernel.name); }
    void end(const Launch& /*launch*/) noexcept override { gpu::popRange(); }
    void pushRegion(const std::string& name) override { gpu::pushRange(name.c_str()); }
    void popRegion() override { gpu::popRange(); }
};

/// Nsight's tools name their library in this variable, and without it NVTX does nothing.
bool attachNvtx() {
    if (std::getenv("NVTX_INJECTION64_PATH") == nullptr) return false;
    static NvtxRanges& ranges = *new NvtxRanges;
    addObserver(ranges);
    return true;
}

bool anyRankHasTool = false;

}  // namespace

void start(bool usesGpu) {
    const char* const variable = std::getenv("QUEST_PROFILE");
    const auto output = profile::checkOutput(ranks::fromRoot<std::string>(variable != nullptr ? variable : ""),
                                             "The environment variable QUEST_PROFILE");

    // The profile's recorder is added last, so that its times leave out the time spent in the tools.
    const bool hasKokkosTool = kokkos::attachTool(usesGpu);
    const bool hasNvtx = attachNvtx();
    anyRankHasTool = ranks::any(hasKokkosTool || hasNvtx);
    profile::recordUntilEnd(output, usesGpu);
}

void stop() {
    profile::end();
    kokkos::detachTool();
}

bool areRegionsWatched() { return anyRankHasTool || profile::isRecording(); }

}  // namespace quest::observers
