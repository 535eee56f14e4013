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

}  // namespace quest::kernels
