/** @file
 * Looks for the fastest values, one axis at a time, and accepts only the gains that stand out from the noise.
 */
#pragma once

#include "core/backend/backends.hpp"
#include "core/runtime/setting_table.hpp"

namespace quest::tuning {

/// A list of alternatives. Each is tried on top of the best values so far.
using Axis = std::vector<settings::Layer>;

/// What is timed. Under MPI, its answers are the same on every rank.
class Subject {
public:
    virtual ~Subject() = default;

    /// The seconds of one run with these values.
    virtual double time(const settings::Layer& values) = 0;

    /// How many more runs the budget allows.
    virtual double numRunsLeft() = 0;

    /// Receives the fraction of the candidates that have been tried or skipped.
    virtual void reached(double fraction) = 0;
};

struct Finding {
    settings::Layer values;  ///< The defaults, unless others have proved faster.
    double secondsBefore = 0;
    double secondsAfter = 0;
    int numCandidates = 0;
    bool isComplete = true;
};

/// `seconds` is the time of a first run with the defaults.
Finding search(Subject& subject, const settings::Layer& defaults, double seconds, const std::vector<Axis>& axes);

// These give the values to try on a store. They leave out any setting that the user has pinned.

/// The values that a store on the device has when none are tuned for its size.
settings::Layer defaultsOn(Device device);

/// Block sizes are varied only for `kernels`, those that the workload launches, since no other kernel is timed.
std::vector<Axis> axesOnGpu(int numBits, const gpu::DeviceInfo& device, const std::vector<Setting>& kernels);

/// One axis for each kernel's block size.
std::vector<Axis> blockSizeAxes(const gpu::DeviceInfo& device, const std::vector<Setting>& kernels);

std::vector<Axis> axesOnCpu(int numBits, int usualTileBits, int numThreads);

}  // namespace quest::tuning
