#include "simulate/cliffords/clifford_steps.hpp"

#include "api/support/boundary.hpp"
#include "api/support/circuit_objects.hpp"
#include "core/state/environment.hpp"
#include "quest/include/cliffords.h"
#include "simulate/run.hpp"

using namespace quest;
using namespace quest::circuit;

const char* getCircuitCliffordSteps(Circuit circuit, CircuitOptions options) {
    return api::call(__func__, [&] {
        thread_local std::string text;
        environment::requireLive();
        const auto bound = liveCircuits().find(circuit.handle);
        const RunOptions chosen = *liveOptions().find(options.handle);
        if (chosen.observable && chosen.observable->numQubits() > bound->program().numQubits)
            throw CircuitError(
                Fault::operand,
                fmt::format("The observable acts on qubit {}, but the circuit has {} qubits, numbered from 0.",
                            chosen.observable->numQubits() - 1, bound->program().numQubits));
        bound->dryRunFor(chosen);
        const InputValues inputs = bound->inputsFor(chosen);
        text = describeCliffordSteps(bindProgram(bound->program(), inputs, chosen), chosen);
        return text.c_str();
    });
}
