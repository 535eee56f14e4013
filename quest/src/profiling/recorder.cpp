#include "profiling/recorder.hpp"

#include <utility>

namespace quest::profile {

namespace {

/// The rates are measured once. If there is no memory for the measurement, the profile has no roofline.
std::optional<PeakRates> peaksOf(Device device) {
    static std::array<std::optional<PeakRates>, 2> known;
    std::optional<PeakRates>& peaks = known[static_cast<int>(device)];
    try {
        if (!peaks) peaks = device == Device::gpu ? gpu::measurePeakRates() : cpu::measurePeakRates();
    } catch (const std::bad_alloc&) {
        return std::nullopt;
    }
    return peaks;
}

}  // namespace

thread_local std::vector<Recorder::Moment> Recorder::starts;

void Recorder::start(bool usesGpu, std::size_t maxSpans) {
    const std::scoped_lock lock(mutex_);
    waiting_.clear();
    failure_ = nullptr;
    ledger_.emplace(maxSpans);
    if (usesGpu) {
        // On an idle device, this marks the same moment on its clock as the next line does on the host's.
        gpu::waitForDevice();
        origin_.device = gpu::takeTimestamp(nullptr);
        gpu::waitForDevice();
    }
    origin_.host = Clock::now();
}

Profile Recorder::stop() {
    std::unique_lock lock(mutex_);
    const double seconds = secondsTo({});
    while (!waiting_.empty()) enterOldest();
    Ledger ledger = std::move(ledger_).value();  // NOLINT(bugprone-unchecked-optional-access): it was started.
    ledger_.reset();
    if (failure_) std::rethrow_exception(failure_);
    lock.unlock();
    return ledger.close(seconds, peaksOf);
}

Recorder::Moment Recorder::momentOf(const Launch& launch) {
    Moment moment;
    if (launch.device == Device::gpu && launch.kernel.pattern <= Pattern::copy)
        moment.device = gpu::takeTimestamp(launch.stream);
    return moment;
}

void Recorder::begin(const Launch& launch) { starts.push_back(momentOf(launch)); }

void Recorder::end(const Launch& launch) noexcept {
    Moment start = std::move(starts.back());
    starts.pop_back();
    try {
        add({launch, {}, std::move(start), momentOf(launch)});
    } catch (...) {
        const std::scoped_lock lock(mutex_);
        failure_ = std::current_exception();
    }
}

void Recorder::pushRegion(const std::string& name) { add({.launch = {}, .region = name, .end = {}}); }

void Recorder::popRegion() { add({}); }

void Recorder::add(Event event) {
    // Asking the GPU about every launch would cost about as much as the launch itself.
    constexpr std::size_t numLeftToRun = 64;
    const std::scoped_lock lock(mutex_);
    // Another thread's launch may straddle the profile's start or stop.
    if (!ledger_ || (event.launch && event.start.host < origin_.host)) return;
    waiting_.push_back(std::move(event));
    while (!waiting_.empty()) {
        const gpu::Timestamp& finish = waiting_.front().end.device;
        if (finish && (waiting_.size() <= numLeftToRun || !gpu::hasPassed(finish))) break;
        enterOldest();
    }
}

void Recorder::enterOldest() {
    Event event = std::move(waiting_.front());
    waiting_.pop_front();
    Ledger& ledger = *ledger_;  // NOLINT(bugprone-unchecked-optional-access): events wait only while there is one.
    if (event.launch) {
        const double start = secondsTo(event.start);
        ledger.addLaunch(*event.launch, start,
                         event.end.device ? gpu::secondsBetween(event.start.device, event.end.device)
                                          : secondsTo(event.end) - start);
    } else if (event.region.empty()) {
        ledger.popRegion(secondsTo(event.end));
    } else {
        ledger.pushRegion(std::move(event.region), secondsTo(event.end));
    }
}

double Recorder::secondsTo(const Moment& moment) const {
    return moment.device ? gpu::secondsBetween(origin_.device, moment.device)
                         : std::chrono::duration<double>(moment.host - origin_.host).count();
}

}  // namespace quest::profile
