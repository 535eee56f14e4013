/** @file
 * A progress bar on standard error, which appears only on a terminal and only once a run has proved long.
 */
#pragma once

#include <chrono>
#include <string_view>

namespace quest::cli {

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
