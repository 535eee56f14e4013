/** @file
 * Times launches and regions. A GPU's work is timed between events in its stream, which are read once they have passed.
 */
#pragma once

#include <chrono>
#include <deque>
#include <exception>
#include <mutex>

#include "core/runtime/events.hpp"
#include "profiling/ledger.hpp"

namespace quest::profile {

class Recorder final : public Listener {
public:
    /// Forgets what was recorded before.
    void start(bool usesGpu, std::size_t maxSpans);

    /// Waits for the GPU, and returns this rank's profile.
    Profile stop();

    void begin(const Launch& launch) override;
    void end(const Launch& launch) noexcept override;
    void pushRegion(const std::string& name) override;
    void popRegion() override;

private:
    using Clock = std::chrono::steady_clock;

    struct Moment {
        Clock::time_point host = Clock::now();
        gpu::Timestamp device{nullptr, nullptr};
    };

    /// A launch; or else a region's beginning, or its end if it has no name.
    struct Event {
        std::optional<Launch> launch;
        std::string region;
        Moment start{{}};
        Moment end;
    };

    static Moment momentOf(const Launch& launch);
    void add(Event event);
    void enterOldest();
    [[nodiscard]] double secondsTo(const Moment& moment) const;

    /// The starts of the calling thread's launches.
    static thread_local std::vector<Moment> starts;

    std::mutex mutex_;
    Moment origin_;
    std::optional<Ledger> ledger_;
    std::deque<Event> waiting_;   ///< The events from the first launch whose time is not yet known.
    std::exception_ptr failure_;  ///< An error in `end`, which cannot throw, so `stop` does.
};

}  // namespace quest::profile
