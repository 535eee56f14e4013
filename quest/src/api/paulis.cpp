#include "quest/include/paulis.h"

#include <numeric>

#include "api/support/boundary.hpp"
#include "api/support/check_arguments.hpp"
#include "api/support/pauli_sums.hpp"
#include "api/support/records.hpp"
#include "core/operations/paulis.hpp"
#include "io/pauli_terms.hpp"
#include "io/pauli_text.hpp"

using namespace quest;
using namespace quest::api;

namespace {

using paulis::Form;

int checkedCode(int code) {
    checkAlways(code >= 0 && code < paulis::numCodes,
                "The Pauli code {} is unknown. Use 0, 1, 2 or 3 for I, X, Y or Z.", code);
    return code;
}

int checkedCode(char character) {
    checkAlways(character != '\0', "The string ends before its last Pauli. Give one character for each index.");
    const int code = paulis::codeOf(character);
    checkAlways(code >= 0, "The character '{}' is not a Pauli. Use one of IXYZ, ixyz or 0123.", character);
    return code;
}

template <typename Pauli>
PauliStr assemble(const Pauli* given, const int* indices, int count) {
    checkAlways(count >= 1 && count <= maxIndexBits, "The number of Paulis is {}. Make it from 1 to {}.", count,
                maxIndexBits);
    std::array<int, maxIndexBits> codes{};
    for (int k = 0; k < count; k++) codes[k] = checkedCode(nonNull(given, "paulis")[k]);

    PauliMasks string;
    Mask seen = 0;
    for (int k = 0; k < count; k++) {
        const int qubit = nonNull(indices, "indices")[k];
        checkIndex(qubit, maxIndexBits, "index of a Pauli");
        checkIfValidating(!hasBit(seen, qubit), "The index {} is given twice. Give each qubit one Pauli.", qubit);
        seen |= bit(qubit);
        paulis::place(string, qubit, codes[k]);
    }
    return publicStringOf(string);
}

PauliStrSum fromText(const char* text, Form form) {
    return createSum(paulis::parse(nonNull(text, "str"), form, "<string>"));
}

PauliStrSum fromFile(const char* path, Form form) { return createSum(paulis::parseFile(nonNull(path, "fn"), form)); }

struct Term {
    PauliStr string;
    qcomp coeff;
    Index position;
};

/// The sort is stable, and ascends by `keyOf(term)`.
template <typename KeyOf>
void sortTerms(const PauliStrSum& sum, const KeyOf& keyOf) {
    checkSum(sum);
    std::vector<Term> terms(sum.numTerms);
    for (Index k = 0; k < sum.numTerms; k++) terms[k] = {sum.strings[k], sum.coeffs[k], k};
    std::ranges::sort(terms, {}, [&](const Term& term) { return std::pair(keyOf(term), term.position); });
    for (Index k = 0; k < sum.numTerms; k++) {
        sum.strings[k] = terms[k].string;
        sum.coeffs[k] = terms[k].coeff;
    }
}

PauliStr assembleText(const std::string& letters, const int* indices, int count) {
    checkLength(letters.size(), count, "Pauli characters");
    return assemble(letters.data(), indices, count);
}

PauliStrSum fromArrays(const PauliStr* strings, const qcomp* coeffs, Index numTerms) {
    checkAlways(numTerms >= 1, "The number of terms is {}. Give at least 1.", numTerms);
    checkFits(static_cast<double>(numTerms) * (sizeof(PauliStr) + sizeof(qcomp)), Device::cpu, "PauliStrSum");
    nonNull(strings, "strings");
    nonNull(coeffs, "coeffs");
    const PauliStrSum sum = allocateSum(numTerms);
    std::copy_n(strings, numTerms, sum.strings);
    std::copy_n(coeffs, numTerms, sum.coeffs);
    return sum;
}

}  // namespace

// NOLINTBEGIN(performance-unnecessary-value-param): QuEST takes strings by value.

PauliStr getPauliStr(const char* paulis, int* indices, int numPaulis) {
    return call(__func__, [&] { return assemble(paulis, indices, numPaulis); });
}

