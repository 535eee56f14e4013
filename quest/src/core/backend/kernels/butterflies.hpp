/** @file
 * A pass of butterflies over the Pauli tiles of tile_cover.hpp.
 *
 * A butterfly sends each amplitude a[j] to stay * a[j] + cross * a[j ^ flip]. The two factors come from a table, whose
 * key is a few parities of j. A rotation about a Pauli string of any weight is one butterfly, and so is a product of
 * rotations whose strings have their X and Y on the same qubits.
 */
#pragma once

#include <cstring>
#include <vector>

#include "core/backend/kernels/tile_cover.hpp"

namespace quest::kernels {

/// An item is this many pairs of amplitudes.
inline constexpr int butterflyPairBits = 3;
inline constexpr int minButterflyTileBits = butterflyPairBits + 1;

struct alignas(16) Butterfly {
    static constexpr int maxKeyBits = 5;

    /// What the table holds for each key.
    enum class Form : std::uint8_t {
        real,       ///< (stay, cross), both real. A partner has the same stay, and `partnerSign` times the cross.
        imaginary,  ///< The same, where cross stands for i times itself.
        diagonal,   ///< stay. The flip is arbitrary.
        general,    ///< stay, and then cross.
        overlap,    ///< g, for the sum of Im conj(bra[j]) g ket[j ^ flip] in butterfly_pairs.hpp. The flip may be 0.
    };

    /// Bit k of a key is the parity of keyMasks[k] with the bits (tile, place), with the place lowest.
    std::array<Mask, maxKeyBits> keyMasks{};
    Mask keysOfPairs = 0;  ///< Byte k is what an item's pair k, or an overlap's place k, adds to the key of its first.
    int numKeyBits = 0;
    int table = 0;  ///< Where its entries start.
    int flip = 0;
    int pivot = 0;  ///< The highest bit of the flip.
    int keyOfFlip = 0;
    Form form = Form::general;
    std::int8_t partnerSign = 1;

    [[nodiscard]] QUEST_HOST_DEVICE int keyAt(Mask position) const {
        int key = 0;
        for (int k = 0; k < maxKeyBits; k++) key |= (countBits(keyMasks[k] & position) & 1) << k;
        return key;
    }

    /// The lower place of a pair.
    [[nodiscard]] QUEST_HOST_DEVICE int placeOf(int pair) const { return pair + (pair & -(1 << pivot)); }
};

struct ButterflyPass {
    PauliPass tiles;
    int numTileBits = 0;
    std::vector<Butterfly> butterflies;
    std::vector<Sum> tables;
    Index numGates = 0;
};

template <typename T>
struct ButterflyTiles {
    using Form = Butterfly::Form;

    static constexpr KernelInfo info{"quest::butterflyPass"};
    Amplitude<T>* amps;
    const Butterfly* butterflies;
    const Sum* tables;
    PauliPass pass;  ///< Its terms are the butterflies.
    int numTileBits;
    Index numTiles;

    [[nodiscard]] std::size_t tileBytes() const { return sizeof(Sum) << numTileBits; }

    /// Most butterflies are rotations, which cost two products and a sum for each part of an amplitude.
    [[nodiscard]] Work cost() const {
        return repeated(modifies<Amplitude<T>>() + flops(6 * pass.numTerms), powerOfTwo(numTileBits));
    }

    template <typename Team>
    QUEST_HOST_DEVICE void operator()(Index number, Team team, void* memory) const {
        auto* const tile = static_cast<Sum*>(memory);
        const Mask start = insertZeros(number, pass.pivots);
        loadTile(amps, pass, numTileBits, start, team, tile);
        team.synchronise();
        for (Index k = 0; k < pass.numTerms; k++) {
            const Butterfly butterfly = butterflies[k];
            for (int item = team.rank(); item < numItems(); item += team.size())
                applyToItem(butterfly, tile, number, item);
            team.synchronise();
        }
        storeTile(tile, pass, numTileBits, start, team, amps);
        team.synchronise();
    }

    [[nodiscard]] QUEST_HOST_DEVICE int numItems() const { return 1 << (numTileBits - minButterflyTileBits); }

