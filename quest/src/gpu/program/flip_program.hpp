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
struct alignas(8) FlipStep {
    std::uint8_t controls[2];
    std::uint8_t target;
    std::int8_t inversions[2];  ///< 0 or -1.
    std::int8_t endsGate;       ///< Likewise.
};

struct FlipProgram {
    const FlipStep* steps = nullptr;
    int numSteps = 0;
    int numBits = 0;

    Mask span = 0;        ///< The index bits that one launch runs through.
    Mask moved = 0;       ///< Holds every bit in which an index can differ from its source.
    Mask wordBits = 0;    ///< Six of the span's, in which a word's indices differ.
    Mask wordPlaces = 0;  ///< The same, when the span's bits are numbered from 0.

    /// After the index bits come a slice of ones, for missing controls, and one that takes unwanted results.
    [[nodiscard]] QUEST_HOST_DEVICE int ones() const { return numBits; }
    [[nodiscard]] QUEST_HOST_DEVICE int sink() const { return numBits + 1; }
    [[nodiscard]] QUEST_HOST_DEVICE int numSlices() const { return numBits + 2; }

    /// Where a word's first index stands among those of the span.
    [[nodiscard]] QUEST_HOST_DEVICE Mask placeOf(Index word) const { return insertZeros(word, wordPlaces); }
};

/// One thread's slices, which lie `stride` apart.
class FlipWord {
public:
    QUEST_HOST_DEVICE FlipWord(const FlipProgram& program, Mask* slices, unsigned stride)
        : program_(program), slices_(slices), stride_(stride) {}

    /// Leaves in each moved bit's slice where the sources differ from the indices.
    QUEST_HOST_DEVICE void run(Mask firstIndex) {
        for (int position = 0; position < program_.numBits; position++) slice(position) = initial(position, firstIndex);
        slice(program_.ones()) = ~Mask{0};
        slice(program_.sink()) = 0;
        Mask condition = ~Mask{0};
        for (int k = 0; k < program_.numSteps; k++) {
            const FlipStep step = program_.steps[k];
            condition &= (slice(step.controls[0]) ^ spread(step.inversions[0])) &
                         (slice(step.controls[1]) ^ spread(step.inversions[1]));
            slice(step.target) ^= condition;
            condition |= spread(step.endsGate);
        }
        for (Mask rest = program_.moved; rest != 0; rest &= rest - 1)
            slice(lowestBit(rest)) ^= initial(lowestBit(rest), firstIndex);
    }

    [[nodiscard]] QUEST_HOST_DEVICE Mask changedBits() const {
        Mask changed = 0;
        for (Mask rest = program_.moved; rest != 0; rest &= rest - 1)
            if (slice(lowestBit(rest)) != 0) changed |= bit(lowestBit(rest));
        return changed;
    }

    /// Copies the sources of a word's indices to their places in `gathered`, several at a time to hide the latency.
    template <typename T>
    QUEST_HOST_DEVICE void gather(const Amplitude<T>* amps, Mask firstIndex, Amplitude<T>* gathered) const {
        constexpr int batchLength = 8;
        Mask index = 0;
        Mask place = 0;
        QUEST_KEEP_LOOP
        for (int first = 0; first < 1 << numWordBits; first += batchLength) {
            Mask sources[batchLength];
            QUEST_UNROLL
            for (Mask& source : sources) {
                source = firstIndex | index;
                index = nextWithin(program_.wordBits, index);
            }
            for (Mask rest = program_.moved; rest != 0; rest &= rest - 1) {
                const auto differences = static_cast<unsigned>(slice(lowestBit(rest)) >> first);
                QUEST_UNROLL
                for (int k = 0; k < batchLength; k++)
                    if (((differences >> k) & 1) != 0) sources[k] ^= rest & ~(rest - 1);
            }
            Amplitude<T> loaded[batchLength];
            QUEST_UNROLL
            for (int k = 0; k < batchLength; k++) loaded[k] = amps[sources[k]];
            QUEST_UNROLL
            for (const Amplitude<T>& amplitude : loaded) {
                gathered[place] = amplitude;
                place = nextWithin(program_.wordPlaces, place);
            }
        }
    }

private:
    [[nodiscard]] QUEST_HOST_DEVICE Mask& slice(int number) const { return slices_[number * stride_]; }
    QUEST_HOST_DEVICE static Mask nextWithin(Mask bits, Mask value) { return (value - bits) & bits; }
    QUEST_HOST_DEVICE static Mask spread(std::int8_t flag) { return static_cast<Mask>(Index{flag}); }

    [[nodiscard]] QUEST_HOST_DEVICE Mask initial(int position, Mask firstIndex) const {
        if (!hasBit(program_.wordBits, position)) return hasBit(firstIndex, position) ? ~Mask{0} : 0;
        // Runs of zeros and ones in turn, which double in length with each bit of the word.
        const int rank = countBits(program_.wordBits & lowBits(position));
        Mask pattern = ~lowBits(32);
        for (int length = 16; length >= 1 << rank; length /= 2) pattern ^= pattern >> length;
        return pattern;
    }

    const FlipProgram& program_;
    Mask* slices_;
    unsigned stride_;
};

}  // namespace quest::gpu
