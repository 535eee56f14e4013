/** @file
 * What every way of running a query must agree on: each set's program, and the kind and size of its state.
 */
#pragma once

#include "simulate/batches/batch.hpp"
#include "simulate/plan.hpp"

namespace quest::circuit {

/// When a device is chosen, a gradient is taken to cost this many runs.
inline constexpr Index runsPerGradient = 5;

enum class Task : std::uint8_t {
    observe,  ///< Energies, probabilities or both.
    differentiate,
    stateVector,
    densityMatrix,
    count,
};

Task taskOf(const Batch& query);

/// Runs some of a query's sets, and writes their results.
class SetRunner {
public:
    SetRunner() = default;
    SetRunner(const SetRunner&) = delete;
    SetRunner& operator=(const SetRunner&) = delete;
    virtual ~SetRunner() = default;

    /// The result describes the last of these sets. The handler, which may be null, gets the fraction of them that is
    /// done. If it returns false, this throws Cancelled.
    virtual RunResult run(Index first, Index numSets, const ProgressHandler& onProgress) = 0;
};

/// Gives a query's program the values and the initial state of one set after another.
class SetBinder {
public:
    explicit SetBinder(const Batch& query);

    /// With initial states, this is a copy that first prepares one on all its qubits.
    [[nodiscard]] const Program& program() const { return started_ ? *started_ : query_.program; }
    [[nodiscard]] const InputValues& inputs() const { return inputs_; }

    /// The result lasts until the next call. If `isTraced`, the variables have their nodes. A state on the GPU is not
    /// fetched, so such a program can only be analysed.
    BoundProgram bind(Index set, const RunOptions& options, bool isTraced = false);

private:
    const Batch& query_;
    InputValues inputs_;
    std::shared_ptr<Preparation> state_;
    std::optional<Program> started_;
};

/// The recording has channels only if the task may use a density matrix.
Recording recordFor(const Batch& query, const BoundProgram& bound, const RunOptions& options, Tape* tape);

/// Whether it needs a density matrix.
bool isMixed(const Recording& recording);

/// As makePlan, with a place for every qubit that the query's results need.
Plan planRun(const Batch& query, const Program& program, DryRun dryRun, const RunOptions& options);

/// The same, for one kind of state.
Plan planFor(const Batch& query, const Program& program, DryRun dryRun, RunOptions options, bool isDensityMatrix);

/// The query's observables and the qubits of its probabilities, on a register.
struct PlacedReadings {
    PlacedReadings() = default;
    PlacedReadings(const Batch& query, std::span<const int> places);

    std::vector<std::vector<PauliTerm>> observables;
    std::vector<int> qubits;
};

}  // namespace quest::circuit
