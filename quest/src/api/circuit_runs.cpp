#include <utility>

#include "api/support/boundary.hpp"
#include "api/support/check_arguments.hpp"
#include "api/support/circuit_objects.hpp"
#include "api/support/handles.hpp"
#include "api/support/launcher.hpp"
#include "core/backend/thread_limit.hpp"
#include "core/state/environment.hpp"
#include "quest/include/batches.h"
#include "simulate/batches/circuit_list.hpp"
#include "simulate/journal.hpp"
#include "simulate/live_plan.hpp"
#include "simulate/run.hpp"

namespace {

using namespace quest;
using namespace quest::circuit;

ShotCounts publishCounts(Counts counts) {
    const qindex numOutcomes = counts.size();
    return {liveCounts().create(std::move(counts)), numOutcomes};
}

CircuitResult publishRun(RunResult found, Index numShots) {
    CircuitResult result = describeRun(found, numShots);
    result.numNoiseRules = std::ssize(found.counts.noiseRuleUses());
    result.counts = publishCounts(std::move(found.counts));
    return result;
}

std::shared_ptr<Counts> countsWith(ShotCounts counts, qindex index) {
    auto found = liveCounts().find(counts.handle);
    checkAlways(index >= 0 && index < found->size(), "There is no outcome {}: there are {}, numbered from 0.", index,
                found->size());
    return found;
}

void checkHolds(const Register& state, const Program& program) {
    checkAlways(program.numQubits <= state.numQubits(), "The circuit has {} qubits, but the Qureg has only {}.",
                program.numQubits, state.numQubits());
}

ShotCounts sampleChecked(Qureg qureg, const int* qubits, int numQubits, qindex numShots,
                         std::optional<std::uint64_t> seed) {
    const api::Locked state(qureg);
    api::checkTargets(*state, qubits, numQubits);
    checkNumShots(numShots);
    return publishCounts(sampleQubits(*state, {qubits, qubits + numQubits}, numShots, seed ? *seed : state->drawKey()));
}

void applyChecked(Qureg qureg, Circuit circuit, const RunOptions& options) {
    const api::Locked state(qureg);
    const auto bound = liveCircuits().find(circuit.handle);
    checkHolds(*state, bound->program());
    bound->dryRunFor(options);
    const InputValues inputs = bound->inputsFor(options);
    applyTo(*state, bindProgram(bound->program(), inputs, options), options);
}

}  // namespace

void applyCircuit(Qureg qureg, Circuit circuit) {
    api::call(__func__, [&] { applyChecked(qureg, circuit, {}); });
}

void applyCircuitWithOptions(Qureg qureg, Circuit circuit, CircuitOptions options) {
    api::call(__func__, [&] {
        const auto chosen = liveOptions().find(options.handle);
        const ThreadLimit limit(chosen->maxThreads);
        applyChecked(qureg, circuit, {.seed = chosen->seed, .noise = chosen->noise, .values = chosen->values});
    });
}

void setQuregToCircuit(Qureg qureg, Circuit circuit, CircuitOptions options) {
    api::call(__func__, [&] {
        const api::Locked state(qureg);
        const auto bound = liveCircuits().find(circuit.handle);
        const RunOptions chosen = *liveOptions().find(options.handle);
        const ThreadLimit limit(chosen.maxThreads);
        checkHolds(*state, bound->program());
        bound->dryRunFor(chosen);
        const InputValues inputs = bound->inputsFor(chosen);
        setToShot(*state, bindProgram(bound->program(), inputs, chosen), chosen);
    });
}

ShotCounts sampleQureg(Qureg qureg, const int* qubits, int numQubits, qindex numShots) {
    return api::call(__func__, [&] { return sampleChecked(qureg, qubits, numQubits, numShots, {}); });
}

ShotCounts sampleQuregWithSeed(Qureg qureg, const int* qubits, int numQubits, qindex numShots,
                               unsigned long long seed) {
    return api::call(__func__, [&] { return sampleChecked(qureg, qubits, numQubits, numShots, seed); });
}

