/** @file
 * The objects behind the handles of circuit.h.
 */
#pragma once

#include <mutex>
#include <unordered_map>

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

    /// Those of its energies and gradients.
    [[nodiscard]] PlanCache& plans() { return plans_; }

    [[nodiscard]] const Input& inputAt(int index) const;
    [[nodiscard]] const Input& findInput(std::string_view name) const;
    void bind(const Input& input, Value value);

    /// The last dry run is kept until a parameter or the noise changes, as a run usually follows a question about it.
    DryRun dryRunFor(const RunOptions& options);

private:
    Program program_;
    InputValues inputs_;
    Variables variables_{program_};
    PlanCache plans_;
    std::mutex mutex_;
    std::optional<DryRun> dryRun_;
    std::shared_ptr<const NoiseModel> dryRunNoise_;
};

/// Numbers are never reused, so a stale handle is refused. An object outlives its handle while a call is using it.
template <typename Object>
class HandleTable {
public:
    explicit HandleTable(const char* typeName) : typeName_(typeName) {}

    template <typename... Arguments>
    qindex create(Arguments&&... arguments) {
        auto object = std::make_shared<Object>(std::forward<Arguments>(arguments)...);
        const std::lock_guard lock(mutex_);
        objects_.emplace(++lastHandle_, std::move(object));
        return lastHandle_;
    }

    std::shared_ptr<Object> find(qindex handle) {
        const std::lock_guard lock(mutex_);
        const auto found = objects_.find(handle);
        checkAlways(found != objects_.end(), "The {} was destroyed, or was never created.", typeName_);
        return found->second;
    }

    void destroy(qindex handle) {
        const std::shared_ptr<Object> freedAfterUnlocking = find(handle);
        const std::lock_guard lock(mutex_);
        objects_.erase(handle);
    }

private:
    const char* typeName_;
    std::mutex mutex_;
    std::unordered_map<qindex, std::shared_ptr<Object>> objects_;
    qindex lastHandle_ = 0;
};

HandleTable<BoundCircuit>& liveCircuits();
HandleTable<RunOptions>& liveOptions();
HandleTable<Counts>& liveCounts();

/// Refuses null, naming the argument.
const char* checkedText(const char* text, const char* role);

void checkNumShots(qindex numShots);

/// All but the counts.
CircuitResult describeRun(const RunResult& run, Index numShots);

}  // namespace quest::circuit
