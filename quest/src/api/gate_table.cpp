/** @file
 * What a front end needs to know before it writes a circuit: the built-in gates, and the limits.
 */
#include "core/operations/gate_table.hpp"

#include "api/support/boundary.hpp"
#include "circuit/program.hpp"
#include "core/base/checks.hpp"
#include "core/operations/channels.hpp"
#include "quest/include/circuit.h"
#include "simulate/options.hpp"

using namespace quest;

namespace {

/// The table has one `U` for each version of OpenQASM. They take the same operands, so version 3's is left out.
int numGateNames() { return static_cast<int>(builtinGates().size()) - 1; }

}  // namespace

int getQuESTNumGates() { return numGateNames(); }

QuESTGateInfo getQuESTGateInfo(int index) {
    return api::call(__func__, [&] {
        checkAlways(index >= 0 && index < numGateNames(), "The gate's index must be from 0 to {}, but is {}.",
                    numGateNames() - 1, index);
        const BuiltinGate& gate = builtinGates()[index < findVersion3U() ? index : index + 1];
        // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the names are literals, so they end in a null.
        return QuESTGateInfo{gate.name.data(), gate.numParameters, gate.numControls, gate.numTargets};
    });
}

CircuitLimits getCircuitLimits() {
    return {circuit::RunOptions::maxShots, circuit::Limits().qubits, maxOperationTargets, channels::maxTargets, {}};
}