bool isCircuitWorthGpu(Circuit circuit, CircuitOptions options) {
    return api::call(__func__, [&] {
        const auto bound = liveCircuits().find(circuit.handle);
        const auto chosen = liveOptions().find(options.handle);
        const DryRun dryRun = bound->dryRunFor(*chosen);
        if (chosen->device) return chosen->device == Device::gpu;
        const InputValues inputs = bound->inputsFor(*chosen);
        return repaysStartingGpu(bindProgram(bound->program(), inputs, *chosen), dryRun, *chosen);
    });
}

CircuitResult runCircuit(Circuit circuit, CircuitOptions options) {
    return api::call(__func__, [&] {
        environment::requireLive();
        const auto bound = liveCircuits().find(circuit.handle);
        const RunOptions chosen = *liveOptions().find(options.handle);
        if (chosen.distribution == 1) launcher::checkNotStranded();
        const ThreadLimit limit(chosen.maxThreads);
        const InputValues inputs = bound->inputsFor(chosen);
        const BoundProgram boundProgram = bindProgram(bound->program(), inputs, chosen);
        const DryRun dryRun = bound->dryRunFor(chosen);
        const auto runWith = [&](const RunOptions& given) { return run(boundProgram, dryRun, given); };
        return publishRun(
            chosen.checkpoint ? runResumably(bound->program(), inputs, chosen, {}, runWith) : runWith(chosen),
            chosen.numShots);
    });
}

void runCircuitList(const Circuit* circuits, const CircuitOptions* options, qindex numCircuits,
                    CircuitResult* results) {
    api::call(__func__, [&] {
        environment::requireLive();
        checkAlways(numCircuits >= 0, "The number of circuits is {}. Make it 0 or more.", numCircuits);
        checkAlways(numCircuits == 0 || (circuits != nullptr && options != nullptr && results != nullptr),
                    "The lists of circuits, options and results must not be null pointers.");
        std::vector<std::shared_ptr<BoundCircuit>> held;
        std::vector<ListedCircuit> listed;
        std::vector<Index> numShots;
        for (qindex k = 0; k < numCircuits; k++) {
            const BoundCircuit& bound = *held.emplace_back(liveCircuits().find(circuits[k].handle));
            const RunOptions chosen = *liveOptions().find(options[k].handle);
            if (chosen.distribution == 1) launcher::checkNotStranded();
            listed.push_back({&bound.program(), bound.inputsFor(chosen), chosen});
            numShots.push_back(chosen.numShots);
        }
        std::vector<RunResult> found = runList(std::move(listed));
        for (qindex k = 0; k < numCircuits; k++) results[k] = publishRun(std::move(found[k]), numShots[k]);
    });
}

CircuitResult planCircuit(Circuit circuit, CircuitOptions options, int numNodes) {
    return api::call(__func__, [&] {
        environment::requireLive();
        checkAlways(numNodes >= 1 && countBits(numNodes) == 1, "The number of ranks is {}. Make it a power of two.",
                    numNodes);
        const auto bound = liveCircuits().find(circuit.handle);
        RunOptions chosen = *liveOptions().find(options.handle);
        chosen.modelledRankBits = highestBit(numNodes);
        const InputValues inputs = bound->inputsFor(chosen);
        const BoundProgram boundProgram = bindProgram(bound->program(), inputs, chosen);
        const RunResult planned = run(boundProgram, bound->dryRunFor(chosen), chosen);
        return describeRun({.spec = planned.spec, .traffic = planned.traffic, .numGates = planned.numGates}, 0);
    });
}

const char* getShotOutcome(ShotCounts counts, qindex index) {
    return api::call(__func__, [&] {
        thread_local std::string text;
        countsWith(counts, index)->writeText(index, text);
        return text.c_str();
    });
}

qindex getShotCount(ShotCounts counts, qindex index) {
    return api::call(__func__, [&] { return qindex{countsWith(counts, index)->countAt(index)}; });
}

double getNoiseRuleUses(ShotCounts counts, qindex rule) {
    return api::call(__func__, [&] {
        const auto found = liveCounts().find(counts.handle);
        const std::span<const double> uses = found->noiseRuleUses();
        checkAlways(rule >= 0 && rule < std::ssize(uses), "There is no noise rule {}: the run had {}, numbered from 0.",
                    rule, uses.size());
        return uses[rule];
    });
}

void destroyShotCounts(ShotCounts counts) {
    api::call(__func__, [&] { liveCounts().destroy(counts.handle); });
}
