/** @file
 * The command's dealings with a terminal: the signals that end the process, such as Ctrl-C, and the progress bar.
 *
 * Signals keep their default action, which stops even a long kernel at once, except while there is a file to clean up
 * or a checkpoint to save.
 */
#pragma once

#include <chrono>
#include <string_view>

namespace quest::cli {

/// From now on, a signal is only noted. One that the process was told to ignore stays ignored.
void deferInterrupts();

bool wasInterrupted();

/// Restores the default action, and ends the process if a signal was noted.
void resumeInterrupts();

/// From now on, SIGTERM and SIGUSR1 only ask that the run save its checkpoint and stop.
void catchStopSignals();

bool isStopRequested();

/// Throws std::system_error if standard output could not be written.
void flushOutput();

/// A progress bar on standard error, which appears only on a terminal and only once a run has proved long.
class ProgressBar {
public:
    ProgressBar();
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar() { erase(); }

    [[nodiscard]] bool isEnabled() const { return isEnabled_; }
    void update(std::string_view label, double fraction);
    void erase();

private:
    using Clock = std::chrono::steady_clock;

    bool isEnabled_;
    bool isShown_ = false;
    Clock::time_point start_ = Clock::now();
    Clock::time_point nextDrawing_;
};

}  // namespace quest::cli
