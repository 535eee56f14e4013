#include "core/operations/sparse_paulis.hpp"

#include <algorithm>

#include "core/operations/paulis.hpp"

namespace quest {

Index SparseSum::numQubits() const { return qubits.empty() ? 0 : Index{std::ranges::max(qubits)} + 1; }

void SparseSum::append(NativeComplex weight, std::span<std::pair<int, int>> factors) {
    std::ranges::sort(factors);
    for (const auto& [qubit, code] : factors) {
        if (code == 0) continue;
        qubits.push_back(qubit);
        paulis.push_back("IXYZ"[code]);
    }
    weights.push_back(weight);
    starts.push_back(std::ssize(qubits));
}

void SparseSum::addTo(Fingerprint& print) const {
    print.add(paulis);
    for (const NativeComplex weight : weights) print.add(Complex(weight));
    for (const long long start : starts) print.add(start);
    for (const int qubit : qubits) print.add(qubit);
}

SparseSum toSparseSum(std::span<const PauliTerm> terms) {
    SparseSum sum;
    std::vector<std::pair<int, int>> factors;
    for (const auto& [string, weight] : terms) {
        factors.clear();
        for (const int qubit : BitsOf(string.x | string.z)) factors.emplace_back(qubit, paulis::codeAt(string, qubit));
        sum.append(NativeComplex(weight), factors);
    }
    return sum;
}

std::vector<PauliTerm> placedTerms(const SparseSum& sum, std::span<const int> places) {
    std::vector<PauliTerm> terms;
    terms.reserve(sum.weights.size());
    for (Index term = 0; term < sum.size(); term++) {
        PauliMasks string;
        bool vanishes = false;
        for (long long k = sum.starts[term]; k < sum.starts[term + 1]; k++) {
            if (const int place = places[sum.qubits[k]]; place >= 0)
                paulis::place(string, place, paulis::codeOf(sum.paulis[k]));
            else
                vanishes = vanishes || sum.paulis[k] != 'Z';
        }
        if (!vanishes) terms.push_back({string, Complex(sum.weights[term])});
    }
    if (terms.empty()) terms.push_back({{}, 0});
    return terms;
}

}  // namespace quest
