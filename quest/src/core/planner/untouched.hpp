/** @file
 * Spares a circuit that starts from a basis state the cost of the qubits that it has not yet moved.
 *
 * Those qubits' index bits and values form a Controls, which admits every amplitude that is not zero.
 */
#pragma once

#include <vector>

#include "core/backend/store.hpp"

namespace quest {

/// Whether the savings should exceed the cost of isZeroOutside.
bool isWorthChecking(Controls untouched, const Store& store);

/// Reads the state once. Programs write through raw pointers unannounced, so what an initialisation left is not
/// trusted.
bool isZeroOutside(Controls untouched, Store& store);

/// Rewrites the operations so that none reads a bit that is still untouched. NOTs on such bits are applied at once, and
/// leave them untouched with new values.
std::vector<Operation> simplifyUntouched(std::vector<Operation> operations, Store& store, Controls& untouched);

/// Removes and returns as many operations as can run first while `numOutside` of the untouched bits stay so.
std::vector<Operation> takeLightCone(std::vector<Operation>& operations, Mask untouched, int numOutside,
                                     const Store& store);

}  // namespace quest
