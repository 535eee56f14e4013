#include "core/operations/paulis.hpp"

#include "core/operations/matrix.hpp"
#include "core/operations/walsh.hpp"

namespace quest::paulis {

void writeDiagonalBlock(std::span<const PauliTerm> terms, Index first, std::span<NativeComplex> block) {
    // The block is the Walsh-Hadamard transform of the weights, once each is signed by the bits above the block.
    const std::size_t size = block.size();
    std::vector<Complex> sums(size);
    for (const auto& [string, weight] : terms)
        sums[string.z % size] += hasOddParity(string.z & first) ? -weight : weight;
    walshTransform(sums);
    for (std::size_t k = 0; k < size; k++) block[k] = NativeComplex(sums[k]);
}

}  // namespace quest::paulis

namespace quest {

Narrowing narrow(const PauliTerm& term) {
    const auto [x, z] = term.string;
    const Mask pivot = bit(lowestBit(x));
    const Mask others = x & ~pivot;
    const PauliMasks string{pivot, hasOddParity(others & z) ? z ^ pivot : z};
    Narrowing result{{}, {string, term.weight * term.string.phase() * std::conj(string.phase())}};
    for (const int qubit : BitsOf(others)) {
        result.flips.push_back(flipOf(qubit, Controls::allOnes(pivot)));
        result.flips.back().numGates = 0;
    }
    return result;
}

}  // namespace quest
