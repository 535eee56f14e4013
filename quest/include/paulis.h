/** @file
 * Pauli strings and their weighted sums. None of these functions needs an environment.
 *
 * A Pauli is one of the characters `IXYZ`, `ixyz` or `0123`, or a code from 0 to 3 in that order.
 */
#ifndef QUEST_PAULIS_H
#define QUEST_PAULIS_H

#include "quest/include/types.h"

/// A tensor product of Paulis on up to 64 qubits: a plain value, in which all zeros is the identity.
typedef struct {
    PAULI_MASK_TYPE lowPaulis;   ///< The code of qubit q < 32 is in bits 2q and 2q + 1.
    PAULI_MASK_TYPE highPaulis;  ///< Qubits 32 to 63 likewise.
} PauliStr;

/// The sum of coeffs[k] strings[k]. Programs may write both arrays between calls.
typedef struct {
    qindex numTerms;
    PauliStr* strings;
    qcomp* coeffs;
    int* isApproxHermitian;  ///< -1 until a check needs it, then 0 or 1, and trusted.
} PauliStrSum;

QUEST_BEGIN_C_LINKAGE

/// The string with `paulis[k]` on qubit `indices[k]`. The characters need not be terminated.
PauliStr getPauliStr(const char* paulis, int* indices, int numPaulis);

/// A sum that copies the given terms, in their order, merging none.
PauliStrSum createPauliStrSum(PauliStr* strings, qcomp* coeffs, qindex numTerms);

/// A sum from text with one term a line, such as `0.5 XIZ`. The rightmost Pauli is qubit 0. Indexed text, such as
/// `0.5 X0 Z3`, is refused.
PauliStrSum createInlinePauliStrSum(const char* str);

/// A sum from a file in the format of createInlinePauliStrSum().
PauliStrSum createPauliStrSumFromFile(const char* fn);

/// createPauliStrSumFromFile(), but the leftmost Pauli is qubit 0.
PauliStrSum createPauliStrSumFromReversedFile(const char* fn);

/// A sum from text whose Paulis name their qubits: `0.5 X0 Z3`, or OpenFermion's `0.5 [X0 Z3] +`. A coefficient alone
/// is a constant. This is an addition to QuEST's API.
PauliStrSum createInlineIndexedPauliStrSum(const char* str);

/// A sum from a file in the format of createInlineIndexedPauliStrSum(). This is an addition to QuEST's API.
PauliStrSum createPauliStrSumFromIndexedFile(const char* fn);

/// A sum from text in either form. It is indexed if it has an X, Y or Z and every letter has its number, and otherwise
/// dense. A coefficient of 1 may be left out, as in `0.5 X0 Z3 - Y1` or `ZIIX`. This is an addition to QuEST's API.
PauliStrSum createPauliStrSumFromText(const char* str);

/// A sum from a file in the format of createPauliStrSumFromText(). This is an addition to QuEST's API.
PauliStrSum createPauliStrSumFromTextFile(const char* fn);

/// Frees a sum that the library created.
void destroyPauliStrSum(PauliStrSum sum);

/// Prints the string in the style set by setQuESTReportedPauliStrStyle().
void reportPauliStr(PauliStr str);

/// Prints the terms, one a row.
void reportPauliStrSum(PauliStrSum sum);

/// Sorts the terms in place, ascending by `highPaulis` and then `lowPaulis`. Equal strings keep their order.
void sortPauliStrSumLexicographic(PauliStrSum sum);

/// Sorts the terms in place, largest |coefficient| first. Equal ones keep their order.
void sortPauliStrSumMagnitude(PauliStrSum sum);

QUEST_END_C_LINKAGE

#ifdef __cplusplus

/** @name C++ only */

/// getPauliStr() from codes.
PauliStr getPauliStr(int* paulis, int* indices, int numPaulis);

/// getPauliStr() from a string of exactly `numPaulis` characters.
PauliStr getPauliStr(std::string paulis, int* indices, int numPaulis);

/// getPauliStr() from a string and a vector of equal length.
PauliStr getPauliStr(std::string paulis, std::vector<int> indices);

/// The string whose rightmost character is qubit 0. An indexed one, such as `Z0Z1`, is refused.
PauliStr getPauliStr(std::string paulis);

/// createPauliStrSum() from vectors of equal length.
PauliStrSum createPauliStrSum(std::vector<PauliStr> strings, std::vector<qcomp> coeffs);

/// createInlinePauliStrSum() from a string.
PauliStrSum createInlinePauliStrSum(std::string str);

/// createPauliStrSumFromFile() with a string for its path.
PauliStrSum createPauliStrSumFromFile(std::string fn);

/// createPauliStrSumFromReversedFile() with a string for its path.
PauliStrSum createPauliStrSumFromReversedFile(std::string fn);

/// createInlineIndexedPauliStrSum() from a string.
PauliStrSum createInlineIndexedPauliStrSum(std::string str);

/// createPauliStrSumFromIndexedFile() with a string for its path.
PauliStrSum createPauliStrSumFromIndexedFile(std::string fn);

/// createPauliStrSumFromText() from a string.
PauliStrSum createPauliStrSumFromText(std::string str);

/// createPauliStrSumFromTextFile() with a string for its path.
PauliStrSum createPauliStrSumFromTextFile(std::string fn);

/// getPauliStr() from two literals: `getInlinePauliStr("XYZ", {0, 5, 2})`.
#define getInlinePauliStr(str, ...) getPauliStr(str, __VA_ARGS__)

#else

/** @name C only */

// What the macros call. Programs do not name these.
QUEST_BEGIN_C_LINKAGE
PauliStr quest_getPauliStrFromCodes(const int* paulis, int* indices, int numPaulis);
QUEST_END_C_LINKAGE

/// getPauliStr() also takes an array of codes in place of characters.
#define getPauliStr(paulis, ...)                \
    _Generic((paulis),                          \
        int*: quest_getPauliStrFromCodes,       \
        const int*: quest_getPauliStrFromCodes, \
        default: getPauliStr)((paulis), __VA_ARGS__)

/// getPauliStr() from two literals: `getInlinePauliStr("XYZ", {0, 5, 2})`.
#define getInlinePauliStr(str, ...) (getPauliStr)((str), (int[sizeof(str) - 1]) __VA_ARGS__, (int)sizeof(str) - 1)

#endif

#endif
