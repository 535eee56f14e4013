/** @file
 * Boolean formulas of bits whose values are not yet known. Equal formulas share one node.
 */
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

namespace quest::circuit {

/// Twice the number of a formula's node, plus 1 for its negation.
using Literal = int;

inline constexpr Literal never = 0;
inline constexpr Literal always = 1;

constexpr Literal negated(Literal literal) { return literal ^ 1; }
constexpr bool isNegation(Literal literal) { return literal % 2 != 0; }
constexpr bool isConstant(Literal literal) { return literal <= always; }

class BitLogic {
public:
    struct Formula {
        enum class Kind : std::uint8_t { constant, variable, conjunction, difference };

        Kind kind = Kind::constant;
        Literal first = 0;  ///< A variable keeps its tag here.
        Literal second = 0;
    };

    Literal addVariable(int tag);

    Literal both(Literal first, Literal second);
    Literal either(Literal first, Literal second) { return negated(both(negated(first), negated(second))); }
    Literal differ(Literal first, Literal second);
    Literal choose(Literal condition, Literal ifTrue, Literal ifFalse);

    /// A balanced tree, so two lists that differ in one place share all but a few nodes.
    Literal all(std::vector<Literal> literals);

    [[nodiscard]] Formula formulaOf(Literal literal) const { return formulas_[literal / 2]; }
    [[nodiscard]] std::int64_t numLiterals() const { return 2 * std::ssize(formulas_); }

private:
    Literal shared(Formula::Kind kind, Literal first, Literal second);

    std::vector<Formula> formulas_{{}};
    std::unordered_map<std::uint64_t, Literal> literalOfFormula_;
};

}  // namespace quest::circuit
