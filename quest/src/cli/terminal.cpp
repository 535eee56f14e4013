#include "cli/terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <initializer_list>
#include <string>
#include <system_error>
#include <utility>

namespace quest::cli {

namespace {

constexpr std::chrono::milliseconds firstDelay{500};
constexpr std::chrono::milliseconds interval{100};
constexpr int barWidth = 30;
constexpr int lineWidth = 64;

std::atomic<int> noted = 0;
std::atomic<bool> mustStop = false;

void note(int signal) { noted = signal; }

void requestStop(int /*signal*/) { mustStop = true; }

void replaceHandlers(void (*from)(int), void (*to)(int),
                     std::initializer_list<int> signals = {SIGINT, SIGTERM, SIGHUP}) {
    for (const int signal : signals) {
        struct sigaction action{};
        if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != from) continue;
        action.sa_handler = to;
        action.sa_flags = SA_RESTART;
        sigaction(signal, &action, nullptr);
    }
}

}  // namespace

void deferInterrupts() { replaceHandlers(SIG_DFL, note); }

bool wasInterrupted() { return noted != 0; }

void resumeInterrupts() {
    replaceHandlers(note, SIG_DFL);
    if (wasInterrupted()) std::raise(noted);
}

void catchStopSignals() { replaceHandlers(SIG_DFL, requestStop, {SIGTERM, SIGUSR1}); }

bool isStopRequested() { return mustStop; }

void flushOutput() {
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
        throw std::system_error(errno, std::generic_category(), "cannot write the output");
}

ProgressBar::ProgressBar() : isEnabled_(isatty(STDERR_FILENO) != 0), nextDrawing_(start_ + firstDelay) {}

void ProgressBar::update(std::string_view label, double fraction) {
    const Clock::time_point now = Clock::now();
    if (!isEnabled_ || now < nextDrawing_) return;
    nextDrawing_ = now + interval;
    isShown_ = true;
    const std::string line =
        fmt::format("{} [{:<{}}] {:3.0f}%  {:.0f} s", label, std::string(static_cast<int>(fraction * barWidth), '#'),
                    barWidth, 100 * fraction, std::chrono::duration<double>(now - start_).count());
    fmt::print(stderr, "\r{:<{}}", line, lineWidth);
}

void ProgressBar::erase() {
    if (std::exchange(isShown_, false)) std::fprintf(stderr, "\r%*s\r", lineWidth, "");
}

}  // namespace quest::cli
