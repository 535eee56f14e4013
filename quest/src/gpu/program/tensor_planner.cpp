#include "gpu/program/tensor_planner.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/operations/matrix.hpp"
#include "core/planner/partition.hpp"

namespace quest::gpu {

namespace {

/// A search among narrow and wide stages makes six times as many tries, so it gets this share of the effort.
constexpr int narrowSearchDivisor = 4;
constexpr int minEffortForNarrowStages = 16;

/// An imaginary part within rounding of the real part, such as the sine of pi, does not count.
bool isReal(const Operation& operation) {
    const auto isRealNumber = [](Complex number) {
        return std::abs(number.imag()) <= std::numeric_limits<Real>::epsilon() * std::abs(number.real());
    };
    if (operation.kind != Operation::Kind::pauli) return std::ranges::all_of(operation.elements, isRealNumber);
    return isRealNumber(operation.elements[0]) && isRealNumber(operation.elements[1] * operation.string.phase());
}

class StagePlanner {
public:
    StagePlanner(const Pass& pass, const std::vector<Footprint>& items, int maxSelectors)
        : pass_(pass), items_(items), maxSelectors_(maxSelectors) {}

    [[nodiscard]] TensorStagePlan plan(const Group& group) const {
        TensorStagePlan stage{group.qubits};
        const auto firstFree = group.members.end() - group.numFree;
        stage.inMatrix.assign(group.members.begin(), firstFree);
        takeOutTrailingFlips(stage);
        stage.flipsAfter.insert(stage.flipsAfter.end(), firstFree, group.members.end());

        Mask nonDiagonal = 0;
        for (const int member : stage.inMatrix) nonDiagonal |= items_[member].nonDiagonal;
        const Mask narrow =
            topUp(topUp(nonDiagonal, supportOf(stage) & stage.slots, numSlots - 1), stage.slots, numSlots - 1);
        if (countBits(narrow) < numSlots && countBits(supportOf(stage) & ~narrow) <= maxSelectors_)
            stage.slots = narrow;
        if (countBits(supportOf(stage) & ~stage.slots) > maxSelectors_) takeOutLeadingPhases(stage);
        stage.selectors = supportOf(stage) & ~stage.slots;
        stage.shape = {countBits(stage.slots) < numSlots,
                       stage.leadingPhases.empty() &&
                           std::ranges::all_of(stage.inMatrix, [&](int k) { return isReal(pass_.operations[k]); })};
        return stage;
    }

private:
    [[nodiscard]] Mask supportOf(const TensorStagePlan& stage) const {
        Mask support = 0;
        for (const int member : stage.inMatrix) support |= pass_.operations[member].support();
        return support;
    }

    /// A flip stays in the matrix if a later operation there must follow it, or if it needs no other qubit. Fewer
    /// changes of address make fewer bank conflicts.
    void takeOutTrailingFlips(TensorStagePlan& stage) const {
        Mask used = 0;
        for (const int member : stage.inMatrix) used |= items_[member].isFree ? 0 : items_[member].nonDiagonal;
        Footprint later;
        std::vector<int> kept;
        for (auto k = stage.inMatrix.size(); k-- > 0;) {
            const Footprint& item = items_[stage.inMatrix[k]];
            if (item.isFree && item.commutesWith(later) && !isSubset(item.nonDiagonal | item.nonDiagonalInX, used)) {
                stage.flipsAfter.push_back(item.position);
                continue;
            }
            later.add(item);
            kept.push_back(item.position);
        }
        stage.inMatrix.assign(kept.rbegin(), kept.rend());
        std::ranges::reverse(stage.flipsAfter);
    }

    void takeOutLeadingPhases(TensorStagePlan& stage) const {
        Mask nonDiagonal = 0;
        for (const int member : std::exchange(stage.inMatrix, {})) {
            (items_[member].isLeadingPair(stage.slots, nonDiagonal) ? stage.leadingPhases : stage.inMatrix)
                .push_back(member);
            nonDiagonal |= items_[member].nonDiagonal;
        }
    }

    const Pass& pass_;
    const std::vector<Footprint>& items_;
    int maxSelectors_;
};

}  // namespace

std::optional<TensorPlan> planTensorStages(const Pass& pass, const TileGeometry& geometry, TensorStyle style,
                                           int effort) {
    // A pair of chunks has one matrix, so none of its bits can be a selector.
    const int maxSelectors = std::min(TensorStage::maxSelectors, geometry.numShareBits - minTensorShareBits);
    const auto fits = [&](const Operation& operation) { return countBits(operation.diagonalQubits()) <= maxSelectors; };
    if (maxSelectors < 0 || geometry.numStoreBits - geometry.numShareBits > TensorStage::maxShareNumberBits ||
        !std::ranges::all_of(pass.operations, fits))
        return std::nullopt;

    const bool areFlipsFree = style == TensorStyle::freeFlips;
    std::vector<Footprint> items = footprintsOf(pass.operations);
    for (Footprint& item : items) {
        const Operation& operation = pass.operations[item.position];
        item.isFree = areFlipsFree && isFlip(operation) && countBits(operation.controls.mask) <= 1;
    }
    const GroupRules rules{.universe = pass.tile,
                           .size = numSlots,
                           .maxOutsideQubits = maxSelectors,
                           .areLeadingPairsFree = !areFlipsFree,
                           .allowsNarrowGroups = areFlipsFree && effort >= minEffortForNarrowStages};
    const StagePlanner planner(pass, items, maxSelectors);
    TensorPlan plan;
    for (const Group& group :
         partition(items, rules, rules.allowsNarrowGroups ? effort / narrowSearchDivisor : effort)) {
        TensorStagePlan stage = planner.plan(group);
        if (!stage.inMatrix.empty() || !stage.leadingPhases.empty()) {
            plan.stages.push_back(std::move(stage));
            continue;
        }
        std::vector<int>& flips = plan.stages.empty() ? plan.flipsBefore : plan.stages.back().flipsAfter;
        flips.insert(flips.end(), stage.flipsAfter.begin(), stage.flipsAfter.end());
    }
    return plan;
}

}  // namespace quest::gpu
