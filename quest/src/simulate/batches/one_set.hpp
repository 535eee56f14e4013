/** @file
 * Finds a query's results for one set at a time, on registers that the sets share. This serves any circuit.
 */
#pragma once

#include "simulate/batches/task.hpp"
#include "simulate/gradients/adjoint.hpp"

namespace quest::circuit {

/// Throws the error again, with the number of the "set" or the "circuit" that it belongs to.
[[noreturn]] void failInPart(const SourceError& error, std::string_view part, Index number);

class SetEvaluator {
public:
    /// The query's arrays are on the host.
    SetEvaluator(const Batch& query, RunOptions options);

    /// The handler, which may be null, gets the fraction of this set that is done. If it returns false on any rank that
    /// shares the set, this throws Cancelled. An error that depends on the set names it.
    RunResult evaluate(Index set, ProgressHandler onProgress);

private:
    void observe();
    void differentiate();
    void readState();
    void count();
    void runWhole(const BoundProgram& bound);
    void readFrom(Register& state);
    GateSequence prepare(const Recording& recording, const std::vector<PauliTerm>& observable);
    [[nodiscard]] bool onAnyRank(bool condition) const;
    void report(double fraction) const;

    const Batch& query_;
    RunOptions options_;
    SetBinder binder_;
    Index set_ = 0;
    RunResult result_;

    std::vector<bool> isDisturbed_;
    Plan plan_;
    PlacedReadings readings_;
    std::unique_ptr<Workspace> workspace_;
    std::unique_ptr<Register> whole_;  ///< For states.
};

}  // namespace quest::circuit
