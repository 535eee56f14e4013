/** @file
 * The builder's constants, stores and blocks.
 *
 * A refusal does not undo a change to the open blocks, so each method makes that change after all that can throw.
 */
#include <cmath>

#include "circuit/builder.hpp"
#include "circuit/builder_checks.hpp"

namespace quest::circuit {

ExprId Builder::expressionOfBool(bool value) {
    return expressions_.addConstant(code_, Value::ofBool(value), {Kind::boolean});
}

ExprId Builder::expressionOfReal(double value) {
    if (!std::isfinite(value)) refuseAs(Fault::number, "the constant is {}; make it finite", value);
    return expressions_.addConstant(code_, Value::ofReal(value), {Kind::real});
}

ExprId Builder::expressionOfInteger(std::span<const unsigned long long> words, ExprType type) {
    if (const std::uint32_t numTopBits = type.width % wordBits; numTopBits != 0 && (words.back() >> numTopBits) != 0)
        refuseAs(Fault::number, "the constant's last word is {}, which does not fit in a width of {}; make it wider",
                 words.back(), type.width);
    if (!type.isWide()) return expressions_.addConstant(code_, wrapped(type.kind, type.width, words[0]), type);
    Value bits = Value::ofList({});
    for (std::uint32_t k = 0; k < type.width; k++)
        bits.elements.push_back(Value::ofBit(hasBit(words[k / wordBits], static_cast<int>(k % wordBits))));
    return expressions_.addConstant(code_, std::move(bits), type);
}

ExprId Builder::expressionOfBits(std::span<const long long> bits) {
    return expressions_.addBits(code_, referencesTo(bits));
}

ExprId Builder::expressionOfOperation(std::string_view spelling, ExprId first, ExprId second) {
    return expressions_.addOperation(program(), spelling, first, second);
}

void Builder::addStore(ExprId place, ExprId value) {
    expressions_.emitPlace(code_, place, current());
    expressions_.emitValueFor(code_, place, value, current());
    code_.emit(Opcode::store, current());
    numInstructions_++;
}

void Builder::beginIf(ExprId condition) {
    expressions_.emitCondition(code_, condition, current());
    blocks_.push_back({Block::Kind::ifBody, current(), code_.emit(Opcode::jumpIfFalse, current())});
    numInstructions_++;
}

void Builder::beginElse() {
    if (blocks_.empty() || blocks_.back().kind != Block::Kind::ifBody)
        refuseAs(Fault::block, "the innermost open block is not that of an if; begin an else before its if is ended");
    const std::uint32_t skip = code_.emit(Opcode::jump, current());
    code_.landHere(blocks_.back().skip);
    blocks_.back() = {Block::Kind::elseBody, current(), skip};
    numInstructions_++;
}

void Builder::beginWhile(ExprId condition) {
    const std::uint32_t top = code_.here();
    expressions_.emitCondition(code_, condition, current());
    code_.beginWhile(top, current(), current());
    blocks_.push_back({Block::Kind::loop, current()});
    numInstructions_++;
}

void Builder::beginFor(ExprId variable, const long long* values, Index count) {
    if (count < 0) refuseAs(Fault::operand, "the number of values is {}; make it 0 or more", count);
    Value items{Kind::range, 0, 0, {}, {Value::ofInteger(0), {}, Value::ofInteger(count - 1)}};
    if (values != nullptr) {
        if (const Index limit = program().limits.variableSize; count > limit)
            refuseAs(Fault::limit, "the loop lists {} values, but the limit is {}; compute them from a count", count,
                     limit);
        items = Value::ofList({});
        for (const Index value : std::span(values, count)) items.elements.push_back(Value::ofInteger(value));
    }
    code_.emitConstant(std::move(items), current());
    code_.beginFor(current());
    if (variable != 0) expressions_.emitPlace(code_, variable, current());
    code_.emit(variable != 0 ? Opcode::storeReversed : Opcode::discard, current());
    blocks_.push_back({Block::Kind::loop, current()});
    numInstructions_++;
}

void Builder::addLoopExit(bool isBreak) {
    if (!code_.isInLoop())
        refuseAs(Fault::block, "this {} is outside every loop; add it within one", isBreak ? "break" : "continue");
    code_.emitLoopExit(isBreak, current());
    numInstructions_++;
}

void Builder::endBlock() {
    if (blocks_.empty()) refuseAs(Fault::block, "no block is open; end each block once");
    if (blocks_.back().kind == Block::Kind::loop)
        code_.endLoop();
    else
        code_.landHere(blocks_.back().skip);
    blocks_.pop_back();
    numInstructions_++;
}

}  // namespace quest::circuit
