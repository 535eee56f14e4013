/** @file
 * Tunes one or several sizes of register within a budget of time.
 */
#pragma once

#include <optional>
#include <string>

#include "tuning/search.hpp"
#include "tuning/trial.hpp"

namespace quest::tuning {

struct Request {
    double seconds = 0;
    int numQubits = 0;  ///< 0 leaves the sizes to the tuner.
    bool isDensityMatrix = false;
    bool includesBatches = false;  ///< Whether a GPU's batch kernels are tuned too, at the sizes that suit them.
    int useGpu = -1;
    Precision precision = nativePrecision;
    std::optional<std::string> outputPath;
    std::function<bool(double fraction)> onProgress;  ///< Returns false to cancel.
};

struct Result {
    RegisterSpec spec;
    Finding finding;
    std::string changes;
};

/// Puts the best values in force, and saves them in the output file. It is collective.
/// If it is cancelled, it changes nothing and returns no results.
std::vector<Result> tune(const Request& request, Workload& workload);

}  // namespace quest::tuning
