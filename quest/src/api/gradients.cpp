/** @file
 * A circuit's variables. Its energies and gradients are in batches.cpp.
 */
#include "quest/include/gradients.h"

#include "api/support/boundary.hpp"
#include "api/support/circuit_objects.hpp"

using namespace quest;
using namespace quest::circuit;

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
