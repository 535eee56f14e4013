/** @file
 * The portable stage: a thread holds a block of 16 amplitudes in registers, and applies gates to it one by one.
 *
 * Registers cannot be indexed at run time, so each instruction exists once for every choice of slots. No thread talks
 * to another, so nothing here depends on the width of a warp.
 */
#pragma once

#include "core/base/amplitude.hpp"
#include "core/operations/operation.hpp"
#include "gpu/program/tile_layout.hpp"

namespace quest::gpu {

inline constexpr int numSlotPairs = 6;

/// An opcode is one of these, plus the slot or slotPairNumber if it has any. `data` means the instruction's operands.
namespace opcode {
enum : std::uint8_t {
    matrix = 0,                             ///< The 2x2 matrix in data.
    realMatrix = matrix + numSlots,         ///< A real 2x2 matrix, at half the cost.
    crossMatrix = realMatrix + numSlots,    ///< Real on the diagonal and imaginary off it, also at half the cost.
    maskedMatrix = crossMatrix + numSlots,  ///< A 2x2 matrix, on the enabled amplitudes.
    flip = maskedMatrix + numSlots,         ///< X on the enabled amplitudes.
    scaleSlot = flip + numSlots,            ///< `gather`, then applies the thread's factor where the slot is 1.
    scalePair = scaleSlot + numSlots,       ///< Multiplies by data[0] where both slots are 1.
    pairMatrix = scalePair + numSlotPairs,  ///< A 4x4 matrix, on the enabled amplitudes.
    gather = pairMatrix + numSlotPairs,     ///< Multiplies the thread's factor by an entry from two tables of 16.
    scaleAll,                               ///< `gather`, then applies the thread's factor to the whole block.
    diagonal,                               ///< Multiplies the enabled amplitudes by a selected row of 16.
    parityDiagonal,                         ///< The same, with the row chosen by parity.
    pauli,                                  ///< data[32] * amplitude + (a row chosen by parity) * partner.
    blockMatrix                             ///< A 16x16 matrix.
};
}  // namespace opcode

QUEST_HOST_DEVICE constexpr int slotPairNumber(int low, int high) { return high * (high - 1) / 2 + low; }

struct alignas(16) Instruction {
    Controls controls;  ///< On the bits that are not slots.
    Mask operand = 0;   ///< The bits whose parity counts, or two selectors.
    unsigned data = 0;
    std::uint16_t enabled = 0;  ///< The amplitudes of the block that pass the controls on slots.
    std::uint8_t code = 0;
    std::uint8_t partner = 0;  ///< The slots in which an amplitude and its partner differ.

    void setSelectors(Selector first, Selector second = {}) {
        operand = first.positions | (Mask{second.positions} << 32);
    }
    [[nodiscard]] QUEST_HOST_DEVICE Selector selector(int k) const {
        return {static_cast<unsigned>(operand >> (32 * k))};
    }
};

struct RegisterStage {
    static constexpr int maxBlockBits = maxTileBits - numSlots;

    std::uint16_t slotOffsets[numSlots] = {};

    /// The share's other bits, which number the blocks.
    std::uint16_t blockOffsets[maxBlockBits] = {};
    std::uint8_t blockPositions[maxBlockBits] = {};

    std::uint8_t clusterPositions[maxClusterBits] = {};

    unsigned firstInstruction = 0;
    unsigned endInstruction = 0;

    [[nodiscard]] QUEST_HOST_DEVICE Mask indexOfShare(unsigned clusterBits) const {
        Mask index = 0;
        QUEST_UNROLL
        for (int k = 0; k < maxClusterBits; k++) index |= Mask{(clusterBits >> k) & 1} << clusterPositions[k];
        return index;
    }
};

/// One thread's block of amplitudes during a stage. The tile holds them as T, and the thread computes in C.
template <typename T, typename C>
class RegisterBlock {
public:
    using Amp = Amplitude<C>;

    QUEST_HOST_DEVICE RegisterBlock(Amplitude<T>* tile, const RegisterStage& stage, unsigned number,
                                    Mask firstIndexOfShare)
        : tile_(tile), stage_(stage), offset_(combine(stage.blockOffsets, number)), index_(firstIndexOfShare) {
        QUEST_UNROLL
        for (int k = 0; k < RegisterStage::maxBlockBits; k++)
            index_ |= Mask{(number >> k) & 1} << stage.blockPositions[k];
    }