    QUEST_HOST_DEVICE void applyToItem(const Butterfly& butterfly, Sum* tile, Index number, int item) const {
        if (butterfly.form == Form::real)
            apply<Form::real>(butterfly, tile, number, item);
        else if (butterfly.form == Form::imaginary)
            apply<Form::imaginary>(butterfly, tile, number, item);
        else if (butterfly.form == Form::diagonal)
            apply<Form::diagonal>(butterfly, tile, number, item);
        else
            apply<Form::general>(butterfly, tile, number, item);
    }

private:
    template <Form form>
    QUEST_HOST_DEVICE void apply(const Butterfly& butterfly, Sum* tile, Index number, int item) const {
        // A batch is read before any of it is stored, so that its loads are in flight together.
        constexpr int batch = form == Form::general ? 2 : 4;
        const int base = butterfly.placeOf(item);
        const int baseKey = butterfly.keyAt((static_cast<Mask>(number) << numTileBits) | base);
        const int flip = butterfly.flip;
        const int fromPivot = -(1 << butterfly.pivot);
        const int keyOfFlip = butterfly.keyOfFlip;
        const Mask keysOfPairs = butterfly.keysOfPairs;
        const Real partnerSign = butterfly.partnerSign;
        const Sum* const table = tables + butterfly.table;
        for (int first = 0; first < 1 << butterflyPairBits; first += batch) {
            std::array<int, batch> places{};
            std::array<Sum, batch> lower{};
            std::array<Sum, batch> higher{};
            for (int k = 0; k < batch; k++) {
                const int pair = (first + k) * numItems();
                const int key = baseKey ^ static_cast<int>((keysOfPairs >> (8 * (first + k))) & 0xFF);
                places[k] = base ^ (pair + (pair & fromPivot));
                const Sum x = tile[places[k]];
                const Sum y = tile[places[k] ^ flip];
                if constexpr (form == Form::general) {
                    lower[k] = multiplyAdd(table[2 * key], x, table[2 * key + 1] * y);
                    higher[k] = multiplyAdd(table[2 * (key ^ keyOfFlip)], y, table[2 * (key ^ keyOfFlip) + 1] * x);
                } else if constexpr (form == Form::diagonal) {
                    lower[k] = table[key] * x;
                    higher[k] = table[key ^ keyOfFlip] * y;
                } else {
                    const Sum factors = table[key];
                    lower[k] = factors.re * x + factors.im * turned<form>(y);
                    higher[k] = factors.re * y + (partnerSign * factors.im) * turned<form>(x);
                }
            }
            for (int k = 0; k < batch; k++) {
                tile[places[k]] = lower[k];
                tile[places[k] ^ flip] = higher[k];
            }
        }
    }

    template <Form form>
    static QUEST_HOST_DEVICE Sum turned(Sum amp) {
        return form == Form::imaginary ? Sum{-amp.im, amp.re} : amp;
    }
};

/// Calls `launch` with the pass's body, whose tables last as long as that call.
template <typename Executor, typename T, typename Launch>
void withButterflyTiles(Executor& executor, Amplitude<T>* amps, int numBits, const ButterflyPass& pass,
                        const Launch& launch) {
    // Only an executor's last upload is valid, so the butterflies follow the tables in one.
    std::vector<Sum> block = pass.tables;
    const std::size_t bytes = pass.butterflies.size() * sizeof(Butterfly);
    block.resize(block.size() + bytes / sizeof(Sum) + 1);
    std::memcpy(&block[pass.tables.size()], pass.butterflies.data(), bytes);
    const Sum* const tables = executor.upload(block);

    PauliPass tiles = pass.tiles;
    tiles.numTerms = static_cast<Index>(pass.butterflies.size());
    const auto* const butterflies = reinterpret_cast<const Butterfly*>(tables + pass.tables.size());
    launch(
        ButterflyTiles<T>{amps, butterflies, tables, tiles, pass.numTileBits, powerOfTwo(numBits - pass.numTileBits)});
}

}  // namespace quest::kernels
