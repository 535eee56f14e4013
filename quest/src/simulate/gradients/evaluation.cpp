#include "simulate/gradients/evaluation.hpp"

#include <fmt/core.h>

#include <chrono>

#include "circuit/dry_run.hpp"
#include "core/backend/ranks.hpp"
#include "core/base/errors.hpp"
#include "simulate/gradients/adjoint.hpp"
#include "simulate/plan.hpp"
#include "simulate/run.hpp"

namespace quest::circuit {

namespace {

[[noreturn]] void failInSet(const SourceError& error, Index set) {
    const bool hasText = error.instruction() == noInstruction;
    std::string message(hasText ? error.what() : error.cause());
    message.insert(std::min(message.find('\n'), message.size()), fmt::format(" (in set {}, numbered from 0)", set));
    if (hasText) throw SourceError(message, error.fault());
    throw SourceError(error.instruction(), message, error.fault());
}

class Evaluator {
public:
    Evaluator(const Batch& batch, RunOptions options)
        : batch_(batch), options_(std::move(options)), handler_(std::move(options_.onProgress)), inputs_(batch.inputs) {
        options_.statePath.clear();
        options_.recordsShots = false;
        options_.onProgress = nullptr;
        if (handler_)
            options_.onProgress = [this](RunPhase /*phase*/, double fraction) {
                const double done = (static_cast<double>(set_) + fraction) / static_cast<double>(batch_.numSets);
                return handler_(RunPhase::simulating, done);
            };
    }

    Evaluation run() && try {
        const auto start = std::chrono::steady_clock::now();
        const Index size = batch_.variables.size();
        for (; set_ < batch_.numSets; set_++) {
            if (batch_.values != nullptr)
                batch_.variables.assign(inputs_, std::span(batch_.values + set_ * size, size));
            result_.energies.push_back(static_cast<double>(batch_.wantsGradients ? findGradient() : findEnergy()));
            report(1);
            if (result_.description.spec.numRankBits == 0) throwIfInterrupted();
        }
        RunResult& last = result_.description;
        last.expectation = result_.energies.empty() ? 0 : result_.energies.back();
        last.samplingSeconds = last.observableSeconds = 0;
        last.simulationSeconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        return std::move(result_);
    } catch (const Cancelled&) {
        return {{.wasCancelled = true}};
    } catch (const SourceError& error) {
        // Any other fault of the first set is likely to be the circuit's, whatever the values.
        if (batch_.firstSet || set_ > 0 || (batch_.numSets > 1 && error.fault() == Fault::number))
            failInSet(error, batch_.firstSet.value_or(0) + set_);
        throw;
    }

private:
    Real findEnergy() {
        const BoundProgram bound = bindProgram(batch_.program, inputs_, options_);
        if (!bound.noise.affectsGates())
            if (const Recording recording = record(batch_.program, inputs_, nullptr); !recording.obstacle) {
                const GateSequence sequence = prepare(recording);
                return described(workspace_->energyOf(sequence));
            }
        workspace_.reset();
        result_.description = circuit::run(bound, makeDryRun(bound), options_);
        if (result_.description.wasCancelled) throw Cancelled();
        return result_.description.expectation;
    }

    Real findGradient() {
        if (bindProgram(batch_.program, inputs_, options_).noise.affectsGates())
            throw CircuitError(
                Fault::method,
                "A gradient cannot be taken with noise, since the adjoint method must undo every step. Remove the "
                "noise model, or take differences of energies.");
        const Index size = batch_.variables.size();
        Tape tape(size);
        batch_.variables.trace(inputs_);
        const Recording recording = record(batch_.program, inputs_, &tape);
        if (recording.obstacle)
            batch_.program.sources.fail(recording.obstacle->location,
                                        "a gradient cannot be taken through " + recording.obstacle->description +
                                            "; take differences of energies instead",
                                        Fault::method);
        const GateSequence sequence = prepare(recording);
        const Real energy = workspace_->differentiate(sequence, tape);
        result_.gradients.resize((set_ + 1) * size);
        tape.backPropagate(std::span(result_.gradients).last(size));
        return described(energy);
    }

    /// The registers are made again only if this set touches other qubits than the one before.
    GateSequence prepare(const Recording& recording) {
        if (!workspace_ || recording.dryRun.isDisturbed != isDisturbed_) allocate(recording.dryRun);
        result_.description = {.spec = workspace_->spec(), .numGates = recording.dryRun.numGates, .numHistories = 1};
        GateSequence sequence{recording.preparations, recording.gates, plan_.places, observable_};
        if (isWatched()) sequence.onProgress = [this](double fraction) { report(fraction); };
        return sequence;
    }

    void allocate(DryRun dryRun) {
        workspace_.reset();
        isDisturbed_ = dryRun.isDisturbed;
        dryRun.numGates *= batch_.wantsGradients ? runsPerGradient : 1;
        RunOptions pure = options_;
        pure.method = Method::trajectories;
        plan_ = makePlan(batch_.program, dryRun, pure);
        plan_.isDoubled = batch_.wantsGradients;
        observable_ = placedObservable(plan_, options_);
        workspace_ = std::make_unique<Workspace>(deploy({batch_.program, inputs_}, plan_, options_));
    }

    Real described(Real energy) {
        result_.description.traffic = workspace_->traffic();
        return energy;
    }

    /// Whether the condition holds on any rank that shares the present set.
    [[nodiscard]] bool onAnyRank(bool condition) const {
        return isShared(result_.description.spec, options_) ? ranks::any(condition) : condition;
    }

    [[nodiscard]] bool isWatched() const { return onAnyRank(handler_ != nullptr); }

    void report(double fraction) const {
        if (onAnyRank(handler_ && !options_.onProgress(RunPhase::simulating, fraction))) throw Cancelled();
    }

    const Batch& batch_;
    RunOptions options_;
    ProgressHandler handler_;  ///< The user's handler. The one in `options_` takes the fraction of one set.
    InputValues inputs_;
    Index set_ = 0;

    std::vector<bool> isDisturbed_;
    Plan plan_;
    std::vector<PauliTerm> observable_;
    std::unique_ptr<Workspace> workspace_;
    Evaluation result_;
};

}  // namespace

Evaluation evaluateBatch(const Batch& batch, RunOptions options) { return Evaluator(batch, std::move(options)).run(); }

}  // namespace quest::circuit
