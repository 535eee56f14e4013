/** @file
 * Times a workload on one register, and checks that every run ends in the same state.
 */
#pragma once

#include <functional>

#include "core/runtime/setting_table.hpp"
#include "core/state/register.hpp"

namespace quest::tuning {

class Workload {
public:
    virtual ~Workload() = default;

    /// Makes the register that `target` and `run` use, after freeing any earlier one.
    virtual void create(const RegisterSpec& spec) = 0;

    virtual Register& target() = 0;
    virtual void run() = 0;
};

/// Gives the time on the slowest rank, so that all ranks decide alike. Reading it is collective.
class Stopwatch {
public:
    Stopwatch();
    [[nodiscard]] double seconds() const;

private:
    Index start_;
};

/// Each rank runs on a register of its own, all at once. The library's generator is left as it was found.
class Trial {
public:
    Trial(Workload& workload, const RegisterSpec& spec);
    Trial(const Trial&) = delete;
    Trial& operator=(const Trial&) = delete;
    ~Trial() { rewindGenerator_(); }

    /// The seconds of one run. Throws InputError if it ends in another state than the first did.
    double time(const settings::Layer& values);

    [[nodiscard]] settings::Tuned keyed(const settings::Layer& values) const;

    /// The settings of the GPU kernels that the first run launched.
    [[nodiscard]] const std::vector<Setting>& kernels() const { return kernels_; }

private:
    void check(const settings::Layer& values);

    Workload& workload_;
    RegisterSpec spec_;
    std::function<void()> rewindGenerator_;
    std::vector<Complex> expected_;
    std::vector<Setting> kernels_;
};

}  // namespace quest::tuning
