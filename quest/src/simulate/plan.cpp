#include "simulate/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/backend/backends.hpp"
#include "core/backend/costs.hpp"
#include "core/backend/ranks.hpp"
#include "core/base/checks.hpp"
#include "core/operations/gates.hpp"
#include "core/runtime/settings.hpp"
#include "core/state/capacity.hpp"
#include "core/state/environment.hpp"

namespace quest::circuit {

namespace {

/// The costs for choosing between a density matrix and trajectories. That choice changes what a seed draws, so it must
/// not depend on the device, nor change when a device's costs are measured again.
constexpr TimeCosts fixedCosts{.perUpdate = 4e-10, .perMemoryPass = 3e-9, .perOperation = 5e-7, .perWait = 1e-6};

/// The amplitudes of more qubits cannot be indexed.
constexpr int maxVectorQubits = 58;

struct Workload {
    double numAmps;
    double numOperations;
    double numMemoryPasses;

    [[nodiscard]] double seconds(const TimeCosts& costs, double speedUp = 1) const {
        return (numAmps * ((numOperations * costs.perUpdate) + (numMemoryPasses * costs.perMemoryPass)) / speedUp) +
               (numOperations * costs.perOperation) + (numMemoryPasses * costs.perWait);
    }
};

Workload workloadOf(const DryRun& dryRun, int numQubits, bool isDensityMatrix, Index numShots) {
    constexpr double passesToSetAndSample = 3;
    const auto shots = static_cast<double>(numShots);
    const auto gates = static_cast<double>(dryRun.numGates);
    const auto collapses = static_cast<double>(dryRun.numCollapses);
    const auto channels = static_cast<double>(dryRun.numChannels);
    // Most shots in which an error occurs have a history of their own, unless few different errors are possible.
    const double disturbed = std::min(shots * -std::expm1(-dryRun.expectedErrors), std::pow(4, channels));
    const double histories = std::min(shots, std::exp2(collapses) * (isDensityMatrix ? 1 : 1 + disturbed));
    const double share = (histories + 1) / 2;  // On average, a history shares its first half.
    return {std::exp2(isDensityMatrix ? 2 * numQubits : numQubits),
            share * (isDensityMatrix ? (2 * gates) + (2 * channels) : gates + dryRun.expectedErrors),
            (share * collapses) + (histories * passesToSetAndSample)};
}

double cpuSecondsOf(const Workload& workload) {
    constexpr double ampsPerThread = 1 << 14;
    return workload.seconds(cpu::costs.seconds,
                            std::clamp<double>(workload.numAmps / ampsPerThread, 1, cpu::numThreads()));
}

[[noreturn]] void refuseSize(const Program& program, const Plan& plan, int numThatFit, std::string_view where) {
    const auto excess = std::ranges::find(plan.places, std::max(numThatFit, 0)) - plan.places.begin();
    const char* const subject = plan.isDensityMatrix ? "a density matrix" : "a state";
    const std::string cause =
        fmt::format("this circuit needs {} of {} qubits, but {} at most {}",
                    plan.isDoubled ? "for its gradient a pair of states" : subject, plan.numQubits, where, numThatFit);
    if (program.declarations.empty()) throw InputError(cause);
    const auto after = std::ranges::upper_bound(program.declarations, excess, {}, &QubitDeclaration::first);
    program.sources.fail(std::prev(after)->location, cause);
}

void placeQubits(Plan& plan, const DryRun& dryRun, const RunOptions& options) {
    const int numDeclared = static_cast<int>(dryRun.isDisturbed.size());
    Mask observed = 0;
    if (options.observable)
        for (const PauliTerm& term : *options.observable) observed |= term.string.x | term.string.z;
    if (observed != 0 && highestBit(observed) >= numDeclared)
        throw InputError(fmt::format("The observable acts on qubit {}, but the circuit has {} qubits, numbered from 0.",
                                     highestBit(observed), numDeclared));
    for (int qubit = 0; qubit < numDeclared; qubit++) {
        const bool isNeeded = dryRun.isDisturbed[qubit] || !options.statePath.empty() ||
                              (qubit < maxIndexBits && hasBit(observed, qubit));
        plan.places.push_back(isNeeded ? plan.numQubits++ : -1);
    }
    plan.numQubits = std::max(plan.numQubits, 1);
}

bool prefersDensityMatrix(const DryRun& dryRun, int numQubits, const RunOptions& options) {
    if (options.method != Method::automatic) return options.method == Method::densityMatrix;
    if (options.noise == nullptr || options.noise->gateRules.empty()) return false;
    if (!options.statePath.empty()) return true;
    const RegisterSpec density{.numQubits = numQubits, .isDensityMatrix = true, .precision = options.precision};
    return workloadOf(dryRun, numQubits, true, options.numShots).seconds(fixedCosts) <=
               workloadOf(dryRun, numQubits, false, options.numShots).seconds(fixedCosts) &&
           numQubits <= maxQubitsOnAllRanks(density);
}

RegisterSpec modelFor(const Plan& plan, const RunOptions& options, int numRankBits) {
    checkAlways(plan.numQubits >= numRankBits,
                "The circuit's {} qubits cannot be split among {} ranks. Plan for at most {}.", plan.numQubits,
                powerOfTwo(numRankBits), powerOfTwo(plan.numQubits));
    RegisterSpec spec{plan.numQubits, plan.isDensityMatrix, options.precision, options.device.value_or(Device::cpu),
                      false,          numRankBits};
    spec.isMultithreaded =
        environment::current().isMultithreaded && spec.numLocalBits() >= settings::get(Setting::minQubitsForThreads);
    return spec;
}

RegisterSpec place(const Program& program, const Plan& plan, const RunOptions& options, bool isGpuFaster) {
    const bool maySplit = options.distribution != 0 && ranks::count() > 1 && plan.numQubits >= ranks::numBits();
    const auto numThatFit = [&](Device device) {
        return maxQubitsOnAllRanks({plan.numQubits, plan.isDensityMatrix, options.precision, device, false,
                                    maySplit ? ranks::numBits() : 0}) -
               (plan.isDoubled ? 1 : 0);
    };
    const bool hasGpu = environment::current().isGpuAccelerated && options.precision != Precision::extended;
    Device device = options.device.value_or(Device::cpu);
    if (!options.device && hasGpu) {
        const int onGpu = std::min(numThatFit(Device::gpu), plan.numQubits);
        const int onCpu = std::min(numThatFit(Device::cpu), plan.numQubits);
        if (onGpu == onCpu ? isGpuFaster : onGpu > onCpu) device = Device::gpu;
    }
    if ((device == Device::cpu || hasGpu) && plan.numQubits > numThatFit(device))
        refuseSize(program, plan, numThatFit(device), device == Device::gpu ? "the GPU holds" : "memory holds");
    return environment::deploy(
        plan.numQubits, plan.isDensityMatrix,
        {.distribution = maySplit ? options.distribution : 0, .gpu = device == Device::gpu ? 1 : 0}, options.precision);
}

void addValue(Fingerprint& print, const Value& value) {
    print.add(value.kind, value.integer, value.number.real(), value.number.imag());
    for (const Value& element : value.elements) addValue(print, element);
}

}  // namespace

Plan makePlan(const Program& program, const DryRun& dryRun, const RunOptions& options) {
    Plan plan;
    placeQubits(plan, dryRun, options);
    plan.isDensityMatrix = prefersDensityMatrix(dryRun, plan.numQubits, options);
    const int numThatFit = maxVectorQubits / (plan.isDensityMatrix ? 2 : 1);
    if (plan.numQubits > numThatFit) refuseSize(program, plan, numThatFit, "no machine can hold that; an index allows");
    const Workload workload = workloadOf(dryRun, plan.numQubits, plan.isDensityMatrix, options.numShots);
    plan.cpuSeconds = cpuSecondsOf(workload);
    plan.gpuSeconds = workload.seconds(gpu::costs.seconds);
    return plan;
}

std::vector<PauliTerm> placedObservable(const Plan& plan, const RunOptions& options) {
    std::vector<PauliTerm> terms = options.observable.value_or(std::vector<PauliTerm>());
    const auto places = std::span(plan.places).first(std::min<std::size_t>(plan.places.size(), maxIndexBits));
    for (PauliTerm& term : terms) term.string = placed(gates::pauliString(term.string), places).string;
    return terms;
}

bool repaysStartingGpu(const Plan& plan) { return plan.gpuSeconds + gpu::costs.startSeconds < plan.cpuSeconds; }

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

void checkSameOnAllRanks(const BoundProgram& bound, const RunOptions& options) {
    if (ranks::count() == 1) return;
    Fingerprint print;
    print.add(bound.program.sources.fingerprint());
    for (const std::optional<Value>& input : bound.inputs) addValue(print, input.value_or(Value{}));
    options.addTo(print);
    ranks::noteSharedWork(print);
    ranks::barrier();
}

}  // namespace quest::circuit
