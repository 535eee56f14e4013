/** @file
 * What the commands print: a summary for people, or one JSON object. docs/command.md describes the object.
 */
#pragma once

#include "cli/arguments.hpp"
#include "quest/include/environment.h"

namespace quest::cli {

struct Derivative {
    std::string variable;
    double value = 0;
};

struct RunReport {
    const RunArguments& arguments;
    CircuitResult result{};
    int numQubits = 0;
    double parseSeconds = 0;
    double startSeconds = 0;  ///< The dry run, and starting the environment.
    double totalSeconds = 0;
    int numRanks = 1;       ///< The ranks of the MPI job, whether they shared the state or each had a copy.
    bool hasCounts = true;  ///< If not, the expectation came from light cones.
    std::vector<Derivative> gradient{};
    double gradientSeconds = 0;

    [[nodiscard]] const char* device() const { return result.isGpuAccelerated ? "gpu" : "cpu"; }
    [[nodiscard]] const char* precision() const {
        return result.numRealBits == 32 ? "single" : (result.numRealBits == 64 ? "double" : "extended");
    }
    [[nodiscard]] const char* method() const {
        return result.isDensityMatrix ? "density" : (arguments.noiseFile ? "trajectories" : "statevector");
    }
};

/// A plan's time, if bandwidth were the only limit. Bandwidths are in GB/s.
struct Estimate {
    Estimate(const PlanArguments& arguments, const CircuitResult& plan);

    double bytesPerRank;
    double memoryBandwidth;
    double networkBandwidth;
    double passSeconds;
    double exchangeSeconds;
};

/// Only the first rank prints.
inline bool isFirstRank() { return isQuESTEnvInit() == 0 || getQuESTEnv().rank == 0; }

/// Formats a number of bytes, as in "1.5 GiB".
std::string inUnits(double bytes);

// These need a live environment.
void printSummary(const RunReport& report);
void printJson(const RunReport& report);
void printPlan(const RunReport& report, const Estimate& estimate);
void printPlanJson(const RunReport& report, const Estimate& estimate);
void printEnvironmentJson();

}  // namespace quest::cli
