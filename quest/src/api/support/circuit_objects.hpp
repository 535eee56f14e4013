/** @file
 * The objects behind the handles of circuit.h.
 */
#pragma once

#include <mutex>

#include "api/support/handle_table.hpp"
#include "circuit/dry_run.hpp"
#include "circuit/variables.hpp"
#include "core/base/checks.hpp"
#include "core/planner/plan_cache.hpp"
#include "quest/include/circuit.h"
#include "simulate/options.hpp"

namespace quest::circuit {

class BoundCircuit {
public:
    explicit BoundCircuit(Program program) : program_(std::move(program)), inputs_(program_.inputs.size()) {}

    [[nodiscard]] const Program& program() const { return program_; }
    [[nodiscard]] const InputValues& inputs() const { return inputs_; }
    [[nodiscard]] const Variables& variables() const { return variables_; }

    /// The plans that its energies and gradients have used.
    [[nodiscard]] PlanCache& plans() { return plans_; }

    [[nodiscard]] const Input& inputAt(int index) const;
    [[nodiscard]] const Input& findInput(std::string_view name) const;
    void bind(const Input& input, Value value);

    /// The circuit's inputs, with the options' values in place of its variables.
    [[nodiscard]] InputValues inputsFor(const RunOptions& options) const;

    /// The last dry run is kept until a parameter, the values or the noise change, as a run usually follows a question
    /// about it.
    DryRun dryRunFor(const RunOptions& options);

private:
    Program program_;
    InputValues inputs_;
    Variables variables_{program_};
    PlanCache plans_;
    std::mutex mutex_;
    std::optional<DryRun> dryRun_;
    std::shared_ptr<const NoiseModel> dryRunNoise_;
    std::optional<std::vector<double>> dryRunValues_;
};

api::HandleTable<BoundCircuit>& liveCircuits();
api::HandleTable<RunOptions>& liveOptions();
api::HandleTable<Counts>& liveCounts();

/// Refuses null, naming the argument.
const char* checkedText(const char* text, const char* role);

void checkNumShots(qindex numShots);

/// Refuses a coefficient that is not real and finite.
std::shared_ptr<const SparseSum> checkedObservable(std::shared_ptr<const SparseSum> sum);

/// Fills in every field except the counts.
CircuitResult describeRun(const RunResult& run, Index numShots);

}  // namespace quest::circuit
