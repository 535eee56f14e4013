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
    /// Wire w belongs at index bit home[w].
    Placement(const BitMap& home, TileShape shape) : home_(home), shape_(shape) {}

    /// Each wire's index bit.
    [[nodiscard]] const BitMap& positions() const { return positions_; }

    /// The wires at the low bits, which the next tile must hold.
    [[nodiscard]] Mask lowWires() const { return positions_.inverse()(lowBits(shape_.numLowBits)); }

    /// A full tile that holds `needed` and the low wires, with its spare places given to wires that are not at home.
    [[nodiscard]] Mask lastTile(Mask needed) const;

    /// Rearranges a tile's wires as it is stored, which is free: wires of `nextTile` take the low bits, and the others
    /// go home if they can. With no next tile, pass 0. Returns the pass's destination.
    BitMap rearrange(Mask tile, Mask nextTile);

    /// The permutation of index bits that would bring every wire home.
    [[nodiscard]] BitMap wayHome() const { return positions_.inverse().then(home_); }

    /// How many memory passes goHome would make: at most two.
    [[nodiscard]] int numPassesToRestore() const;

    void goHome(Store& store);

private:
    [[nodiscard]] Mask chooseLowWires(Mask candidates) const;
    [[nodiscard]] bool canGoHomeInOneTile() const;

    BitMap positions_;
    BitMap home_;
    TileShape shape_;
};

}  // namespace quest