    QUEST_HOST_DEVICE void run(const Instruction* __restrict__ instructions, const Amp* __restrict__ data) {
        load();
        const Instruction* const end = instructions + stage_.endInstruction;
        for (const Instruction* next = instructions + stage_.firstInstruction; next != end; next++) {
            const Instruction instruction = *next;
            if (instruction.controls.admit(index_)) execute(instruction, data + instruction.data);
        }
        store();
    }

private:
#define QUEST_FOR_EACH_AMPLITUDE(i) \
    QUEST_UNROLL for (int i = 0; (i) < blockLength; (i)++)  // NOLINT(*-macro-parentheses)

    QUEST_HOST_DEVICE Amplitude<T>& home(unsigned i) const { return tile_[offset_ ^ combine(stage_.slotOffsets, i)]; }
    QUEST_HOST_DEVICE void load() { QUEST_FOR_EACH_AMPLITUDE(i) amps_[i] = convertTo<C>(home(i)); }
    QUEST_HOST_DEVICE void store() const { QUEST_FOR_EACH_AMPLITUDE(i) home(i) = convertTo<T>(amps_[i]); }

    template <int Slot, typename Update>
    QUEST_HOST_DEVICE void forEachPair(unsigned enabled, const Update& update) {
        QUEST_FOR_EACH_AMPLITUDE(i) {
            if (!hasBit(i, Slot) && ((enabled >> i) & 1) != 0) update(amps_[i], amps_[i | (1 << Slot)]);
        }
    }

    template <int Code, int Slot>
    QUEST_HOST_DEVICE void applyMatrix(unsigned enabled, const Amp* data) {
        const Amp a = data[0];
        const Amp b = data[1];
        const Amp c = data[2];
        const Amp d = data[3];
        forEachPair<Slot>(Code == opcode::maskedMatrix ? enabled : ~0U, [&](Amp& low, Amp& high) {
            const Amp x = low;
            const Amp y = high;
            if constexpr (Code == opcode::realMatrix) {
                low = a.re * x + b.re * y;
                high = d.re * y + c.re * x;
            } else if constexpr (Code == opcode::crossMatrix) {
                low = a.re * x + b.im * Amp{-y.im, y.re};
                high = d.re * y + c.im * Amp{-x.im, x.re};
            } else {
                low = multiplyAdd(a, x, b * y);
                high = multiplyAdd(d, y, c * x);
            }
        });
    }

    template <int Slot>
    QUEST_HOST_DEVICE void flip(unsigned enabled) {
        forEachPair<Slot>(enabled, [](Amp& low, Amp& high) {
            const Amp old = low;
            low = high;
            high = old;
        });
    }

    template <int Low, int High>
    QUEST_HOST_DEVICE void applyPairMatrix(unsigned enabled, const Amp* data) {
        QUEST_FOR_EACH_AMPLITUDE(i) {
            if (hasBit(i, Low) || hasBit(i, High) || ((enabled >> i) & 1) == 0) continue;
            const auto member = [i](int k) { return i | ((k & 1) << Low) | ((k >> 1) << High); };
            const Amp old[] = {amps_[member(0)], amps_[member(1)], amps_[member(2)], amps_[member(3)]};
            QUEST_UNROLL
            for (int row = 0; row < 4; row++) {
                Amp sum = data[4 * row] * old[0];
                QUEST_UNROLL
                for (int column = 1; column < 4; column++) sum = multiplyAdd(data[4 * row + column], old[column], sum);
                amps_[member(row)] = sum;
            }
        }
    }

    template <int Slots>
    QUEST_HOST_DEVICE void scale(Amp factor) {
        QUEST_FOR_EACH_AMPLITUDE(i) {
            if ((i & Slots) == Slots) amps_[i] = factor * amps_[i];
        }
    }

    QUEST_HOST_DEVICE void gather(const Instruction& instruction, const Amp* data) {
        factor_ =
            factor_ * (data[instruction.selector(0)(index_)] * data[blockLength + instruction.selector(1)(index_)]);
    }

    template <int Slots>
    QUEST_HOST_DEVICE void applyFactor(const Instruction& instruction, const Amp* data) {
        gather(instruction, data);
        scale<Slots>(factor_);
        factor_ = {1, 0};
    }

