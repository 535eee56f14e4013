/** @file
 * What a run is asked for, and what it gives.
 */
#pragma once

#include <functional>

#include "core/state/register.hpp"
#include "simulate/counts.hpp"

namespace quest::circuit {

enum class Method : std::uint8_t { automatic, densityMatrix, trajectories };
enum class RunPhase : std::uint8_t { simulating, writingState };

/// Returns false to cancel the run.
using ProgressHandler = std::function<bool(RunPhase phase, double fraction)>;

struct RunOptions {
    Index numShots = 1024;
    std::optional<std::uint64_t> seed{};  ///< By default, from the library's generator.
    std::optional<Device> device{};
    int distribution = -1;                  ///< As in environment::Request, but 1 yields if the state is too small.
    bool isCollective = false;              ///< Whether the ranks share the run even if each holds the whole state.
    std::optional<int> modelledRankBits{};  ///< If set, the run only counts its traffic on a model.
    Precision precision = nativePrecision;
    Method method = Method::automatic;
    std::shared_ptr<const NoiseModel> noise{};
    std::optional<std::vector<PauliTerm>> observable{};
    std::string statePath{};
    ProgressHandler onProgress{};
    std::optional<Index> maxSavedStates{};
};

struct RunResult {
    bool wasCancelled = false;
    Counts counts{};
    std::uint64_t seed = 0;
    RegisterSpec spec{};
    Traffic traffic{};
    Index numGates = 0;
    Index numHistories = 0;  ///< The distinct paths that were simulated.

    Real expectation = 0;
    Real expectationError = 0;  ///< The standard error of the mean over shots.

    double simulationSeconds = 0;
    double samplingSeconds = 0;
    double observableSeconds = 0;
    double writingSeconds = 0;
};

}  // namespace quest::circuit
