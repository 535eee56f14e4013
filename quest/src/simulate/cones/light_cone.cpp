#include "simulate/cones/light_cone.hpp"

#include <algorithm>
#include <functional>
#include <queue>

namespace quest::circuit::cones {

namespace {

/// Bounds the search for the CNOT that opens a diagonal.
constexpr std::size_t maxBlocksInDiagonal = 8;

template <typename Element, typename Key = std::identity>
void sortDistinct(std::vector<Element>& list, Key key = {}) {
    std::ranges::sort(list, {}, key);
    const auto areAlike = [&](const Element& a, const Element& b) {
        return std::invoke(key, a) == std::invoke(key, b);
    };
    list.erase(std::unique(list.begin(), list.end(), areAlike), list.end());
}

}  // namespace

ConeFinder::ConeFinder(std::span<const Step> steps, int numQubits)
    : steps_(steps), nextStep_(steps.size()), lastBlock_(numQubits, -1), letters_(numQubits), isInCone_(numQubits) {
    effectOfStep_.reserve(steps.size());
    for (int step = 0; step < std::ssize(steps); step++) {
        effectOfStep_.push_back(&effects_.of(steps[step]));
        if (!effectOf(step).isCnot || !closeDiagonal(step)) addStep(step);
    }
}

std::span<const ConeFinder::Operand> ConeFinder::operandsOf(int block) const {
    return std::span(operands_).subspan(blocks_[block].firstOperand, blocks_[block].numOperands);
}

int ConeFinder::before(int block, int qubit) const {
    return std::ranges::find(operandsOf(block), qubit, &Operand::qubit)->previous;
}

void ConeFinder::addStep(int step) {
    const Event& event = steps_[step].event;
    const Effect& effect = effectOf(step);
    factors_.clear();
    for (int k = 0; k < std::ssize(event.qubits); k++)
        factors_.push_back({event.qubits[k], k < event.numControls ? onlyZ : effect.letters[k - event.numControls]});
    const bool isDiagonal = event.kind == Event::Kind::gate &&
                            std::ranges::all_of(effect.letters, [](Letters own) { return commute(own, onlyZ); });
    addBlock({.effect = &effect, .firstStep = step, .lastStep = step, .isDiagonal = isDiagonal}, factors_);
}

void ConeFinder::addBlock(Block block, std::span<const Factor> factors) {
    block.firstOperand = std::ssize(operands_);
    block.numOperands = static_cast<int>(factors.size());
    for (const auto [qubit, letters] : factors) {
        operands_.push_back({qubit, lastBlock_[qubit], letters});
        lastBlock_[qubit] = static_cast<int>(blocks_.size());
    }
    blocks_.push_back(block);
}

/// The last CNOT on these qubits and the blocks on them since, ascending; or nothing, unless those are all diagonal.
std::vector<int> ConeFinder::blocksSinceCnot(int control, int target) const {
    std::vector<int> found;
    for (const int qubit : {target, control}) {
        int block = lastBlock_[qubit];
        for (; block >= 0 && blocks_[block].isDiagonal && found.size() < maxBlocksInDiagonal;
             block = before(block, qubit))
            found.push_back(block);
        if (block < 0 || !blocks_[block].effect->isCnot || operandsOf(block)[0].qubit != control ||
            operandsOf(block)[1].qubit != target)
            return {};
        found.push_back(block);
    }
    sortDistinct(found);
    return found;
}

/// Compilers write a rotation about ZZ as CNOT, RZ, CNOT. Taken one by one, the CNOTs would widen every cone they meet.
bool ConeFinder::closeDiagonal(int cnot) {
    static const Effect diagonal;
    const std::vector<int> parts = blocksSinceCnot(steps_[cnot].event.qubits[0], steps_[cnot].event.qubits[1]);
    const auto lastOutside = [&](int qubit) {
        int block = lastBlock_[qubit];
        while (std::ranges::binary_search(parts, block)) block = before(block, qubit);
        return block;
    };
    factors_.clear();
    for (const int part : parts)
        for (const Operand& operand : operandsOf(part)) {
            // The parts move up to the closing CNOT, so nothing else may lie in their way.
            if (lastOutside(operand.qubit) > part) return false;
            factors_.push_back({operand.qubit, onlyZ});
        }
    if (parts.empty()) return false;

    sortDistinct(factors_, &Factor::qubit);
    for (const Factor& factor : factors_) lastBlock_[factor.qubit] = lastOutside(factor.qubit);
    for (std::size_t k = 0; k < parts.size(); k++)
        nextStep_[blocks_[parts[k]].lastStep] = k + 1 < parts.size() ? blocks_[parts[k + 1]].firstStep : cnot;
    addBlock({.effect = &diagonal, .firstStep = blocks_[parts[0]].firstStep, .lastStep = cnot, .isDiagonal = true},
             factors_);
    return true;
}

LightCone ConeFinder::find(std::span<const Factor> observable) {
    LightCone cone;
    std::priority_queue<int> waiting;
    for (const auto [qubit, letters] : observable) {
        if (letters_[qubit] == 0) waiting.push(lastBlock_[qubit]);
        letters_[qubit] = joined(letters_[qubit], letters);
    }
    for (int latest = -1; !waiting.empty() && waiting.top() >= 0;) {
        const int block = waiting.top();
        waiting.pop();
        if (block == latest) continue;
        latest = block;
        numVisits_++;
        const auto commutes = [this](const Operand& own) { return commute(own.letters, letters_[own.qubit]); };
        if (!std::ranges::all_of(operandsOf(block), commutes)) carryThrough(block, cone);
        for (const Operand& operand : operandsOf(block))
            if (letters_[operand.qubit] != 0) waiting.push(operand.previous);
    }
    for (const Factor& factor : observable) letters_[factor.qubit] = 0;
    for (const int qubit : cone.qubits) {
        letters_[qubit] = 0;
        isInCone_[qubit] = false;
    }
    std::ranges::sort(cone.qubits);
    std::ranges::reverse(cone.blocks);
    return cone;
}

void ConeFinder::carryThrough(int block, LightCone& cone) {
    const Effect& effect = *blocks_[block].effect;
    const std::span<const Operand> operands = operandsOf(block);
    cone.blocks.push_back(block);
    for (const Operand& operand : operands) {
        if (isInCone_[operand.qubit] || (effect.kind == Effect::Kind::scales && letters_[operand.qubit] == 0)) continue;
        isInCone_[operand.qubit] = true;
        cone.qubits.push_back(operand.qubit);
    }

    std::array<Letters, Effect::maxMappedQubits> mapped{};
    for (std::size_t k = 0; k < operands.size() && effect.kind == Effect::Kind::maps; k++)
        for (int letter = 0; letter < 3; letter++)
            if (hasBit(letters_[operands[k].qubit], letter))
                std::ranges::transform(mapped, effect.images.at(k).at(letter), mapped.begin(), joined);
    for (std::size_t k = 0; k < operands.size(); k++) {
        Letters& letters = letters_[operands[k].qubit];
        if (effect.kind == Effect::Kind::adds) letters = joined(letters, operands[k].letters);
        if (effect.kind == Effect::Kind::maps) letters = mapped.at(k);
        if (effect.kind == Effect::Kind::erases) letters = 0;
    }
}

std::vector<int> ConeFinder::stepsOf(const LightCone& cone) const {
    std::vector<int> steps;
    for (const int block : cone.blocks) {
        steps.push_back(blocks_[block].firstStep);
        while (steps.back() != blocks_[block].lastStep) steps.push_back(nextStep_[steps.back()]);
    }
    return steps;
}

}  // namespace quest::circuit::cones
