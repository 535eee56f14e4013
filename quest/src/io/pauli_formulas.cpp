#include "io/pauli_formulas.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "io/pauli_lines.hpp"

namespace quest::paulis {

namespace {

struct Term {
    Complex weight = 1;
    std::vector<std::pair<int, int>> factors{};  ///< A qubit and a code each, from left to right. Qubits may repeat.
};

using Terms = std::vector<Term>;

/// Leaves one factor for each qubit. The codes of X, Y and Z are 1, 2 and 3, and XY = iZ.
void multiplyFactorsOut(Term& term) {
    std::ranges::stable_sort(term.factors, {}, &std::pair<int, int>::first);
    std::size_t count = 0;
    for (const auto& [qubit, code] : term.factors) {
        if (count == 0 || term.factors[count - 1].first != qubit) {
            term.factors[count++] = {qubit, code};
            continue;
        }
        int& left = term.factors[count - 1].second;
        if (left != 0 && left != code) term.weight *= Complex(0, code == (left % 3) + 1 ? 1 : -1);
        left ^= code;
    }
    term.factors.resize(count);
}

class FormulaReader {
public:
    FormulaReader(std::string_view text, int maxQubit)
        : text_(text), maxQubit_(maxQubit), budget_((Index{1} << 20) + (16 * std::ssize(text))) {}

    SparseSum read() {
        const char* const start = text_.position();
        Terms terms = readSum(0);
        if (!text_.atEnd()) text_.expected("'+' or the end of the formula");
        SparseSum sum;
        for (Term& term : terms) {
            multiplyFactorsOut(term);
            const NativeComplex weight(term.weight);
            if (!std::isfinite(weight.real()) || !std::isfinite(weight.imag()))
                throw TextError{start, "a product of coefficients is too large for a qreal"};
            sum.append(weight, term.factors);
        }
        return sum;
    }

private:
    /// Skips blanks, comments and line breaks, and notes whether there was a break.
    void skipSpace() {
        isOnNewLine_ = false;
        for (text_.skipBlanks(); text_.peek() == '#' || text_.atBreak(); text_.skipBlanks()) {
            isOnNewLine_ = true;
            while (!text_.atEnd() && !text_.atBreak()) text_.advance();
            text_.takeAnyOf("\r\n");
        }
    }

    Terms readSum(int depth) {
        constexpr int maxDepth = 200;
        if (depth > maxDepth)
            throw TextError{text_.position(), fmt::format("this is nested more deeply than the limit of {}", maxDepth)};
        skipSpace();
        Terms sum = readProduct(depth);
        // As in the other forms, a line break ends a term.
        while (!text_.atEnd() && text_.peek() != ')' && (text_.atSign() || isOnNewLine_))
            std::ranges::move(readProduct(depth), std::back_inserter(sum));
        return sum;
    }

    Terms readProduct(int depth) {
        Terms product = readSignedFactor(depth);
        while (true) {
            const char* const start = text_.position();
            if (text_.take("*") || text_.take("@"))
                skipSpace();
            else if (isOnNewLine_ || !(text_.atLetter() || text_.peek() == 'P' || text_.peek() == '('))
                return product;
            multiply(product, readSignedFactor(depth), start);
        }
    }

    /// Products of sums could otherwise fill the memory from a short text.
    void multiply(Terms& left, const Terms& right, const char* where) {
        const auto append = [&](Term& term, const Term& other) {
            term.weight *= other.weight;
            term.factors.insert(term.factors.end(), other.factors.begin(), other.factors.end());
        };
        Terms product;
        for (Term& term : left)
            for (const Term& other : right) {
                const bool isLastUse = &other == &right.back();
                budget_ -= 1 + std::ssize(other.factors) + (isLastUse ? 0 : std::ssize(term.factors));
                if (budget_ < 0)
                    throw TextError{where, "this product has too many terms for a text of this size. Multiply it out"};
                append(product.emplace_back(isLastUse ? Term{term.weight, std::exchange(term.factors, {})} : term),
                       other);
            }
        left = std::move(product);
    }

    Terms readSignedFactor(int depth) {
        Real sign = 1;
        for (; text_.atSign(); skipSpace()) sign *= text_.takeSign().value_or(1);
        Terms terms = text_.take("(") ? readGroup(depth) : Terms{readAtom()};
        for (Term& term : terms) term.weight *= sign;
        skipSpace();
        return terms;
    }

    Terms readGroup(int depth) {
        Terms terms = readSum(depth + 1);
        if (!text_.take(")")) text_.expected("'+' or ')'");
        if (!std::ranges::all_of(terms, [](const Term& term) { return term.factors.empty(); })) return terms;
        // The parts of a complex number make one coefficient.
        Term number{0};
        for (const Term& term : terms) number.weight += term.weight;
        return {number};
    }

    Term readAtom() {
        if (const std::optional<Real> number = text_.takeUnsigned()) {
            if (text_.peek() == 'I')
                throw TextError{text_.position(),
                                "this I could be the imaginary unit or the identity. Write j, or * I"};
            return {text_.takeAnyOf("ijJ") ? Complex(0, *number) : Complex(*number)};
        }
        if (text_.take("Identity") || text_.take("I")) {
            if (text_.peek() == '(') readQubits();
            return {};
        }
        text_.take("Pauli");
        const LineReader atLetter = text_;
        if (!text_.takeAnyOf("XYZ")) text_.expected("a number, or a Pauli with its qubit, such as X(0)");
        const std::vector<int> qubits = readQubits();
        if (qubits.size() != 1) throw TextError{atLetter.position(), "a Pauli acts on one qubit, as in X(0)"};
        return {1, {{qubits[0], codeOf(atLetter.peek())}}};
    }

    /// Reads `(0)`, `([0, 1])`, `(wires=[0])` or Cirq's `(q(0))`.
    std::vector<int> readQubits() {
        if (!text_.take("(")) text_.expected("the Pauli's qubit in parentheses, as in X(0)");
        text_.take("wires=");
        const std::string_view closer = text_.take("[") ? "])" : (text_.take("q(") ? "))" : ")");
        std::vector<int> qubits;
        for (text_.skipBlanks(); !text_.take(closer); text_.skipBlanks()) {
            if (!qubits.empty() && !text_.take(",")) text_.expected(fmt::format("'{}'", closer));
            text_.skipBlanks();
            if (!text_.atDigit()) text_.expected("a qubit's index (number any wires that have names)");
            qubits.push_back(text_.qubit(maxQubit_));
        }
        return qubits;
    }

    LineReader text_;
    int maxQubit_;
    Index budget_;
    bool isOnNewLine_ = false;
};

}  // namespace

const char* findFormulaPauli(std::string_view text) {
    for (std::size_t k = text.find_first_of("#("); k != std::string_view::npos; k = text.find_first_of("#(", k)) {
        if (text[k] == '#') {
            k = text.find_first_of("\r\n", k);
            continue;
        }
        const bool followsPauli = k > 0 && (text.substr(0, k).ends_with("Identity") ||
                                            std::string_view("IXYZ").find(text[k - 1]) != std::string_view::npos);
        if (followsPauli) return &text[k - 1];
        k++;
    }
    return nullptr;
}

SparseSum readFormula(std::string_view text, int maxQubit) { return FormulaReader(text, maxQubit).read(); }

}  // namespace quest::paulis
