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

Index countSweeps(const std::vector<SignedTerm>& sorted) {
    // Terms that differ only in these bits read near each other, and so from the cache.
    constexpr int numCachedBits = 19;
    Index count = 0;
    for (std::size_t k = 0; k < sorted.size(); k++)
        if (k == 0 || (sorted[k].x ^ sorted[k - 1].x) >> numCachedBits != 0) count++;
    return count;
}

}  // namespace quest::kernels
