#include "core/backend/kernels/pauli_terms.hpp"

#include <algorithm>

namespace quest::kernels {

SignedTerm signedTerm(const PauliTerm& term) {
    return {toAmplitude<Real>(term.weight * term.string.phase()), term.string.x, term.string.z};
}

std::vector<SignedTerm> signedTerms(const std::vector<PauliTerm>& terms) {
    std::vector<SignedTerm> result;
    result.reserve(terms.size());
    for (const PauliTerm& term : terms) result.push_back(signedTerm(term));
    std::sort(result.begin(), result.end(),
              [](const SignedTerm& a, const SignedTerm& b) { return std::tie(a.x, a.z) < std::tie(b.x, b.z); });
    return result;
}

Index countFlips(const std::vector<SignedTerm>& terms) {
    Index count = 0;
    for (std::size_t k = 0; k < terms.size(); k++) count += k == 0 || terms[k].x != terms[k - 1].x ? 1 : 0;
    return count;
}

}  // namespace quest::kernels