PauliStr getPauliStr(int* paulis, int* indices, int numPaulis) {
    return call(__func__, [&] { return assemble(paulis, indices, numPaulis); });
}

extern "C" PauliStr quest_getPauliStrFromCodes(const int* paulis, int* indices, int numPaulis) {
    return call("getPauliStr", [&] { return assemble(paulis, indices, numPaulis); });
}

PauliStr getPauliStr(std::string paulis, int* indices, int numPaulis) {
    return call(__func__, [&] { return assembleText(paulis, indices, numPaulis); });
}

PauliStr getPauliStr(std::string paulis, std::vector<int> indices) {
    return call(__func__, [&] { return assembleText(paulis, indices.data(), lengthOf(indices)); });
}

PauliStr getPauliStr(std::string paulis) {
    return call(__func__, [&] {
        checkAlways(
            !paulis::Spelling(paulis).isIndexed(),
            "The Paulis '{:.200}' name their qubits, but this call reads only dense strings such as \"XIZ\". Pass "
            "the qubits apart, as in getPauliStr(\"XZ\", {{0, 3}}), or use createInlineIndexedPauliStrSum. If the "
            "digits are codes for I, X, Y and Z, write those letters.",
            paulis);
        std::vector<int> indices(paulis.size());
        std::iota(indices.rbegin(), indices.rend(), 0);
        return assemble(paulis.data(), indices.data(), lengthOf(indices));
    });
}

PauliStrSum createPauliStrSum(PauliStr* strings, qcomp* coeffs, qindex numTerms) {
    return call(__func__, [&] { return fromArrays(strings, coeffs, numTerms); });
}

PauliStrSum createPauliStrSum(std::vector<PauliStr> strings, std::vector<qcomp> coeffs) {
    return call(__func__, [&] {
        commonLength(strings, coeffs, "strings and coefficients");
        return fromArrays(strings.data(), coeffs.data(), std::ssize(strings));
    });
}

/// Defines a function that parses a sum, and its overload for std::string.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define QUEST_SUM_PARSER(NAME, PARAMETER, READ, FORM)                           \
    PauliStrSum NAME(const char* PARAMETER) {                                   \
        return call(__func__, [&] { return READ(PARAMETER, FORM); });           \
    }                                                                           \
    PauliStrSum NAME(std::string PARAMETER) {                                   \
        return call(__func__, [&] { return READ((PARAMETER).c_str(), FORM); }); \
    }
// NOLINTEND(bugprone-macro-parentheses)

QUEST_SUM_PARSER(createInlinePauliStrSum, str, fromText, Form::dense)
QUEST_SUM_PARSER(createInlineIndexedPauliStrSum, str, fromText, Form::indexed)
QUEST_SUM_PARSER(createPauliStrSumFromFile, fn, fromFile, Form::dense)
QUEST_SUM_PARSER(createPauliStrSumFromReversedFile, fn, fromFile, Form::reversed)
QUEST_SUM_PARSER(createPauliStrSumFromIndexedFile, fn, fromFile, Form::indexed)
QUEST_SUM_PARSER(createPauliStrSumFromText, str, fromText, Form::either)
QUEST_SUM_PARSER(createPauliStrSumFromTextFile, fn, fromFile, Form::either)

void destroyPauliStrSum(PauliStrSum sum) {
    call(__func__, [&] { destroyObject(sum); });
}

void sortPauliStrSumLexicographic(PauliStrSum sum) {
    call(__func__, [&] {
        sortTerms(sum, [](const Term& term) { return std::pair(term.string.highPaulis, term.string.lowPaulis); });
    });
}

void sortPauliStrSumMagnitude(PauliStrSum sum) {
    call(__func__, [&] {
        sortTerms(sum, [](const Term& term) {
            // NaN has no order, which a sort cannot cope with, so it goes last.
            const qreal magnitude = std::abs(term.coeff);
            return std::isnan(magnitude) ? 1 : -magnitude;
        });
    });
}

// NOLINTEND(performance-unnecessary-value-param)
