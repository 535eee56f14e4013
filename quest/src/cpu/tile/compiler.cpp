/** @file
 * Compiles a pass: cuts it into stages, and keeps each stage's non-diagonal qubits out of the lanes.
 */
#include "cpu/tile/program.hpp"

#include <algorithm>

#include "core/planner/partition.hpp"
#include "cpu/tile/lowering.hpp"

namespace quest::cpu {

namespace {

/// Partitioning takes quadratic time, so a longer pass is cut into pieces first.
constexpr std::size_t maxOperationsPerSearch = 2048;

/// Searching repays its time only on larger stores.
int searchEffort(int numStoreBits) { return 1 << std::clamp(numStoreBits - 21, 0, 4); }

class Compiler {
public:
    Compiler(const Pass& pass, const TileGeometry& geometry)
        : pass_(pass),
          geometry_(geometry),
          numBlockBits_(std::min(geometry.numBlockBits, countBits(pass.tile) - geometry.numLaneBits)),
          writer_(pass.tile, geometry),
          pending_(writer_, geometry) {}

    Program compile() {
        planStages();
        for (std::size_t stage = 0; stage < stages_.size(); stage++) {
            beginStage(stage);
            for (const Operation* operation : stages_[stage].operations) lower(*operation, writer_, pending_);
        }
        pending_.flushAll();
        arrangeLanesForScatter();
        return writer_.finish(pass_.destination);
    }

private:
    struct PlannedStage {
        std::vector<const Operation*> operations;
        Mask nonDiagonal = 0;
        Mask controls = 0;  ///< Those of the operations that are not diagonal.
    };

    [[nodiscard]] const Layout& layout() const { return writer_.layout(); }

    void planStages() {
        for (std::span<const Operation> rest = pass_.operations; !rest.empty();) {
            const auto piece = rest.first(std::min(rest.size(), maxOperationsPerSearch));
            rest = rest.subspan(piece.size());
            for (const Group& group : partition(piece, {.universe = pass_.tile, .size = numBlockBits_},
                                                searchEffort(geometry_.numStoreBits))) {
                PlannedStage& stage = stages_.emplace_back();
                for (const int member : group.members) {
                    const Operation& operation = piece[member];
                    stage.operations.push_back(&operation);
                    stage.nonDiagonal |= operation.nonDiagonalQubits();
                    if (operation.nonDiagonalQubits() != 0) stage.controls |= operation.controls.mask;
                }
            }
        }
    }

    /// The candidate that can stay in a lane for longest.
    [[nodiscard]] int chooseLaneBit(Mask candidates, std::size_t stage) const {
        const auto avoid = [&](Mask bits) {
            if (!isSubset(candidates, bits)) candidates &= ~bits;
        };
        avoid(stages_[stage].controls);
        constexpr std::size_t lookahead = 16;
        for (std::size_t later = stage + 1; later < std::min(stages_.size(), stage + lookahead); later++)
            avoid(stages_[later].nonDiagonal | stages_[later].controls);
        return highestBit(candidates);
    }

    /// Begins a stage whose block is `block`, filled up with further cell bits, first from `preferred`.
    void beginBlock(Mask block, Mask preferred) {
        for (const Mask candidates : {preferred, ~Mask{0}})
            for (const int position : BitsOf(candidates & layout().cellBits()))
                if (countBits(block) < numBlockBits_) block |= bit(position);
        writer_.beginStage(block);
    }

    void beginStage(std::size_t stage) {
        const Mask nonDiagonal = stages_[stage].nonDiagonal;
        const bool isLast = stage + 1 == stages_.size();
        Mask block = nonDiagonal & layout().cellBits();
        std::vector<std::pair<int, int>> exchanges;
        for (int laneBit = 0; laneBit < geometry_.numLaneBits; laneBit++) {
            if (!hasBit(nonDiagonal, layout().bitOfLane(laneBit))) continue;
            const Mask candidates = layout().cellBits() & ~block;
            const int wanted = finalBitOfLane(laneBit);
            const int chosen = isLast && hasBit(candidates, wanted) ? wanted : chooseLaneBit(candidates, stage);
            exchanges.emplace_back(laneBit, chosen);
            block |= bit(chosen);
        }
        beginBlock(block, stages_[stage].controls | (isLast ? finalLaneBits() : 0));
        for (const auto& [laneBit, cellBit] : exchanges) writer_.transpose(laneBit, cellBit);
    }

    [[nodiscard]] int finalBitOfLane(int laneBit) const { return source_[layout().storedBitOfLane(laneBit)]; }
    [[nodiscard]] Mask finalLaneBits() const { return source_(lowBits(geometry_.numLaneBits)); }

    void arrangeLanesForScatter() {
        const Mask missing = finalLaneBits() & layout().cellBits();
        for (;;) {
            int ready = -1;
            int stuck = -1;
            for (int laneBit = 0; laneBit < geometry_.numLaneBits; laneBit++) {
                const int wanted = finalBitOfLane(laneBit);
                if (layout().bitOfLane(laneBit) != wanted)
                    (hasBit(layout().cellBits(), wanted) ? ready : stuck) = laneBit;
            }
            if (ready < 0 && stuck < 0) return;
            if (writer_.block() == 0 || !isSubset(missing & layout().cellBits(), writer_.block()))
                beginBlock(missing, 0);
            // Lane bits that only need to change places with each other do so by way of any cell bit.
            if (ready >= 0)
                writer_.transpose(ready, finalBitOfLane(ready));
            else
                writer_.transpose(stuck, lowestBit(writer_.block()));
        }
    }

    const Pass& pass_;
    BitMap source_ = pass_.destination.inverse();
    TileGeometry geometry_;
    int numBlockBits_;
    StepWriter writer_;
    PendingDiagonals pending_;
    std::vector<PlannedStage> stages_;
};

}  // namespace

Program compile(const Pass& pass, const TileGeometry& geometry) { return Compiler(pass, geometry).compile(); }

}  // namespace quest::cpu