    QUEST_HOST_DEVICE const Amp* rowByParity(const Instruction& instruction, const Amp* data) const {
        return hasOddParity(index_ & instruction.operand) ? data + blockLength : data;
    }

    QUEST_HOST_DEVICE void applyDiagonal(const Instruction& instruction, const Amp* data) {
        const Amp* row = instruction.code == opcode::diagonal ? data + blockLength * instruction.selector(0)(index_)
                                                              : rowByParity(instruction, data);
        QUEST_FOR_EACH_AMPLITUDE(i) {
            if (((instruction.enabled >> i) & 1) != 0) amps_[i] = row[i] * amps_[i];
        }
    }

    /// This and applyBlockMatrix index the block at run time, so they go through shared memory.
    QUEST_HOST_DEVICE void applyPauli(const Instruction& instruction, const Amp* data) {
        store();
        const Amp* row = rowByParity(instruction, data);
        const Amp own = data[2 * blockLength];
        const unsigned partners = offset_ ^ combine(stage_.slotOffsets, instruction.partner);
        QUEST_FOR_EACH_AMPLITUDE(i) {
            if (((instruction.enabled >> i) & 1) != 0)
                amps_[i] =
                    multiplyAdd(own, amps_[i], row[i] * convertTo<C>(tile_[partners ^ combine(stage_.slotOffsets, i)]));
        }
    }

    QUEST_HOST_DEVICE void applyBlockMatrix(const Amp* data) {
        QUEST_KEEP_LOOP
        for (int row = 0; row < blockLength; row++) {
            Amp sum{0, 0};
            QUEST_FOR_EACH_AMPLITUDE(i) sum = multiplyAdd(data[blockLength * row + i], amps_[i], sum);
            home(row) = convertTo<T>(sum);
        }
        load();
    }

    QUEST_HOST_DEVICE void execute(const Instruction& instruction, const Amp* data) {
        const unsigned enabled = instruction.enabled;
        // clang-format off
#define QUEST_SLOT_CASES(slot)                                                                                    \
    case opcode::matrix + (slot):       return applyMatrix<opcode::matrix, (slot)>(enabled, data);                \
    case opcode::realMatrix + (slot):   return applyMatrix<opcode::realMatrix, (slot)>(enabled, data);            \
    case opcode::crossMatrix + (slot):  return applyMatrix<opcode::crossMatrix, (slot)>(enabled, data);           \
    case opcode::maskedMatrix + (slot): return applyMatrix<opcode::maskedMatrix, (slot)>(enabled, data);          \
    case opcode::flip + (slot):         return flip<(slot)>(enabled);                                             \
    case opcode::scaleSlot + (slot):    return applyFactor<1 << (slot)>(instruction, data);
#define QUEST_PAIR_CASES(low, high)                                                                               \
    case opcode::scalePair + slotPairNumber(low, high):  return scale<(1 << (low)) | (1 << (high))>(data[0]);     \
    case opcode::pairMatrix + slotPairNumber(low, high): return applyPairMatrix<(low), (high)>(enabled, data);
        switch (instruction.code) {
            QUEST_SLOT_CASES(0) QUEST_SLOT_CASES(1) QUEST_SLOT_CASES(2) QUEST_SLOT_CASES(3)
            QUEST_PAIR_CASES(0, 1) QUEST_PAIR_CASES(0, 2) QUEST_PAIR_CASES(1, 2)
            QUEST_PAIR_CASES(0, 3) QUEST_PAIR_CASES(1, 3) QUEST_PAIR_CASES(2, 3)
            case opcode::gather:         return gather(instruction, data);
            case opcode::scaleAll:       return applyFactor<0>(instruction, data);
            case opcode::diagonal:
            case opcode::parityDiagonal: return applyDiagonal(instruction, data);
            case opcode::pauli:          return applyPauli(instruction, data);
            default:                     return applyBlockMatrix(data);
        }
        // clang-format on
#undef QUEST_SLOT_CASES
#undef QUEST_PAIR_CASES
#undef QUEST_FOR_EACH_AMPLITUDE
    }

    Amplitude<T>* tile_;
    const RegisterStage& stage_;
    unsigned offset_;
    Mask index_;  ///< Of the block's first amplitude.
    Amp factor_{1, 0};
    Amp amps_[blockLength] = {};
};

}  // namespace quest::gpu
