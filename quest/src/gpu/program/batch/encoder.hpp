/** @file
 * Turns the circuit of a batch into a Program. This is host code, which needs no GPU.
 */
#pragma once

#include <optional>
#include <vector>

#include "core/backend/backends.hpp"
#include "gpu/program/batch/program.hpp"

namespace quest::gpu::batch {

/// A larger state is no faster in a batch, and a batch that fills the GPU would not fit in its memory.
inline constexpr int maxMemberBits = 24;

struct Encoded {
    Shape shape;
    std::vector<Pass> passes;
    std::vector<Tiling> tilings;
    std::vector<Stage> stages;
    std::vector<Butterfly> butterflies;
    std::vector<Control> controls;
    std::vector<int> factorStarts;
    std::vector<Factor> factors;
    std::vector<PairMatrix> matrices;
    std::vector<AffineMap> maps;
    std::vector<Observation> observations;
    std::vector<TermGroup> termGroups;
    std::vector<Term> terms;
    std::vector<FormulaNode> nodes;
    std::vector<int> levelStarts;
    std::vector<DecisionStep> decisions;
    std::vector<ReadString> strings;
    std::vector<double> numbers;

    /// `locate` is called on each of the vectors, always in the same order, and says where the program will find it.
    template <typename Locate>
    Program program(Locate locate) const {
        return {shape,
                locate(passes),
                locate(tilings),
                locate(stages),
                locate(butterflies),
                locate(controls),
                locate(factorStarts),
                locate(factors),
                locate(matrices),
                locate(maps),
                locate(observations),
                locate(termGroups),
                locate(terms),
                locate(nodes),
                locate(levelStarts),
                locate(decisions),
                locate(strings),
                locate(numbers)};
    }
};

// Each returns nothing if the circuit is too large. The setting for a tile's qubits applies.

std::optional<Encoded> encode(const BatchCircuit& circuit, const BatchSpec& spec, const DeviceInfo& device);

/// If the circuit has an observable, a member has two energies: that one's, and then the identity's.
std::optional<Encoded> encode(const ShotCircuit& circuit, const DeviceInfo& device);

/// The last step of encoding a BatchCircuit.
void encodeFormulas(const BatchCircuit& circuit, Encoded& encoded);

}  // namespace quest::gpu::batch
