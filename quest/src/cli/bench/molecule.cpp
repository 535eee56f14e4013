#include "cli/bench/molecule.hpp"

#include <algorithm>
#include <numeric>
#include <random>
#include <string_view>

namespace quest::cli {

namespace {

/// A fermionic excitation under Jordan-Wigner: a letter on each site, and Z between the two sites of each pair.
PauliStr excitation(int numQubits, const std::vector<int>& sites, std::string_view letters) {
    std::string paulis(numQubits, 'I');
    for (std::size_t k = 0; k < sites.size(); k++) {
        if (k % 2 == 1) std::fill(paulis.begin() + sites[k - 1] + 1, paulis.begin() + sites[k], 'Z');
        paulis[sites[k]] = letters[k];
    }
    return getPauliStr(std::string(paulis.rbegin(), paulis.rend()));
}

}  // namespace

PauliStrSum molecularSum(int numQubits, std::size_t numTerms) {
    std::vector<int> qubits(numQubits);
    std::iota(qubits.begin(), qubits.end(), 0);
    std::mt19937_64 engine(1);
    std::vector<PauliStr> strings;
    for (const int q : qubits) {
        strings.push_back(getPauliStr("Z", {q}));
        for (int p = 0; p < q; p++) strings.push_back(getPauliStr("ZZ", {p, q}));
    }
    const auto excite = [&](std::initializer_list<std::string_view> spellings) {
        std::vector<int> sites;
        std::sample(qubits.begin(), qubits.end(), std::back_inserter(sites), spellings.begin()->size(), engine);
        for (const std::string_view letters : spellings) strings.push_back(excitation(numQubits, sites, letters));
    };
    for (int k = 0; k < numQubits; k++) excite({"XX", "YY"});
    while (strings.size() < numTerms) excite({"XXYY", "XYYX", "YXXY", "YYXX"});
    strings.resize(numTerms);

    std::uniform_real_distribution<qreal> weight(-1, 1);
    std::vector<qcomp> weights(numTerms);
    for (qcomp& value : weights) value = weight(engine);
    return createPauliStrSum(strings, weights);
}

}  // namespace quest::cli
