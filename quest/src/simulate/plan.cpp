#include "simulate/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/backend/backends.hpp"
#include "core/backend/costs.hpp"
#include "core/backend/ranks.hpp"
#include "core/base/checks.hpp"
#include "core/base/output.hpp"
#include "core/runtime/settings.hpp"
#include "core/state/capacity.hpp"
#include "core/state/environment.hpp"
#include "simulate/shots/threads.hpp"

namespace quest::circuit {

namespace {

/// The costs for choosing between a density matrix and trajectories. That choice changes what a seed draws, so it must
/// not depend on the device, nor change when a device's costs are measured again.
constexpr TimeCosts fixedCosts{.perUpdate = 4e-10, .perMemoryPass = 3e-9, .perOperation = 5e-7, .perWait = 1e-6};

struct Workload {
    double numAmps;
    double numOperations;
    double numMemoryPasses;

    [[nodiscard]] double seconds(const TimeCosts& costs, double speedUp = 1) const {
        return (numAmps * ((numOperations * costs.perUpdate) + (numMemoryPasses * costs.perMemoryPass)) / speedUp) +
               (numOperations * costs.perOperation) + (numMemoryPasses * costs.perWait);
    }
};

Workload workloadOf(const DryRun& dryRun, int numQubits, bool isDensityMatrix, double histories) {
    constexpr double passesToSetAndSample = 3;
    const auto gates = static_cast<double>(dryRun.numGates);
    const auto collapses = static_cast<double>(dryRun.numCollapses);
    const auto channels = static_cast<double>(dryRun.numChannels);
    const double share = (histories + 1) / 2;  // On average, a history shares its first half.
    return {std::exp2(isDensityMatrix ? 2 * numQubits : numQubits),
            share * (isDensityMatrix ? (2 * gates) + (2 * channels) + static_cast<double>(dryRun.numChannelParts)
                                     : gates + dryRun.expectedErrors),
            (share * (collapses + static_cast<double>(dryRun.numSnapshots))) + (histories * passesToSetAndSample)};
}

/// A shot with several errors most often has a history of its own, but those with just one share the few that there
/// are.
double numHistoriesOf(const DryRun& dryRun, bool isDensityMatrix, Index numShots) {
    constexpr double errorsPerChannel = 4;
    const auto shots = static_cast<double>(numShots);
    const auto channels = static_cast<double>(dryRun.numChannels);
    const double withOne = shots * dryRun.expectedErrors * std::exp(-dryRun.expectedErrors);
    const double withMore = (shots * -std::expm1(-dryRun.expectedErrors)) - withOne;
    const double disturbed =
        std::min(std::min(withOne, errorsPerChannel * channels) + withMore, std::pow(errorsPerChannel, channels));
    return std::min(shots, std::exp2(static_cast<double>(dryRun.numCollapses)) * (isDensityMatrix ? 1 : 1 + disturbed));
}

double fixedSecondsOf(const DryRun& dryRun, int numQubits, bool isDensityMatrix, Index numShots) {
    return workloadOf(dryRun, numQubits, isDensityMatrix, numHistoriesOf(dryRun, isDensityMatrix, numShots))
        .seconds(fixedCosts);
}

double cpuSecondsOf(const Workload& workload, const Plan& plan) {
    constexpr double ampsPerThread = 1 << 14;
    const int numThreads = cpu::numThreads();
    const double onOneState =
        workload.seconds(cpu::costs.seconds, std::clamp<double>(workload.numAmps / ampsPerThread, 1, numThreads));
    if (!suitsStateForEachThread(std::ilogb(workload.numAmps), numThreads)) return onOneState;
    const double numBusy = std::clamp<double>(plan.numHistories / numThreads, 1, numThreads);
    return std::min(onOneState, workload.seconds(cpu::costs.seconds) / numBusy);
}

/// A wave runs each history from the start, and takes no time on the host for each operation. A channel that only
/// seldom acts costs nothing, since it is fused with a gate. The runner has a closer estimate, once it is compiled.
double waveSecondsOf(const Plan& plan, const DryRun& dryRun) {
    // Measured on an H100.
    constexpr double secondsToPrepare = 1e-3;
    constexpr double secondsPerHistory = 1e-6;
    constexpr double secondsPerUpdate = 0.7e-12;
    const double steps = static_cast<double>(dryRun.numGates + (2 * dryRun.numCollapses)) + dryRun.expectedErrors;
    return secondsToPrepare +
           (plan.numHistories * (secondsPerHistory + (std::exp2(plan.numQubits) * steps * secondsPerUpdate)));
}

void estimateCosts(Plan& plan, const DryRun& dryRun, const RunOptions& options) {
    plan.mayFork = dryRun.numCollapses > 0 || (!plan.isDensityMatrix && dryRun.numChannels > 0);
    plan.numOperations = dryRun.numGates + (plan.isDensityMatrix ? dryRun.numChannels : 0);
    plan.numHistories = numHistoriesOf(dryRun, plan.isDensityMatrix, options.numShots);
    plan.numSnapshotVisits = plan.numHistories * static_cast<double>(dryRun.numSnapshots);
    const Workload workload = workloadOf(dryRun, plan.numQubits, plan.isDensityMatrix, plan.numHistories);
    plan.numUpdates = workload.numOperations;
    plan.numMemoryPasses = workload.numMemoryPasses;
    plan.cpuSeconds = cpuSecondsOf(workload, plan);
    plan.gpuSeconds = workload.seconds(gpu::costs.seconds);
    if (plan.mayFork && !plan.isDensityMatrix && dryRun.numSnapshots == 0)
        plan.waveSeconds = waveSecondsOf(plan, dryRun);
}

std::string describeMemoryOf(const Plan& plan, const RunOptions& options) {
    const int numBits =
        (plan.numQubits * (plan.isDensityMatrix ? 2 : 1)) + highestBit(bytesPerAmplitude(options.precision));
    return numBits > maxIndexBits ? fmt::format("2^{} bytes", numBits) : formatBytes(std::exp2(numBits));
}

[[noreturn]] void refuseSize(const Program& program, const Plan& plan, const RunOptions& options, int numThatFit,
                             std::string_view where) {
    const auto excess = std::ranges::find(plan.places, std::max(numThatFit, 0)) - plan.places.begin();
    const char* const density =
        plan.numScratchCopies > 0 ? "for its wide channels several density matrices" : "a density matrix";
    const char* const subject = plan.isDensityMatrix ? density : "a state";
    const std::string cause =
        fmt::format("this circuit needs {} of {} qubits, but {} at most {}; {} takes {}",
                    plan.isDoubled ? "for its gradient a pair of states" : subject, plan.numQubits, where, numThatFit,
                    plan.isDoubled || plan.numScratchCopies > 0 ? "each" : "it", describeMemoryOf(plan, options));
    if (program.declarations.empty()) throw CircuitError(Fault::memory, cause);
    const auto after = std::ranges::upper_bound(program.declarations, excess, {}, &QubitDeclaration::first);
    program.sources.fail(std::prev(after)->location, cause, Fault::memory);
}

void placeQubits(Plan& plan, const DryRun& dryRun, const RunOptions& options) {
    const int numDeclared = static_cast<int>(dryRun.isDisturbed.size());
    if (options.observable && options.observable->numQubits() > numDeclared)
        throw CircuitError(
            Fault::operand,
            fmt::format("The observable acts on qubit {}, but the circuit has {} qubits, numbered from 0.",
                        options.observable->numQubits() - 1, numDeclared));
    plan.places.reserve(numDeclared);
    for (int qubit = 0; qubit < numDeclared; qubit++)
        plan.places.push_back(dryRun.isDisturbed[qubit] || !options.statePath.empty() ? plan.numQubits++ : -1);
    plan.numQubits = std::max(plan.numQubits, 1);
}

int numScratchCopiesFor(const Program& program) {
    int most = 0;
    for (const auto& channel : program.channels) most = std::max(most, channel->numScratchCopies());
    return most;
}

/// The most qubits for which a register like `spec` fits beside its scratch copies.
int maxQubitsWithCopies(RegisterSpec spec, int numCopies) {
    if (numCopies == 0) return maxQubitsOnAllRanks(spec);
    // Two copies and the register take less room than a vector of two more qubits.
    spec.isDensityMatrix = false;
    return (maxQubitsOnAllRanks(spec) - numCopies) / 2;
}

auto findDensityPreparation(const Program& program) {
    return std::ranges::find_if(program.preparations, [](const auto& state) { return state->isDensityMatrix; });
}

auto findAmplitudeSnapshot(const Program& program) {
    return std::ranges::find(program.snapshots, SnapshotRequest::Kind::amplitudes, &SnapshotRequest::kind);
}

bool prefersDensityMatrix(const Program& program, const DryRun& dryRun, int numQubits, const RunOptions& options) {
    if (options.method != Method::automatic) return options.method == Method::densityMatrix;
    if (findDensityPreparation(program) != program.preparations.end()) return true;
    if (findAmplitudeSnapshot(program) != program.snapshots.end()) return false;
    if (program.channels.empty() && (options.noise == nullptr || options.noise->gateRules.empty())) return false;
    if (!options.statePath.empty()) return true;
    const RegisterSpec density{.numQubits = numQubits, .isDensityMatrix = true, .precision = options.precision};
    return fixedSecondsOf(dryRun, numQubits, true, options.numShots) <=
               fixedSecondsOf(dryRun, numQubits, false, options.numShots) &&
           numQubits <= maxQubitsWithCopies(density, numScratchCopiesFor(program));
}

void checkMethodServes(const Program& program, const Plan& plan, const RunOptions& options) {
    if (!plan.isDensityMatrix) return checkNeedsNoDensityMatrix(program, "choose the density or the automatic method");
    const auto snapshot = findAmplitudeSnapshot(program);
    if (snapshot == program.snapshots.end()) return;
    program.sources.fail(
        locationOf(program, Opcode::snapshot, snapshot - program.snapshots.begin()),
        fmt::format("this snapshot reads amplitudes, but {}; read a density matrix instead",
                    options.method == Method::automatic ? "the circuit prepares a density matrix, which has none"
                                                        : "the density method has none"),
        Fault::method);
}

RegisterSpec modelFor(const Plan& plan, const RunOptions& options, int numRankBits) {
    checkAlways(plan.numQubits >= numRankBits,
                "The circuit's {} qubits cannot be split among {} ranks. Plan for at most {}.", plan.numQubits,
                powerOfTwo(numRankBits), powerOfTwo(plan.numQubits));
    RegisterSpec spec{plan.numQubits, plan.isDensityMatrix, options.precision, options.device.value_or(Device::cpu),
                      false,          numRankBits};
    spec.isMultithreaded =
        environment::current().isMultithreaded && spec.numLocalBits() >= settings::get(Setting::minQubitsForThreads);
    const bool maySplit = numRankBits == 0 && settings::get(Setting::split) != static_cast<int>(Split::off);
    if (maySplit && spec.device == Device::gpu && gpuMemoryCap() != SIZE_MAX) spec.maxBytesPerGpu = gpuMemoryCap();
    return spec;
}

/// What a device can do for a plan.
struct Offer {
    int maxQubits = 0;
    bool isFaster = false;  ///< Than the CPU.
    const char* limit = "";
};

splitting::Purpose purposeOf(const Plan& plan) {
    return {.isPrivate = true,
            .numAlike = (plan.isDoubled ? 2 : 1) + plan.numScratchCopies,
            .numOperations = plan.numUpdates,
            .numReads = plan.numMemoryPasses};
}

Offer offerOfWhole(const Plan& plan, const RegisterSpec& spec) {
    return {maxQubitsWithCopies(spec, plan.numScratchCopies) - (plan.isDoubled ? 1 : 0), false,
            spec.device == Device::gpu ? "the GPU holds" : "memory holds"};
}

/// Parts are considered only if the state does not fit whole, since that starts the driver on every GPU.
Offer offerOfGpu(const Plan& plan, RegisterSpec spec, bool isFasterWhole) {
    spec.device = Device::gpu;
    Offer whole = offerOfWhole(plan, spec);
    whole.isFaster = isFasterWhole;
    if (plan.numQubits <= whole.maxQubits) return whole;
    const splitting::Purpose purpose = purposeOf(plan);
    spec.maxBytesPerGpu = splitting::allowanceFor(spec, purpose);
    const int inParts = splitting::maxQubits(spec, purpose.numAlike);
    if (inParts <= whole.maxQubits) return whole;
    return {inParts, splitting::isPreferred(spec, purpose), "the GPU and the host together hold"};
}

RegisterSpec place(const Program& program, const Plan& plan, const RunOptions& options, bool isGpuFaster) {
    const bool mayDistribute = options.distribution != 0 && ranks::count() > 1 && plan.numQubits >= ranks::numBits();
    const RegisterSpec onCpu{plan.numQubits,
                             plan.isDensityMatrix,
                             options.precision,
                             Device::cpu,
                             environment::current().isMultithreaded,
                             mayDistribute ? ranks::numBits() : 0};
    const bool hasGpu = environment::current().isGpuAccelerated && options.precision != Precision::extended;
    Device device = options.device.value_or(Device::cpu);
    Offer offer = offerOfWhole(plan, onCpu);
    if (hasGpu && options.device != Device::cpu) {
        const Offer ofGpu = offerOfGpu(plan, onCpu, isGpuFaster);
        const int onHost = std::min(offer.maxQubits, plan.numQubits);
        const int onGpu = std::min(ofGpu.maxQubits, plan.numQubits);
        if (onGpu == onHost ? ofGpu.isFaster : onGpu > onHost) device = Device::gpu;
        if (device == Device::gpu) offer = ofGpu;
    }
    if ((device == Device::cpu || hasGpu) && plan.numQubits > offer.maxQubits)
        refuseSize(program, plan, options, offer.maxQubits, offer.limit);
    return environment::deploy(
        plan.numQubits, plan.isDensityMatrix,
        {.distribution = mayDistribute ? options.distribution : 0, .gpu = device == Device::gpu ? 1 : 0},
        options.precision, purposeOf(plan));
}

DryRun countStepsOf(const FlatCircuit& circuit) {
    using StepKind = FlatStep::Kind;
    DryRun counted;
    for (const FlatStep& step : circuit.steps) {
        counted.numGates += step.kind == StepKind::gate ? 1 : 0;
        counted.numCollapses += step.kind == StepKind::measure || step.kind == StepKind::reset ? 1 : 0;
        if (step.kind != StepKind::channel && step.kind != StepKind::chance) continue;
        counted.numChannels++;
        counted.expectedErrors += step.kind == StepKind::channel ? static_cast<double>(step.channel->expectedErrors)
                                                                 : std::min(step.probability, 1 - step.probability);
    }
    return counted;
}

void addValue(Fingerprint& print, const Value& value) {
    print.add(value.kind, value.integer, value.number.real(), value.number.imag());
    for (const Value& element : value.elements) addValue(print, element);
}

}  // namespace

Plan makePlan(const Program& program, const DryRun& dryRun, const RunOptions& options) {
    Plan plan;
    placeQubits(plan, dryRun, options);
    plan.isDensityMatrix = prefersDensityMatrix(program, dryRun, plan.numQubits, options);
    checkMethodServes(program, plan, options);
    if (plan.isDensityMatrix) plan.numScratchCopies = numScratchCopiesFor(program);
    checkIndexAllows(program, plan, options);
    estimateCosts(plan, dryRun, options);
    return plan;
}

Plan makePlan(const FlatCircuit& circuit, const RunOptions& options) {
    Plan plan;
    for (int qubit = 0; qubit < circuit.numQubits; qubit++) plan.places.push_back(qubit);
    plan.numQubits = std::max(circuit.numQubits, 1);
    estimateCosts(plan, countStepsOf(circuit), options);
    return plan;
}

RunSize sizeOfRun(const Program& program, const DryRun& dryRun, const RunOptions& options) {
    Plan plan;
    placeQubits(plan, dryRun, options);
    const bool isDensityMatrix = prefersDensityMatrix(program, dryRun, plan.numQubits, options);
    return {plan.numQubits,
            fixedSecondsOf(dryRun, std::min(plan.numQubits, maxIndexBits), isDensityMatrix, options.numShots)};
}

RunSize sizeOfRun(const FlatCircuit& circuit, const RunOptions& options) {
    return {circuit.numQubits, fixedSecondsOf(countStepsOf(circuit), circuit.numQubits, false, options.numShots)};
}

void checkIndexAllows(const Program& program, const Plan& plan, const RunOptions& options) {
    const int numThatFit = maxVectorQubits / (plan.isDensityMatrix ? 2 : 1);
    if (plan.numQubits > numThatFit)
        refuseSize(program, plan, options, numThatFit, "no machine can hold that; an index allows");
}

void checkNeedsNoDensityMatrix(const Program& program, std::string_view remedy) {
    const auto found = findDensityPreparation(program);
    if (found == program.preparations.end()) return;
    program.sources.fail(locationOf(program, Opcode::preparation, found - program.preparations.begin()),
                         fmt::format("a state vector cannot be prepared from a density matrix; {}", remedy),
                         Fault::method);
}

std::vector<PauliTerm> placedObservable(const Plan& plan, const RunOptions& options) {
    return options.observable ? placedTerms(*options.observable, plan.places) : std::vector<PauliTerm>();
}

bool repaysStartingGpu(const Plan& plan) {
    return std::min(plan.gpuSeconds, plan.waveSeconds) + gpu::costs.startSeconds < plan.cpuSeconds;
}

RegisterSpec deploy(const BoundProgram& bound, const Plan& plan, const RunOptions& options) {
    if (options.isCollective) checkSameOnAllRanks(bound, options);
    if (options.modelledRankBits) return modelFor(plan, options, *options.modelledRankBits);
    const bool isGpuFaster = plan.gpuSeconds < plan.cpuSeconds;
    const RegisterSpec own = place(bound.program, plan, options, isGpuFaster);
    if (ranks::count() == 1 || !isShared(own, options)) return own;
    if (!options.isCollective) checkSameOnAllRanks(bound, options);
    // Nodes with different numbers of cores could choose differently.
    return place(bound.program, plan, options, ranks::any(isGpuFaster));
}

bool isShared(const RegisterSpec& spec, const RunOptions& options) {
    return options.isCollective || (spec.numRankBits > 0 && !options.modelledRankBits);
}

Fingerprint fingerprintOf(const BoundProgram& bound, const RunOptions& options) {
    Fingerprint print;
    print.add(fingerprintOf(bound.program));
    for (const std::optional<Value>& input : bound.inputs) addValue(print, input.value_or(Value{}));
    options.addTo(print);
    return print;
}

void checkSameOnAllRanks(const BoundProgram& bound, const RunOptions& options) {
    if (ranks::count() == 1) return;
    ranks::noteSharedWork(fingerprintOf(bound, options));
    ranks::barrier();
}

}  // namespace quest::circuit
