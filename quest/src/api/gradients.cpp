#include "quest/include/gradients.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "api/support/boundary.hpp"
#include "api/support/circuit_objects.hpp"
#include "core/backend/thread_limit.hpp"
#include "core/state/environment.hpp"
#include "simulate/batches/batched_evaluation.hpp"
#include "simulate/batches/bulk.hpp"

namespace {

using namespace quest;
using namespace quest::circuit;

/// Returns whether there are values, and a batch can take them all.
bool checkValues(const Variables& variables, const double* values, qindex numSets) {
    constexpr qindex maxNumbers = qindex{1} << 40;
    const qindex maxSets = maxNumbers / (variables.size() + 1);
    checkAlways(numSets >= 0 && numSets <= maxSets, "The number of sets must be from 0 to {}, but is {}.", maxSets,
                numSets);
    if (values == nullptr) {
        checkAlways(numSets <= 1 || variables.size() == 0,
                    "The values are a null pointer, which stands for the circuit's own, but there are {} sets.",
                    numSets);
        return false;
    }
    const double* const end = values + (numSets * variables.size());
    if (areAllBelow({values, end}, maxBatchedValue)) return true;
    if (const double* const bad = std::find_if_not(values, end, [](double x) { return std::isfinite(x); }); bad != end)
        refuse("Values must be finite, but '{}' is {} in set {}, numbered from 0.",
               variables.nameOf((bad - values) % variables.size()), *bad, (bad - values) / variables.size());
    return false;
}

struct Request {
    const double* values;
    qindex numSets;
    bool wantsGradients;
};

CircuitResult evaluateInto(BoundCircuit& bound, CircuitOptions options, const Request& request, double* energies,
                           double* gradients) {
    environment::requireLive();
    RunOptions chosen = *liveOptions().find(options.handle);
    checkAlways(chosen.observable != nullptr,
                "The options have no observable. Give them one with setCircuitObservable().");
    const ThreadLimit limit(chosen.maxThreads);
    const bool mayBatch = checkValues(bound.variables(), request.values, request.numSets);
    const InputValues inputs = request.values == nullptr ? bound.inputsFor(chosen) : bound.inputs();
    chosen.values.reset();
    const Batch batch{bound.program(), bound.variables(), inputs,
                      request.numSets, request.values,    request.wantsGradients};
    const Index numShots = chosen.numShots;
    const PlanCache::Use use(bound.plans());
    if (mayBatch)
        if (const auto together = evaluateTogether(batch, chosen, energies, gradients))
            return describeRun(*together, 0);
    const Evaluation found = evaluateBatch(batch, std::move(chosen));
    if (energies != nullptr) std::ranges::copy(found.energies, energies);
    if (gradients != nullptr) std::ranges::copy(found.gradients, gradients);
    return describeRun(found.description, found.description.counts.size() > 0 ? numShots : 0);
}

}  // namespace

qindex getCircuitNumVariables(Circuit circuit) {
    return api::call(__func__, [&] { return qindex{liveCircuits().find(circuit.handle)->variables().size()}; });
}

qindex getCircuitParamNumVariables(Circuit circuit, int index) {
    return api::call(__func__,
                     [&] { return qindex{numVariablesOf(liveCircuits().find(circuit.handle)->inputAt(index))}; });
}

const char* getCircuitVariableName(Circuit circuit, qindex index) {
    return api::call(__func__, [&] {
        thread_local std::string name;
        const auto bound = liveCircuits().find(circuit.handle);
        checkAlways(index >= 0 && index < bound->variables().size(),
                    "There is no variable {}: the circuit has {}, numbered from 0.", index, bound->variables().size());
        name = bound->variables().nameOf(index);
        return name.c_str();
    });
}

CircuitResult calcCircuitEnergies(Circuit circuit, CircuitOptions options, const double* values, qindex numSets,
                                  double* energies) {
    return api::call(__func__, [&] {
        const auto bound = liveCircuits().find(circuit.handle);
        checkAlways(energies != nullptr || numSets == 0, "The list for the energies is a null pointer.");
        return evaluateInto(*bound, options, {values, numSets, false}, energies, nullptr);
    });
}

CircuitResult calcCircuitGradients(Circuit circuit, CircuitOptions options, const double* values, qindex numSets,
                                   double* energies, double* gradients) {
    return api::call(__func__, [&] {
        const auto bound = liveCircuits().find(circuit.handle);
        checkAlways(gradients != nullptr || numSets == 0 || bound->variables().size() == 0,
                    "The list for the gradients is a null pointer.");
        return evaluateInto(*bound, options, {values, numSets, true}, energies, gradients);
    });
}
