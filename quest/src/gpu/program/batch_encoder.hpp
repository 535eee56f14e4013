/** @file
 * Turns the circuit of a batch into a BatchProgram. This is host code, which needs no GPU.
 */
#pragma once

#include <optional>
#include <vector>

#include "gpu/program/batch_program.hpp"

namespace quest::gpu {

struct EncodedBatch {
    BatchShape shape;
    std::vector<Butterfly> butterflies;
    std::vector<ButterflyFactor> factors;
    std::vector<AddressTermGroup> termGroups;
    std::vector<AddressTerm> terms;
    std::vector<FormulaNode> nodes;
    std::vector<int> levelStarts;

    /// `locate` is called on each of the vectors, always in the same order, and says where the program will find it.
    template <typename Locate>
    BatchProgram program(Locate locate) const {
        return {shape,         locate(butterflies), locate(factors),    locate(termGroups),
                locate(terms), locate(nodes),       locate(levelStarts)};
    }
};

/// Returns nothing if a member does not fit in a block's shared memory.
std::optional<EncodedBatch> encodeBatch(const BatchCircuit& circuit, bool wantsGradients, std::size_t maxSharedBytes);

}  // namespace quest::gpu
