#include "core/kernels/pauli_terms.hpp"

#include <algorithm>

namespace quest::kernels {

std::vector<SignedTerm> signedTerms(const std::vector<PauliTerm>& terms) {
    std::vector<SignedTerm> result;
    result.reserve(terms.size());
    for (const auto& [string, weight] : terms)
        result.push_back({toAmplitude<Real>(weight * string.phase()), string.x, string.z});
    std::sort(result.begin(), result.end(),
              [](const SignedTerm& a, const SignedTerm& b) { return std::tie(a.x, a.z) < std::tie(b.x, b.z); });
    return result;
}

Index countFlips(const std::vector<SignedTerm>& terms, Mask bits) {
    std::vector<Mask> flips;
    flips.reserve(terms.size());
    for (const SignedTerm& term : terms) flips.push_back(term.x & bits);
    std::ranges::sort(flips);
    return std::unique(flips.begin(), flips.end()) - flips.begin();
}

}  // namespace quest::kernels
