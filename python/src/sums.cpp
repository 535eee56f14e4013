// Pauli sums: the sparse ones that circuits take, and QuEST's, which registers take.
#include <nanobind/stl/unique_ptr.h>

#include <climits>

#include "lists.hpp"

namespace quest::python {

namespace {

void createSparse(OwnedSparseSum* self, nb::handle givenWeights, nb::handle givenStarts, const std::string& paulis,
                  nb::handle givenQubits) {
    Array<const qcomp> array;
    const bool isArray = nb::ndarray_check(givenWeights) && nb::try_cast(givenWeights, array);
    const List<qcomp> list = isArray ? List<qcomp>() : List<qcomp>(givenWeights);
    const std::span<const qcomp> weights = isArray ? std::span(array.data(), array.size()) : list.span();
    const List<qindex> starts(givenStarts);
    const List<int> qubits(givenQubits);
    checkSize(starts.size(), std::ssize(weights) + 1, "starts");
    checkSize(paulis.size(), starts.span().back(), "letters");
    checkSize(qubits.size(), starts.span().back(), "qubits");
    new (self) OwnedSparseSum(
        createSparsePauliSum({std::ssize(weights), weights.data(), starts.data(), paulis.c_str(), qubits.data()}));
}

nb::tuple termsOf(const OwnedSparseSum& sum) {
    const SparsePauliTerms terms = getSparsePauliTerms(sum.get());
    const qindex numLetters = terms.starts[terms.numTerms];
    return nb::make_tuple(std::vector(terms.coeffs, terms.coeffs + terms.numTerms),
                          std::vector(terms.starts, terms.starts + terms.numTerms + 1),
                          std::string(terms.paulis, terms.paulis + numLetters),
                          std::vector(terms.qubits, terms.qubits + numLetters));
}

void createPacked(OwnedSum* self, const OwnedSparseSum& sum) {
    constexpr int qubitsPerWord = sizeof(PauliStr::lowPaulis) * CHAR_BIT / 2;
    const SparsePauliTerms terms = getSparsePauliTerms(sum.get());
    std::vector<PauliStr> strings(terms.numTerms);
    std::vector<qcomp> weights(terms.coeffs, terms.coeffs + terms.numTerms);
    for (qindex term = 0; term < terms.numTerms; term++) {
        for (qindex k = terms.starts[term]; k < terms.starts[term + 1]; k++) {
            const int qubit = terms.qubits[k];
            if (qubit >= 2 * qubitsPerWord)
                throw Refusal("The sum acts on qubit " + std::to_string(qubit) + ", but no register has one past " +
                              std::to_string((2 * qubitsPerWord) - 1) + ". A Circuit takes any that it declares.");
            auto& word = qubit < qubitsPerWord ? strings[term].lowPaulis : strings[term].highPaulis;
            word |= (terms.paulis[k] - 'X' + 1ULL) << (2 * (qubit % qubitsPerWord));
        }
    }
    // QuEST's sums cannot be empty.
    if (strings.empty()) {
        strings.emplace_back();
        weights.emplace_back();
    }
    new (self) OwnedSum(createPauliStrSum(strings.data(), weights.data(), std::ssize(strings)));
}

}  // namespace

void bindSums(nb::module_& module) {
    // Parsing a label is brief, so it keeps the GIL: to take it back from a busy thread would cost far more.
    nb::class_<OwnedSparseSum>(module, "SparsePauliSum")
        .def("__init__", createSparse)
        .def_static(
            "parse",
            [](const char* text) { return std::make_unique<OwnedSparseSum>(createSparsePauliSumFromText(text)); })
        .def_static("read",
                    [](const nb::bytes& path) {
                        const char* const name = path.c_str();
                        const LibraryCall call;
                        return std::make_unique<OwnedSparseSum>(createSparsePauliSumFromTextFile(name));
                    })
        .def("terms", termsOf);
    nb::class_<OwnedSum>(module, "PauliSum").def("__init__", createPacked);
}

}  // namespace quest::python
