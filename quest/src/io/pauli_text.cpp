#include "io/pauli_text.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include "core/base/checks.hpp"
#include "core/operations/paulis.hpp"
#include "io/input_file.hpp"
#include "io/pauli_formulas.hpp"
#include "io/pauli_lines.hpp"
#include "io/pauli_terms.hpp"
#include "io/sources.hpp"

namespace quest::paulis {

namespace {

constexpr std::size_t maxFileBytes = std::size_t{4} << 30;

/// The highest qubit of a PauliStrSum, and of a sparse sum, whose number of qubits must fit in an int.
constexpr int maxMaskedQubit = maxIndexBits - 1;
constexpr int maxSparseQubit = 999'999'999;

/// Each is a qubit and a Pauli's code.
using Factors = std::vector<std::pair<int, int>>;

/// The first term of each kind that bears on a text's form, or null.
struct Evidence {
    const WrittenTerm* indexed = nullptr;           ///< `X0`, or brackets.
    const WrittenTerm* indexedInWords = nullptr;    ///< `X0 Z1`.
    const WrittenTerm* partlyIndexed = nullptr;     ///< `X0 Z`.
    const WrittenTerm* lettered = nullptr;          ///< `XZ`, or any other with a letter that has no number.
    const WrittenTerm* coded = nullptr;             ///< `13`.
    const WrittenTerm* doubtfulIdentity = nullptr;  ///< `2 I1`, which as a dense term is IX.

