/** @file
 * The options of a run, and its result. api/circuit_options.cpp sets the options.
 */
#pragma once

#include <functional>

#include "core/base/fingerprint.hpp"
#include "core/operations/sparse_paulis.hpp"
#include "core/state/register.hpp"
#include "simulate/counts.hpp"

namespace quest::circuit {

enum class Method : std::uint8_t { automatic, densityMatrix, trajectories };
enum class RunPhase : std::uint8_t { simulating, writingState };

/// Returns false to cancel the run.
using ProgressHandler = std::function<bool(RunPhase phase, double fraction)>;

class Journal;

/// When a run that has a checkpoint saves and stops, as setCircuitCheckpointFile() describes.
struct CheckpointTiming {
    std::optional<double> interval{};
    std::optional<double> timeLimit{};
    std::optional<Index> operationsPerPause{};
};

struct RunOptions {
    static constexpr Index maxShots = 1'000'000'000'000'000;

    Index numShots = 1024;
    std::optional<std::uint64_t> seed{};  ///< By default, from the library's generator.
    std::optional<Device> device{};
    int distribution = -1;                  ///< 1, 0 or -1, as setCircuitDistribution() describes.
    bool isCollective = false;              ///< Whether the ranks share the run even if each holds the whole state.
    std::optional<int> modelledRankBits{};  ///< If set, the run has no state and only counts its traffic.
    Precision precision = nativePrecision;
    Method method = Method::automatic;
    std::shared_ptr<const NoiseModel> noise{};
    std::shared_ptr<const SparseSum> observable{};
    std::string statePath{};
    ProgressHandler onProgress{};
    std::optional<Index> maxSavedStates{};
    std::optional<std::vector<double>> values{};  ///< Of the circuit's variables, in place of its own.
    bool recordsShots = false;
    std::optional<int> maxThreads{};
    std::optional<int> patience{};  ///< In seconds, as setCircuitOption() describes.

    std::shared_ptr<Journal> checkpoint{};  ///< Only runResumably() uses it, to set `journal`.
    CheckpointTiming timing{};

    /// If set, the work is entered here, and may be stopped and resumed. It is null where threads or ranks each have
    /// work of their own.
    Journal* journal = nullptr;

    /// Adds the options on which the ranks that share a run must agree.
    void addTo(Fingerprint& print) const {
        print.add(noise ? noise->sources.fingerprint() : 0, numShots, seed.has_value(), seed.value_or(0), distribution,
                  precision, method, statePath.empty(), recordsShots, observable != nullptr, values.has_value(),
                  patience.value_or(-1));
        if (observable) observable->addTo(print);
        if (values)
            for (const double value : *values) print.add(value);
    }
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
