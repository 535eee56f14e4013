/** @file
 * One lane's view of its member. The headers that include this say what lanes do, on a GPU or on the host.
 *
 * They run on a Block, which has these functions:
 *
 * | Function | Job |
 * |---|---|
 * | `forEachLane(body)` | Runs body(lane) for the lanes of every member, and then a barrier |
 * | `forWholeGroups(body)` | The same, and also for the idle lanes of a block that is not full |
 * | `forEachMember(body)` | Every thread runs body(lane 0) for every member, with no barrier |
 * | `addUp(lane, place, sums)` | Called by all the lanes of a group. Adds their total to the group's sums at a place |
 * | `startEachLane(body)` | As forEachLane, with no barrier. The body may call `startCopy(to shared, from global)` |
 * | `finishCopies()` | Waits for those copies, and then a barrier |
 */
#pragma once

#include <cmath>
#include <cstddef>

#include "gpu/program/batch/program.hpp"
#include "gpu/program/tile_layout.hpp"

namespace quest::gpu::batch {

struct LaneSums {
    double values[numLaneSums] = {};
};

QUEST_HOST_DEVICE bool holds(Predicate predicate, unsigned address) {
#ifdef __CUDA_ARCH__
    return (__popc(predicate & (address | always)) & 1) != 0;
#else
    return hasOddParity(predicate & (address | always));
#endif
}

QUEST_HOST_DEVICE unsigned slotsWhere(SlotPredicate predicate, unsigned base) {
    return holds(predicate.atBase, base) ? ~predicate.slots : predicate.slots;
}

template <typename Address>
QUEST_HOST_DEVICE unsigned offsetOfSlot(const Address (&axes)[numAxes], int slot) {
    return ((slot & 1) != 0 ? axes[0] : 0) ^ ((slot & 2) != 0 ? axes[1] : 0) ^ ((slot & 4) != 0 ? axes[2] : 0);
}

/// Negates a number if bit `slot` of `slots` is set. On a GPU it leaves the floating-point units free.
QUEST_HOST_DEVICE double negatedAt(double number, unsigned slots, int slot) {
#ifdef __CUDA_ARCH__
    const unsigned sign = (slots << (31 - slot)) & always;
    return __hiloint2double(__double2hiint(number) ^ static_cast<int>(sign), __double2loint(number));
#else
    return hasBit(slots, slot) ? -number : number;
#endif
}

QUEST_HOST_DEVICE bool isFinite(double number) { return std::fabs(number) < HUGE_VAL; }

/// Where a lane's slots are in shared memory. Tiles are aligned to their size, so each offset takes just one XOR.
struct TileSlots {
    std::byte* shared;
    unsigned base;  ///< This and the axes count bytes.
    unsigned axes[numAxes];

    QUEST_HOST_DEVICE Amp& operator[](int slot) const {
        return *reinterpret_cast<Amp*>(shared + (base ^ offsetOfSlot(axes, slot)));
    }

    /// The slots at the places that differ by `flip`.
    [[nodiscard]] QUEST_HOST_DEVICE TileSlots flipped(unsigned flip) const {
        return {shared, base ^ (flip * unsigned{sizeof(Amp)}), {axes[0], axes[1], axes[2]}};
    }
};

struct Lane {
    const Program& program;
    const Arrays& arrays;
    std::byte* shared;  ///< The block's.
    int inBlock;        ///< The member's position among the block's.
    Index member;
    Index seat;
    int number;

    [[nodiscard]] QUEST_HOST_DEVICE const Shape& shape() const { return program.shape; }
    [[nodiscard]] QUEST_HOST_DEVICE bool isIdle() const { return member >= arrays.rows.numMembers; }
    [[nodiscard]] QUEST_HOST_DEVICE int stride() const { return shape().lanesPerMember; }

    [[nodiscard]] QUEST_HOST_DEVICE Amp* ketTile() const { return reinterpret_cast<Amp*>(shared) + firstOfTile(); }
    [[nodiscard]] QUEST_HOST_DEVICE Amp* braTile() const { return ketTile() + (1 << shape().numTileBits); }

    template <typename Place>
    [[nodiscard]] QUEST_HOST_DEVICE TileSlots slotsOfKet(unsigned base, const Place (&axes)[numAxes]) const {
        constexpr unsigned size = sizeof(Amp);
        return {shared, (firstOfTile() | base) * size, {axes[0] * size, axes[1] * size, axes[2] * size}};
    }

    /// Outside a stage, slot k has the place number + k * stride().
    [[nodiscard]] QUEST_HOST_DEVICE TileSlots slotsOfKet() const {
        const auto first = static_cast<unsigned>(stride());
        const unsigned axes[numAxes] = {first, 2 * first, 4 * first};
        return slotsOfKet(number, axes);
    }

