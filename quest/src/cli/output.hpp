/** @file
 * What the commands print: a summary for people, or one JSON object. docs/command.md describes the object.
 */
#pragma once

#include "cli/arguments.hpp"

namespace quest::cli {

struct RunReport {
    const RunArguments& arguments;
    CircuitResult result{};
    int numQubits = 0;
    double parseSeconds = 0;
    double startSeconds = 0;  ///< The dry run, and starting the environment.
    double totalSeconds = 0;

    [[nodiscard]] const char* device() const { return result.isGpuAccelerated ? "gpu" : "cpu"; }
    [[nodiscard]] const char* precision() const {
        return result.numRealBits == 32 ? "single" : (result.numRealBits == 64 ? "double" : "extended");
    }
    [[nodiscard]] const char* method() const {
        return result.isDensityMatrix ? "density" : (arguments.noiseFile ? "trajectories" : "statevector");
    }
};

// These need a live environment.
void printSummary(const RunReport& report);
void printJson(const RunReport& report);
void printEnvironmentJson();

}  // namespace quest::cli
