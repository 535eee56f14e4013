#include "core/operations/narrowing.hpp"

#include "core/operations/matrix.hpp"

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
