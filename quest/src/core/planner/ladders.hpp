/** @file
 * Turns ladders of CX gates back into the Pauli rotations that a compiler lowered to them.
 *
 * A rotation about XZY is usually written as one-qubit Clifford gates that turn the string into ZZZ, CX gates that
 * gather its parity on one qubit, a rotation of that qubit, and the inverses of those gates. With the rotations left
 * out, the Clifford gates cancel in nested pairs. That still holds once a compiler has cancelled some of them between
 * neighbouring terms. So each rotation can move to before them, where its axis is the whole string.
 */
#pragma once

#include <vector>

#include "core/operations/operation.hpp"

namespace quest {

/// An equal list of operations, global phase included. It takes linear time.
///
/// Short ladders fit in a tile, where their gates cost less than the rotations would. So the list is left as it is
/// unless the folded strings have at least this weight on average.
std::vector<Operation> foldLadders(std::vector<Operation> operations, int minMeanWeight = 5);

}  // namespace quest
