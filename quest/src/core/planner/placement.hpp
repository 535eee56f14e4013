/** @file
 * Decides where qubits sit in the amplitude index: between passes, and when they return to their own bits.
 *
 * A wire is an index bit as it was when planning began. Queued operations name wires.
 */
#pragma once

#include <vector>

#include "core/backend/store.hpp"

namespace quest {

class Placement {
public:
    /// Wire w belongs at index bit home[w]. A tile's spare places go to wires of `universe`.
    Placement(const BitMap& home, Mask universe, TileShape shape) : home_(home), universe_(universe), shape_(shape) {}

    /// Each wire's index bit.
    [[nodiscard]] const BitMap& positions() const { return positions_; }

    /// The wires at the low bits, which the next tile must hold.
    [[nodiscard]] Mask lowWires() const { return positions_.inverse()(lowBits(shape_.numLowBits)); }

    /// A full tile that holds `needed` and the low wires. Its spare places go to wires that are not at home, and
    /// with `mustGoHome` it grows if that brings them all there.
    [[nodiscard]] Mask lastTile(Mask needed, bool mustGoHome) const;

    /// Rearranges a tile's wires as it is stored, which is free: wires of `nextTile` take the low bits, and the others
    /// go to their `target` if they can. So do wires of `swappable`, which are outside the tile, by swaps among them.
    /// With no next tile, pass 0. Returns the pass's destination.
    BitMap rearrange(Mask tile, Mask nextTile, const BitMap& target, Mask swappable);

    /// Where the wires should be after each of these tiles, so that the last brings them all home. It is the course
    /// that they would take if the passes ran backwards from there. Swaps outside the tiles let them join it.
    [[nodiscard]] std::vector<BitMap> wayBackFromHome(const std::vector<Mask>& tiles) const;

    [[nodiscard]] const BitMap& home() const { return home_; }

    /// The wires that belong at the low bits.
    [[nodiscard]] Mask homeLowWires() const { return home_.inverse()(lowBits(shape_.numLowBits)); }

    /// The permutation of index bits that would bring every wire home.
    [[nodiscard]] BitMap wayHome() const { return positions_.inverse().then(home_); }

    /// How many memory passes goHome would make: at most two.
    [[nodiscard]] int numPassesToRestore() const;

    void goHome(Store& store);

private:
    [[nodiscard]] Mask chooseLowWires(Mask candidates, const BitMap& target) const;
    void swapTowards(const BitMap& target, Mask wires);

    /// The wires of a tile that holds `needed` and whose pass brings every wire home, or 0 if it would be too large.
    [[nodiscard]] Mask tileThatGoesHome(Mask needed) const;

    BitMap positions_;
    BitMap home_;
    Mask universe_;
    TileShape shape_;
};

}  // namespace quest