    [[nodiscard]] QUEST_HOST_DEVICE TileSlots inBra(const TileSlots& ofKet) const {
        return ofKet.flipped(1U << shape().numTileBits);
    }

    [[nodiscard]] QUEST_HOST_DEVICE Amp* globalKet() const { return arrays.seatAmps + seat * shape().ampsPerSeat(); }
    [[nodiscard]] QUEST_HOST_DEVICE Amp* globalBra() const { return globalKet() + (Index{1} << shape().numBits); }

    /// The whole states, wherever they are.
    [[nodiscard]] QUEST_HOST_DEVICE Amp* ket() const { return shape().isTiled() ? globalKet() : ketTile(); }
    [[nodiscard]] QUEST_HOST_DEVICE Amp* bra() const { return shape().isTiled() ? globalBra() : braTile(); }

    /// Addresses of more bits than have been written hold zeros, which are not stored.
    [[nodiscard]] QUEST_HOST_DEVICE Amp ampAt(unsigned address, int numWrittenBits) const {
        return (address >> numWrittenBits) == 0 ? ket()[address] : Amp{0, 0};
    }

    [[nodiscard]] QUEST_HOST_DEVICE PreparedButterfly* butterflies() const { return inRecord<PreparedButterfly>(0); }

    /// Between passes, the butterflies' room holds a number for each lane, or one for each string of a read.
    [[nodiscard]] QUEST_HOST_DEVICE double* spareNumbers() const { return inRecord<double>(0); }

    [[nodiscard]] QUEST_HOST_DEVICE Leg& leg() const { return *inRecord<Leg>(shape().legOffset); }

    [[nodiscard]] QUEST_HOST_DEVICE double* sumsAt(int place, int group) const {
        return inRecord<double>(shape().sumsOffset) + (place * shape().groupsPerMember + group) * numLaneSums;
    }

    QUEST_HOST_DEVICE void clearSums(int numPlaces) const {
        QUEST_KEEP_LOOP
        for (int k = number; k < numPlaces * shape().groupsPerMember * numLaneSums; k += stride()) sumsAt(0, 0)[k] = 0;
    }

    [[nodiscard]] QUEST_HOST_DEVICE LaneSums totalAt(int place) const {
        LaneSums total;
        QUEST_KEEP_LOOP
        for (int group = 0; group < shape().groupsPerMember; group++) {
            QUEST_UNROLL
            for (int k = 0; k < numLaneSums; k++) total.values[k] += sumsAt(place, group)[k];
        }
        return total;
    }

    [[nodiscard]] QUEST_HOST_DEVICE double* energies() const {
        return arrays.rows.energies + member * shape().numObservables;
    }

    [[nodiscard]] QUEST_HOST_DEVICE ShotDecision* decisions() const {
        return arrays.decisions + member * shape().numDecisions;
    }

    QUEST_HOST_DEVICE void noteFault() const { arrays.faults[member] = 1; }

    QUEST_HOST_DEVICE void checkFinite(double value) const {
        if (!isFinite(value)) noteFault();
    }

private:
    [[nodiscard]] QUEST_HOST_DEVICE unsigned firstOfTile() const {
        return inBlock << (shape().numTileBits + (shape().wantsGradients ? 1 : 0));
    }

    template <typename T>
    [[nodiscard]] QUEST_HOST_DEVICE T* inRecord(int offset) const {
        return reinterpret_cast<T*>(shared + (shape().recordsOffset + inBlock * shape().recordBytes + offset));
    }
};

/// Starts a member in the zero state, with energies of 0 and no fault.
QUEST_HOST_DEVICE void startMember(const Lane& lane) {
    const Shape& shape = lane.shape();
    if (lane.number == 0) lane.arrays.faults[lane.member] = 0;
    QUEST_KEEP_LOOP
    for (int k = lane.number; k < shape.numObservables; k += lane.stride()) lane.energies()[k] = 0;
    if (shape.isTiled()) {
        if (lane.number == 0) lane.globalKet()[0] = {1, 0};
        return;
    }
    QUEST_UNROLL
    for (int slot = 0; slot < slotsPerLane; slot++)
        lane.ketTile()[lane.number + slot * lane.stride()] = {lane.number == 0 && slot == 0 ? 1.0 : 0.0, 0};
}

/// How many bits of addresses startMember writes.
QUEST_HOST_DEVICE int numBitsAtStart(const Shape& shape) { return shape.isTiled() ? 0 : shape.numBits; }

}  // namespace quest::gpu::batch
