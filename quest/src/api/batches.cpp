/** @file
 * The calls that run a circuit for many sets of values, and the checks of their arguments.
 */
#include "quest/include/batches.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "api/support/boundary.hpp"
#include "api/support/builder_objects.hpp"
#include "api/support/circuit_objects.hpp"
#include "api/support/launcher.hpp"
#include "core/backend/backends.hpp"
#include "core/backend/batch.hpp"
#include "core/backend/thread_limit.hpp"
#include "core/state/environment.hpp"
#include "simulate/batches/rounds.hpp"
#include "simulate/cones/cone_query.hpp"

namespace {

using namespace quest;
using namespace quest::circuit;

/// Of one array. It is more than any memory holds, and far from overflowing a count of bytes.
constexpr qindex maxNumbers = qindex{1} << 40;

void requireGpu() {
    const environment::State& offered = environment::current();
    checkAlways(offered.isGpuAccelerated, "Arrays on a GPU need one, but the environment uses none: {}",
                offered.whyNoGpu);
}

void checkNumDoubles(qindex numDoubles) {
    checkAlways(numDoubles >= 0 && numDoubles <= maxNumbers, "The number of doubles must be from 0 to {}, but is {}.",
                maxNumbers, numDoubles);
}

Observables observablesOf(const CircuitBatch& request, const RunOptions& options, const Program& program) {
    const bool areNeeded = request.expectations != nullptr || request.expectationErrors != nullptr ||
                           request.gradients != nullptr || request.jacobians != nullptr;
    if (!areNeeded) return {};
    Observables observables;
    if (request.observables == nullptr) {
        checkAlways(options.observable != nullptr,
                    "The options have no observable. Give them one with setCircuitObservable().");
        observables.push_back(options.observable);
    } else {
        checkAlways(request.numObservables >= 1, "The number of observables must be at least 1, but is {}.",
                    request.numObservables);
        for (const SparsePauliSum sum : std::span(request.observables, request.numObservables))
            observables.push_back(checkedObservable(sparseSumOf(sum)));
    }
    for (std::size_t k = 0; k < observables.size(); k++)
        if (const Index numQubits = observables[k]->numQubits(); numQubits > program.numQubits)
            throw CircuitError(Fault::operand,
                               fmt::format("{} acts on qubit {}, but the circuit has {} qubits, numbered from 0.",
                                           observables.size() == 1 ? "The observable" : fmt::format("Observable {}", k),
                                           numQubits - 1, program.numQubits));
    return observables;
}

std::vector<int> qubitsOf(const CircuitBatch& request, const Program& program) {
    if (request.probabilities == nullptr) return {};
    std::vector<int> qubits(program.numQubits);
    std::iota(qubits.begin(), qubits.end(), 0);
    if (request.qubits == nullptr) return qubits;
    checkAlways(request.numQubits >= 1 && request.numQubits <= program.numQubits,
                "The number of qubits for the probabilities must be from 1 to {}, but is {}.", program.numQubits,
                request.numQubits);
    qubits.assign(request.qubits, request.qubits + request.numQubits);
    for (const int qubit : qubits) {
        checkAlways(qubit >= 0 && qubit < program.numQubits,
                    "There is no qubit {}: the circuit has {}, numbered from 0.", qubit, program.numQubits);
        checkAlways(std::ranges::count(qubits, qubit) == 1, "Qubit {} is listed twice. Make the qubits distinct.",
                    qubit);
    }
    return qubits;
}

void checkSizes(const Batch& batch) {
    const auto numObservables = static_cast<double>(batch.observables.size());
    const bool hasVectors = batch.initialStates != nullptr || batch.states != nullptr;
    const double longestRow = std::max({
        static_cast<double>(batch.variables.size() + 1) * (batch.jacobians != nullptr ? numObservables : 1),
        numObservables,
        std::exp2(static_cast<double>(batch.qubits.size())),
        hasVectors ? std::exp2(batch.program.numQubits + 1) : 0,
        batch.densityMatrices != nullptr ? std::exp2((2 * batch.program.numQubits) + 1) : 0,
    });
    const auto maxSets = static_cast<qindex>(static_cast<double>(maxNumbers) / longestRow);
    if (maxSets == 0)
        throw CircuitError(Fault::memory, fmt::format("One set's states or probabilities would be over {} numbers. Ask "
                                                      "for the probabilities of fewer qubits, or for counts.",
                                                      maxNumbers));
    checkAlways(batch.numSets >= 0 && batch.numSets <= maxSets, "The number of sets must be from 0 to {}, but is {}.",
                maxSets, batch.numSets);
    checkAlways(batch.values != nullptr || batch.numSets <= 1 || batch.variables.size() == 0 ||
                    batch.initialStates != nullptr || batch.seeds != nullptr,
                "The values are a null pointer, which stands for the circuit's own, but there are {} sets.",
                batch.numSets);
}

/// Either all the counts get handles, or none does.
void publish(std::vector<Counts>& counts, ShotCounts* destination) {
    std::vector<ShotCounts> published;
    published.reserve(counts.size());
    try {
        for (Counts& each : counts) {
            const qindex numOutcomes = each.size();
            published.push_back({liveCounts().create(std::move(each)), numOutcomes});
        }
    } catch (...) {
        for (const ShotCounts each : published) liveCounts().destroy(each.handle);
        throw;
    }
    std::ranges::copy(published, destination);
}

CircuitResult runChecked(BoundCircuit& bound, CircuitOptions options, const CircuitBatch& request) {
    environment::requireLive();
    RunOptions chosen = *liveOptions().find(options.handle);
    const ThreadLimit limit(chosen.maxThreads);
    if (request.isOnGpu) requireGpu();
    if (chosen.distribution == 1) launcher::checkNotStranded();
    checkAlways(request.weights == nullptr || request.gradients != nullptr,
                "There are weights, but the list for the gradients that they weigh is a null pointer.");
    const InputValues inputs = request.values == nullptr ? bound.inputsFor(chosen) : bound.inputs();
    Batch batch{.program = bound.program(),
                .variables = bound.variables(),
                .inputs = inputs,
                .numSets = request.numSets,
                .isOnDevice = request.isOnGpu,
                .mayWriteEarly = request.mayWriteEarly,
                .observables = observablesOf(request, chosen, bound.program()),
                .qubits = qubitsOf(request, bound.program()),
                .values = request.values,
                .initialStates = request.initialStates,
                .weights = request.weights,
                .seeds = request.seeds,
                .energies = request.expectations,
                .errors = request.expectationErrors,
                .gradients = request.gradients,
                .jacobians = request.jacobians,
                .probabilities = request.probabilities,
                .states = request.states,
                .densityMatrices = request.densityMatrices};
    checkSizes(batch);
    std::vector<Counts> counts(request.counts != nullptr ? request.numSets : 0);
    if (!counts.empty()) batch.counts = counts.data();

    const Index numShots = chosen.numShots;
    const PlanCache::Use use(bound.plans());
    const RunResult found = chosen.checkpoint ? runBatchResumably(batch, chosen, runQueryOnCones)
                                              : runBatch(batch, chosen, runQueryOnCones);
    if (!found.wasCancelled) publish(counts, request.counts);
    return describeRun(found, !counts.empty() || found.counts.size() > 0 ? numShots : 0);
}

}  // namespace

