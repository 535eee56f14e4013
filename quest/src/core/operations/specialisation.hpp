/** @file
 * Simplifies an operation for amplitudes that agree on some index bits: a rank's share, or a state with untouched
 * qubits.
 */
#pragma once

#include <optional>

#include "core/operations/operation.hpp"

namespace quest {

/// What the operation does to the amplitudes that `fixed` admits, if anything. It moves none of those bits, and the
/// result does not read them.
std::optional<Operation> specialised(Operation operation, Controls fixed);

}  // namespace quest
