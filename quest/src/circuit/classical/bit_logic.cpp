#include "circuit/classical/bit_logic.hpp"

#include <utility>

namespace quest::circuit {

Literal BitLogic::addVariable(int tag) {
    formulas_.push_back({Formula::Kind::variable, tag});
    return static_cast<Literal>(numLiterals() - 2);
}

Literal BitLogic::shared(Formula::Kind kind, Literal first, Literal second) {
    constexpr int literalBits = 31;
    const std::uint64_t key =
        (((std::uint64_t{kind == Formula::Kind::difference} << literalBits) | first) << literalBits) |
        static_cast<std::uint64_t>(second);
    const auto [found, isNew] = literalOfFormula_.try_emplace(key, static_cast<Literal>(numLiterals()));
    if (isNew) formulas_.push_back({kind, first, second});
    return found->second;
}

Literal BitLogic::both(Literal first, Literal second) {
    if (first > second) std::swap(first, second);
    if (first == never || first == negated(second)) return never;
    if (first == always || first == second) return second;
    // Only the later of two formulas can contain the other.
    if (const Formula inner = formulaOf(second); inner.kind == Formula::Kind::conjunction) {
        if (inner.first == negated(first) || inner.second == negated(first)) return isNegation(second) ? first : never;
        if (!isNegation(second) && (inner.first == first || inner.second == first)) return second;
    }
    return shared(Formula::Kind::conjunction, first, second);
}

Literal BitLogic::differ(Literal first, Literal second) {
    const Literal sign = (first ^ second) & 1;
    first &= ~1;
    second &= ~1;
    if (first > second) std::swap(first, second);
    if (first == second) return sign;
    if (first == never) return second ^ sign;
    if (const Formula inner = formulaOf(second); inner.kind == Formula::Kind::difference) {
        if (inner.first == first) return inner.second ^ sign;
        if (inner.second == first) return inner.first ^ sign;
    }
    return shared(Formula::Kind::difference, first, second) ^ sign;
}

Literal BitLogic::choose(Literal condition, Literal ifTrue, Literal ifFalse) {
    if (ifTrue == ifFalse) return ifTrue;
    if (ifTrue == negated(ifFalse)) return differ(condition, ifFalse);
    const Literal whenTrue = both(condition, ifTrue);
    return either(whenTrue, both(negated(condition), ifFalse));
}

Literal BitLogic::all(std::vector<Literal> literals) {
    if (literals.empty()) return always;
    for (std::size_t stride = 1; stride < literals.size(); stride *= 2)
        for (std::size_t k = 0; k + stride < literals.size(); k += 2 * stride)
            literals[k] = both(literals[k], literals[k + stride]);
    return literals[0];
}

}  // namespace quest::circuit