CircuitResult runCircuitBatch(Circuit circuit, CircuitOptions options, const CircuitBatch* batch) {
    return api::call(__func__, [&] {
        checkAlways(batch != nullptr, "The batch is a null pointer.");
        return runChecked(*liveCircuits().find(circuit.handle), options, *batch);
    });
}

CircuitResult calcCircuitEnergies(Circuit circuit, CircuitOptions options, const double* values, qindex numSets,
                                  double* energies) {
    return api::call(__func__, [&] {
        const auto bound = liveCircuits().find(circuit.handle);
        checkAlways(energies != nullptr || numSets == 0, "The list for the energies is a null pointer.");
        CircuitBatch request{};
        request.numSets = numSets;
        request.values = values;
        request.expectations = energies;
        return runChecked(*bound, options, request);
    });
}

CircuitResult calcCircuitGradients(Circuit circuit, CircuitOptions options, const double* values, qindex numSets,
                                   double* energies, double* gradients) {
    return api::call(__func__, [&] {
        const auto bound = liveCircuits().find(circuit.handle);
        checkAlways(gradients != nullptr || numSets == 0 || bound->variables().size() == 0,
                    "The list for the gradients is a null pointer.");
        double unused = 0;  // An empty list still needs an address, to show that it is wanted.
        CircuitBatch request{};
        request.numSets = numSets;
        request.values = values;
        request.expectations = energies;
        request.gradients = gradients != nullptr ? gradients : &unused;
        return runChecked(*bound, options, request);
    });
}

int getQuESTGpuOrdinal() {
    return api::call(__func__, [] { return environment::current().isGpuAccelerated ? gpu::ordinal() : -1; });
}

double* createQuESTGpuArray(qindex numDoubles) {
    return api::call(__func__, [&] {
        checkNumDoubles(numDoubles);
        requireGpu();
        return static_cast<double*>(gpu::allocate(std::max<qindex>(numDoubles, 1) * sizeof(double)));
    });
}

void copyQuESTGpuArray(double* destination, const double* source, qindex numDoubles) {
    api::call(__func__, [&] {
        checkNumDoubles(numDoubles);
        requireGpu();
        if (numDoubles == 0) return;
        checkAlways(destination != nullptr && source != nullptr, "The arrays must not be null pointers.");
        gpu::copyArray(destination, source, numDoubles);
    });
}

void destroyQuESTGpuArray(double* array) {
    api::call(__func__, [&] {
        if (array == nullptr) return;
        requireGpu();
        gpu::release(array);
    });
}