    explicit Evidence(const std::vector<WrittenTerm>& terms) {
        for (const WrittenTerm& term : terms) {
            const auto note = [&](const WrittenTerm*& first, bool isOfKind) {
                if (first == nullptr && isOfKind) first = &term;
            };
            const auto contains = [&](const char* any) { return term.paulis.find_first_of(any) != std::string::npos; };
            const Spelling spelling(term.paulis);
            note(indexed, spelling.isIndexed() || term.isBracketed);
            note(indexedInWords, spelling.isIndexed() && spelling.hasIndexedWord);
            note(partlyIndexed, spelling.hasUnnumberedLetter && spelling.hasIndexedWord);
            note(lettered, spelling.hasUnnumberedLetter && !term.isBracketed);
            note(coded, spelling.hasDigit && !spelling.hasLetter);
            note(doubtfulIdentity, term.hasCoefficient && !spelling.hasXyz && contains("123") && !contains("456789"));
        }
    }
};

[[noreturn]] void refuseIndexed(const char* where) {
    throw TextError{
        where,
        "these Paulis name their qubits, but this call reads only dense strings such as XIZ. Use "
        "createPauliStrSumFromIndexedFile or createInlineIndexedPauliStrSum, or, if the digits are codes for "
        "I, X, Y and Z, write those letters"};
}

void checkIsNotIndexed(const Evidence& evidence) {
    const WrittenTerm* const term = evidence.lettered == nullptr ? evidence.indexed : evidence.indexedInWords;
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it is a position, and is not read as a string.
    if (term != nullptr) refuseIndexed(term->paulis.data());
}

/// Whether a text that may have either form is indexed. One that is partly so, or could be both, is refused.
bool chooseIndexed(const Evidence& evidence) {
    if (evidence.indexed != nullptr && evidence.lettered != nullptr)
        throw TextError{
            std::max(evidence.indexed, evidence.lettered)->paulis,
            "the text mixes indexed and dense terms. Give every Pauli its qubit, as in X0 Z3, or write every "
            "term in letters alone, as in ZIIX"};
    if (evidence.indexed != nullptr || evidence.partlyIndexed != nullptr) return true;
    if (evidence.lettered != nullptr || evidence.coded != nullptr) return false;
    if (evidence.doubtfulIdentity != nullptr)
        throw TextError{
            evidence.doubtfulIdentity->paulis,
            "the digits could be qubits' indices, or codes for I, X, Y and Z. Write I alone for the identity, "
            "or letters in place of codes"};
    return true;
}

/// Reads `X0 Z3`, or a lone `I`, or nothing.
void readIndexed(std::string_view paulis, int maxQubit, Factors& factors) {
    factors.clear();
    if (paulis == "I" || paulis == "i") return;
    // Qubits past those of a mask are rare, so only they pay for a set.
    Mask seen = 0;
    std::set<int> seenHigher;
    for (LineReader line(paulis); !line.atEnd(); line.skipFillers()) {
        const char* start = line.position();
        if (!line.atLetter()) line.expected("a Pauli with its qubit, such as X0, since the text is indexed");
        const int code = codeOf(line.peek());
        line.advance();
        line.skipSeparators();
        const int qubit = line.qubit(maxQubit);
        if (qubit <= maxMaskedQubit ? hasBit(seen, qubit) : !seenHigher.insert(qubit).second)
            throw TextError{start, fmt::format("qubit {} appears twice in one term", qubit)};
        if (qubit <= maxMaskedQubit) seen |= bit(qubit);
        factors.emplace_back(qubit, code);
    }
}

/// QuEST's readers take one term a line, and each must have a coefficient.
void checkFollowsQuestsGrammar(const WrittenTerm& term) {
    const char* const end = term.paulis.data() + term.paulis.size();
    if (!term.hasCoefficient)
        throw TextError{term.start, "expected a coefficient, such as 0.5 or 1-2i, before the Paulis"};
    if (!term.endsLine) throw TextError{end, "expected a Pauli or the end of the line. Write one term a line"};
    if (const char* const star = std::find(term.start, end, '*'); star != end)
        throw TextError{star, "expected a space, but found '*'"};
}

/// The codes of a dense term, from left to right.
void readCodes(const WrittenTerm& term, Form form, std::vector<int>& codes) {
    if (term.paulis.empty() || term.touchesCoefficient || term.isBracketed)
        throw TextError{term.paulis, "expected a space and then Paulis after the coefficient"};
    if (form != Form::either) checkFollowsQuestsGrammar(term);

    codes.clear();
    for (LineReader line(term.paulis); !line.atEnd(); line.skipFillers()) {
        if (!term.hasCoefficient && line.atDigit()) line.expected("a Pauli (a coefficient goes before its Paulis)");
        if (codeOf(line.peek()) < 0) line.expected("a Pauli: one of IXYZ, ixyz or 0123");
        if (form != Form::either && std::ssize(codes) == maxIndexBits)
            throw TextError{line.position(), "a string has at most 64 Paulis"};
        codes.push_back(codeOf(line.peek()));
        line.advance();
    }
}

SparseSum readDense(const std::vector<WrittenTerm>& written, Form form, int maxQubit) {
    SparseSum sum;
    Factors factors;
    std::vector<int> codes;
    Index firstWidth = 0;
    for (const WrittenTerm& term : written) {
        readCodes(term, form, codes);
        const Index width = std::ssize(codes);
        if (sum.size() == 0) firstWidth = width;
        if (width != firstWidth)
            throw TextError{term.paulis,
                            fmt::format("this term has {} Paulis, but the first has {}. Pad the shorter with I", width,
                                        firstWidth)};

        factors.clear();
        for (Index k = 0; k < width; k++) {
            // A label for a large device may run past the highest qubit with identities.
            if (codes[k] == 0) continue;
            const Index qubit = form == Form::reversed ? k : width - 1 - k;
            if (qubit > maxQubit)
                throw TextError{
                    term.paulis,
                    fmt::format("this term acts on qubit {}, but a qubit's index is at most {}", qubit, maxQubit)};
            factors.emplace_back(static_cast<int>(qubit), codes[k]);
        }
        sum.append(NativeComplex(term.weight), factors);
    }
    return sum;
}

SparseSum readTerms(std::string_view text, Form form, int maxQubit) {
    const bool isDense = form == Form::dense || form == Form::reversed;
    if (const char* const pauli = findFormulaPauli(text)) {
        if (isDense) refuseIndexed(pauli);
        return readFormula(text, maxQubit);
    }
    const std::vector<WrittenTerm> written = splitIntoTerms(text);
    if (isDense) {
        checkIsNotIndexed(Evidence(written));
        return readDense(written, form, maxQubit);
    }
    if (form == Form::either && !chooseIndexed(Evidence(written))) return readDense(written, form, maxQubit);

    SparseSum sum;
    Factors factors;
    for (const WrittenTerm& term : written) {
        readIndexed(term.paulis, maxQubit, factors);
        sum.append(NativeComplex(term.weight), factors);
    }
    return sum;
}

SparseSum read(std::string_view text, Form form, std::string_view name, int maxQubit) {
    checkAlways(text.find('\0') == std::string_view::npos, "{}: this is UTF-16 or binary data. Save it as UTF-8 text.",
                name);
    text = files::withoutByteOrderMark(text);

    try {
        SparseSum sum = readTerms(text, form, maxQubit);
        checkAlways(sum.size() > 0, "{}: there are no terms. Write one a line, a coefficient and then Paulis.", name);
        return sum;
    } catch (const TextError& fault) {
        throw InputError(files::describeFault(name, text, fault.where - text.data(), fmt::format("{}.", fault.what())));
    }
}

}  // namespace

SparseSum parseSparse(std::string_view text, Form form, std::string_view name) {
    return read(text, form, name, maxSparseQubit);
}

SparseSum parseSparseFile(const std::string& path, Form form) {
    return parseSparse(files::readAll(path, maxFileBytes), form, path);
}

std::vector<PauliTerm> parse(std::string_view text, Form form, std::string_view name) {
    std::array<int, maxIndexBits> places{};
    std::iota(places.begin(), places.end(), 0);
    return placedTerms(read(text, form, name, maxMaskedQubit), places);
}

std::vector<PauliTerm> parseFile(const std::string& path, Form form) {
    return parse(files::readAll(path, maxFileBytes), form, path);
}

}  // namespace quest::paulis
