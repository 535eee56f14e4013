#include "simulate/run_flat.hpp"

#include <algorithm>

#include "core/backend/ranks.hpp"
#include "core/state/environment.hpp"
#include "simulate/shot_circuit.hpp"
#include "simulate/shot_run.hpp"

namespace quest::circuit {

namespace {

/// Outputs that come from decisions are left at 0.
std::vector<OutputBit> outputBitsOf(const FlatCircuit& circuit, std::span<const int> places) {
    std::vector<OutputBit> bits;
    bits.reserve(circuit.outputs.size());
    for (const FlatOutput& output : circuit.outputs)
        bits.push_back({output.qubit < 0 ? -1 : places[output.qubit], output.value, output.measurement, output.flips});
    return bits;
}

class FlatRun {
public:
    FlatRun(const BoundProgram& bound, const FlatJob& job, const Plan& plan, const RegisterSpec& spec,
            const RunOptions& options)
        : job_(job),
          plan_(plan),
          spec_(spec),
          options_(options),
          run_(bound, plan, spec, options, job.registerSizes, job.observable),
          circuit_(job.circuit, plan.places),
          sampler_(outputBitsOf(job.circuit, plan.places), run_.emptyCounts()) {}

    RunResult run() {
        Fingerprint method;
        for (const FlatStep& step : job_.circuit.steps) {
            method.add(step.kind, step.condition);
            for (const int qubit : step.qubits) method.add(qubit);
        }
        RunResult result = run_.run(method, [this](const ShotShare& share) {
            if (const std::unique_ptr<ShotRunner> runner = chooseRunner())
                runInWaves(*runner, share);
            else
                run_.walkTree(FlatRunner(circuit_), state(), run_.treeOptions(share), visitor());
        });
        if (state_) result.traffic = state_->traffic();
        if (hasRunOnGpu_) result.spec.device = Device::gpu;
        return result;
    }

private:
    Register& state() { return state_ ? *state_ : state_.emplace(spec_); }

    /// Returns null if the tree should do all the work.
    std::unique_ptr<ShotRunner> chooseRunner() {
        const double treeSeconds = spec_.device == Device::gpu ? plan_.gpuSeconds : plan_.cpuSeconds;
        const bool mayUseGpu = environment::current().isGpuAccelerated && options_.device != Device::cpu &&
                               options_.precision != Precision::extended && plan_.waveSeconds < treeSeconds;
        if (spec_.numRankBits > 0 || options_.numShots == 1 || !(mayUseGpu || job_.makeRunner)) return nullptr;
        std::optional<ShotCircuit> lowered =
            lowerToShotCircuit(circuit_, plan_.numQubits, job_.observable, sampler_.readsState());
        if (!lowered) return nullptr;
        shotCircuit_ = std::move(*lowered);
        if (job_.makeRunner) return job_.makeRunner(shotCircuit_);
        std::unique_ptr<ShotRunner> runner = gpu::makeShotRunner(shotCircuit_);
        hasRunOnGpu_ = runner && runner->estimateSeconds(static_cast<Index>(plan_.numHistories)) < treeSeconds;
        return hasRunOnGpu_ ? std::move(runner) : nullptr;
    }

    void runInWaves(ShotRunner& runner, const ShotShare& share) {
        const auto onEnd = [this](const WaveEnding& ending, int thread) {
            run_.count(ending.group, thread, [&](ShotGroup shots, Tally& tally) { finish(ending, shots, tally); });
        };
        const auto onProgress = [this](Index numShotsDone) {
            run_.reportSimulated(static_cast<double>(numShotsDone) / static_cast<double>(options_.numShots));
        };
        Waves waves(shotCircuit_, runner, {run_.seed(), share, run_.maxThreads(), onEnd, onProgress});
        if (options_.numShots <= job_.maxShotsInWave && !run_.resumesHistory()) {
            waves.add({0, options_.numShots});
        } else {
            ShotTreeOptions tree = run_.treeOptions(share);
            tree.maxThreads = 1;
            ShotVisitor<FlatRunner> handingOver = visitor();
            handingOver.takesOver = [&](const FlatRunner& flat, int branch, ShotGroup part) {
                if (part.count > job_.maxShotsInWave) return false;
                waves.add(part, flat.decisions(), flat.departureTo(branch));
                return true;
            };
            run_.walkTree(FlatRunner(circuit_), state(), tree, handingOver);
        }
        waves.finish();
    }

    ShotVisitor<FlatRunner> visitor() {
        return {.onEnd = [this](const FlatRunner& flat, Register& ended, ShotGroup group, int thread) {
            run_.count(group, thread, [&](ShotGroup shots, Tally& tally) { finish(flat, ended, shots, tally); });
        }};
    }

    void finish(const FlatRunner& flat, Register& ended, ShotGroup group, Tally& tally) const {
        ended.flushed().wait();
        Stopwatch stopwatch;
        RandomStream random = streamAtEnd(run_.seed(), group.first);
        tally.addHistory(group, sampler_.draw(ended, group.count, random, outputsSetBy(flat.decisions())));
        countRuleUses(flat.decisions(), group, tally);
        tally.samplingSeconds += stopwatch.lap();
        run_.observe(ended, flat.isNormalised(), group, tally);
    }

    void finish(const WaveEnding& ending, ShotGroup group, Tally& tally) const {
        const std::span samples = ending.samples.first(ending.samples.empty() ? 0 : group.count);
        Stopwatch stopwatch;
        RandomStream random = streamAtEnd(run_.seed(), group.first);
        tally.addHistory(group, sampler_.count(samples, group.count, random, outputsSetBy(ending.decisions)));
        countRuleUses(ending.decisions, group, tally);
        tally.expectation.add(ending.expectation, group.count);
        tally.samplingSeconds += stopwatch.lap();
    }

    /// The positions of the outputs whose decisions hold.
    [[nodiscard]] std::vector<Index> outputsSetBy(std::span<const ShotDecision> decisions) const {
        const std::vector<FlatOutput>& outputs = job_.circuit.outputs;
        std::vector<Index> positions;
        for (Index k = 0; k < std::ssize(outputs); k++)
            if (outputs[k].decision >= 0 && decisions[outputs[k].decision].branch() != 0) positions.push_back(k);
        return positions;
    }

    void countRuleUses(std::span<const ShotDecision> decisions, ShotGroup group, Tally& tally) const {
        for (const FlatRuleUse& use : job_.circuit.ruleUses)
            if (use.condition < 0 || decisions[use.condition].branch() != 0)
                tally.ruleUses[use.rule] += WideInteger{use.count} * group.count;
    }

    const FlatJob& job_;
    const Plan& plan_;
    RegisterSpec spec_;
    const RunOptions& options_;
    ShotRun run_;
    PlacedCircuit circuit_;
    BitSampler sampler_;
    ShotCircuit shotCircuit_;
    std::optional<Register> state_;  ///< Waves may need none.
    bool hasRunOnGpu_ = false;
};

}  // namespace

RunResult runFlat(const BoundProgram& bound, const FlatJob& job, const Plan& plan, const RunOptions& options) {
    const RegisterSpec spec = deploy(bound, plan, options);
    const ranks::Alone alone(!isShared(spec, options));
    checkRecordFits(bound.program, {}, options.numShots, options.recordsShots);
    return FlatRun(bound, job, plan, spec, options).run();
}

}  // namespace quest::circuit
