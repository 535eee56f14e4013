/** @file
 * Sparse Pauli sums: making them, reading them and their handles.
 */
#include "quest/include/observables.h"

#include <algorithm>
#include <cmath>

#include "api/support/boundary.hpp"
#include "api/support/builder_objects.hpp"
#include "core/operations/paulis.hpp"
#include "io/pauli_text.hpp"

namespace {

using namespace quest;

api::HandleTable<SparseSum>& liveSums() {
    return api::HandleTable<SparseSum>::instance(
        "The SparsePauliSum does not exist. It was destroyed, or was not made by a create function.");
}

/// Reads one term's qubits and codes.
void readFactors(const SparsePauliTerms& terms, qindex term, std::vector<std::pair<int, int>>& factors) {
    factors.clear();
    for (qindex k = terms.starts[term]; k < terms.starts[term + 1]; k++) {
        const std::size_t code = std::string_view("IXYZixyz").find(terms.paulis[k]);
        checkAlways(code != std::string_view::npos,
                    "Term {} has a Pauli with the character code {}, but each must be one of the letters IXYZ.", term,
                    int{terms.paulis[k]});
        checkAlways(terms.qubits[k] >= 0, "Term {} acts on qubit {}, but qubits are numbered from 0.", term,
                    terms.qubits[k]);
        factors.emplace_back(terms.qubits[k], static_cast<int>(code % paulis::numCodes));
    }
    std::ranges::sort(factors);
    if (const auto repeat = std::ranges::adjacent_find(factors, {}, &std::pair<int, int>::first);
        repeat != factors.end())
        refuse("Term {} has qubit {} twice. Give each qubit one Pauli.", term, repeat->first);
}

void checkLayout(const SparsePauliTerms& terms) {
    checkAlways(terms.numTerms >= 0, "The number of terms must not be negative, but is {}.", terms.numTerms);
    if (terms.numTerms == 0) return;
    checkAlways(terms.coeffs != nullptr && terms.starts != nullptr,
                "The coefficients and the starts must not be null.");
    checkAlways(terms.starts[0] == 0, "The first start must be 0, but is {}.", terms.starts[0]);
    for (qindex term = 0; term < terms.numTerms; term++)
        checkAlways(terms.starts[term] <= terms.starts[term + 1],
                    "The starts must not decrease, but term {} starts at {} and ends at {}.", term, terms.starts[term],
                    terms.starts[term + 1]);
    checkAlways(terms.starts[terms.numTerms] == 0 || (terms.paulis != nullptr && terms.qubits != nullptr),
                "The Paulis and the qubits must not be null.");
}

SparseSum checkedSum(const SparsePauliTerms& terms) {
    checkLayout(terms);
    SparseSum sum;
    std::vector<std::pair<int, int>> factors;
    for (qindex term = 0; term < terms.numTerms; term++) {
        const qcomp weight = terms.coeffs[term];
        checkAlways(std::isfinite(weight.real()) && std::isfinite(weight.imag()),
                    "Coefficients must be finite, but term {} has {}{:+}i.", term, weight.real(), weight.imag());
        readFactors(terms, term, factors);
        sum.append(weight, factors);
    }
    return sum;
}

SparsePauliSum handleFor(SparseSum sum) { return {liveSums().create(std::move(sum))}; }

}  // namespace

std::shared_ptr<const SparseSum> quest::circuit::sparseSumOf(SparsePauliSum sum) { return liveSums().find(sum.handle); }

SparsePauliSum createSparsePauliSum(SparsePauliTerms terms) {
    return api::call(__func__, [&] { return handleFor(checkedSum(terms)); });
}

SparsePauliSum createSparsePauliSumFromText(const char* str) {
    return api::call(__func__, [&] {
        return handleFor(paulis::parseSparse(circuit::checkedText(str, "text"), paulis::Form::either, "<string>"));
    });
}

SparsePauliSum createSparsePauliSumFromTextFile(const char* fn) {
    return api::call(__func__, [&] {
        return handleFor(paulis::parseSparseFile(circuit::checkedText(fn, "file name"), paulis::Form::either));
    });
}

SparsePauliTerms getSparsePauliTerms(SparsePauliSum sum) {
    return api::call(__func__, [&] {
        const std::shared_ptr<const SparseSum> found = circuit::sparseSumOf(sum);
        return SparsePauliTerms{found->size(), found->weights.data(), found->starts.data(), found->paulis.c_str(),
                                found->qubits.data()};
    });
}

void destroySparsePauliSum(SparsePauliSum sum) {
    api::call(__func__, [&] { liveSums().destroy(sum.handle); });
}
