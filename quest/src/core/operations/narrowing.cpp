#include "core/operations/narrowing.hpp"

namespace quest {

Narrowing narrow(const PauliTerm& term) {
    const auto [x, z] = term.string;
    const Mask pivot = bit(lowestBit(x));
    const Mask others = x & ~pivot;
    const PauliMasks string{pivot, hasOddParity(others & z) ? z ^ pivot : z};
    Narrowing result{{}, {string, term.weight * term.string.phase() * std::conj(string.phase())}};
    for (const int qubit : BitsOf(others)) {
        result.flips.push_back(Operation::dense({qubit}, {0, 1, 1, 0}, Controls::allOnes(pivot)));
        result.flips.back().numGates = 0;
    }
    return result;
}

}  // namespace quest
