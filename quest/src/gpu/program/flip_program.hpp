/** @file
 * Classical logic on indices, which tells each amplitude where it comes from.
 *
 * A thread takes a word of 64 indices. It keeps a slice for each index bit, holding that bit of all 64, so one step
 * applies a Toffoli gate to them all.
 */
#pragma once

#include "core/base/amplitude.hpp"
#include "gpu/program/tile_layout.hpp"

namespace quest::gpu {

inline constexpr int numWordBits = 6;

/// ANDs two slices, each perhaps inverted, into a condition, and XORs that into a third. A longer gate takes several.
struct alignas(16) FlipStep {
    /// The first two are whole gates whose controls must be 1, which take fewer instructions.
    enum class Kind : std::uint8_t { oneControl, twoControls, general };

    int controls[2];
    int target;
    Kind kind;
    std::int8_t inversions[2];  ///< -1 to invert that control, and else 0.
    std::int8_t endsGate;       ///< -1 in the last step of a gate, and else 0.
};

struct FlipProgram {
    const FlipStep* steps = nullptr;
    int numSteps = 0;
    int numBits = 0;

    Mask span = 0;     ///< The index bits that one launch runs through.
    Mask moved = 0;    ///< The bits in which an index is expected to differ from its source.
    Mask watched = 0;  ///< The other bits in which it might.

    /// The six bits of the span in which a word's indices differ, the fastest first; and the same bits when the span's
    /// are numbered from 0.
    Mask wordBits[numWordBits] = {};
    Mask wordPlaces[numWordBits] = {};

    /// After the index bits come a slice of ones, for missing controls, and one that takes unwanted results.
    [[nodiscard]] QUEST_HOST_DEVICE int ones() const { return numBits; }
    [[nodiscard]] QUEST_HOST_DEVICE int sink() const { return numBits + 1; }
    [[nodiscard]] QUEST_HOST_DEVICE int numSlices() const { return numBits + 2; }

    /// The position of a word's first index within the span.
    [[nodiscard]] QUEST_HOST_DEVICE Mask placeOf(Index word) const {
        return insertZeros(word, select(wordPlaces, ~0U));
    }

    /// The union of the members that the bits of `number` choose.
    QUEST_HOST_DEVICE static Mask select(const Mask (&members)[numWordBits], unsigned number) {
        Mask all = 0;
        QUEST_UNROLL
        for (int k = 0; k < numWordBits; k++) all |= hasBit(number, k) ? members[k] : 0;
        return all;
    }
};

/// One thread's slices, which lie `stride` apart.
class FlipWord {
public:
    QUEST_HOST_DEVICE FlipWord(const FlipProgram& program, Mask* slices, unsigned stride)
        : program_(program), slices_(slices), stride_(stride) {}

    /// Runs the steps. Afterwards, each moved or watched bit's slice marks the indices whose source differs in that
    /// bit.
    QUEST_HOST_DEVICE void run(Mask firstIndex) {
        for (int position = 0; position < program_.numBits; position++) slice(position) = initial(position, firstIndex);
        slice(program_.ones()) = ~Mask{0};
        slice(program_.sink()) = 0;
        Mask condition = ~Mask{0};
        for (int k = 0; k < program_.numSteps; k++) {
            const FlipStep step = program_.steps[k];
            const Mask first = slice(step.controls[0]);
            if (step.kind != FlipStep::Kind::general) {
                slice(step.target) ^= step.kind == FlipStep::Kind::oneControl ? first : first & slice(step.controls[1]);
                continue;
            }
            condition &= (first ^ spread(step.inversions[0])) & (slice(step.controls[1]) ^ spread(step.inversions[1]));
            slice(step.target) ^= condition;
            condition |= spread(step.endsGate);
        }
        for (Mask rest = program_.moved | program_.watched; rest != 0; rest &= rest - 1)
            slice(lowestBit(rest)) ^= initial(lowestBit(rest), firstIndex);
    }

    [[nodiscard]] QUEST_HOST_DEVICE Mask changedAmong(Mask bits) const {
        Mask changed = 0;
        for (Mask rest = bits; rest != 0; rest &= rest - 1)
            if (slice(lowestBit(rest)) != 0) changed |= bit(lowestBit(rest));
        return changed;
    }

    /// Copies the sources of a word's indices to their places in `gathered`, several at a time to hide the latency.
    template <typename T>
    QUEST_HOST_DEVICE void gather(const Amplitude<T>* amps, Mask firstIndex, Amplitude<T>* gathered) const {
        constexpr int batchLength = 8;
        QUEST_KEEP_LOOP
        for (int first = 0; first < 1 << numWordBits; first += batchLength) {
            Mask sources[batchLength];
            const Mask index = firstIndex | FlipProgram::select(program_.wordBits, first);
            QUEST_UNROLL
            for (int k = 0; k < batchLength; k++) sources[k] = index | FlipProgram::select(program_.wordBits, k);
            for (Mask rest = program_.moved; rest != 0; rest &= rest - 1) {
                const auto differences = static_cast<unsigned>(slice(lowestBit(rest)) >> first);
                QUEST_UNROLL
                for (int k = 0; k < batchLength; k++)
                    if (((differences >> k) & 1) != 0) sources[k] ^= rest & ~(rest - 1);
            }
            Amplitude<T> loaded[batchLength];
            QUEST_UNROLL
            for (int k = 0; k < batchLength; k++) loaded[k] = amps[sources[k]];
            Amplitude<T>* const batch = gathered + FlipProgram::select(program_.wordPlaces, first);
            QUEST_UNROLL
            for (int k = 0; k < batchLength; k++) batch[FlipProgram::select(program_.wordPlaces, k)] = loaded[k];
        }
    }

private:
    [[nodiscard]] QUEST_HOST_DEVICE Mask& slice(int number) const { return slices_[number * stride_]; }
    QUEST_HOST_DEVICE static Mask spread(std::int8_t flag) { return static_cast<Mask>(Index{flag}); }

    [[nodiscard]] QUEST_HOST_DEVICE Mask initial(int position, Mask firstIndex) const {
        Mask result = hasBit(firstIndex, position) ? ~Mask{0} : 0;
        // Runs of zeros and ones in turn, which double in length with each bit of the word.
        Mask pattern = ~Mask{0};
        QUEST_UNROLL
        for (int k = numWordBits - 1; k >= 0; k--) {
            pattern = k == numWordBits - 1 ? ~lowBits(32) : pattern ^ (pattern >> (1 << k));
            if (program_.wordBits[k] == bit(position)) result = pattern;
        }
        return result;
    }

    const FlipProgram& program_;
    Mask* slices_;
    unsigned stride_;
};

}  // namespace quest::gpu
