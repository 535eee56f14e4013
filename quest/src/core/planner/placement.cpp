#include "core/planner/placement.hpp"

#include <array>

namespace quest {

namespace {

std::vector<int> cycleFrom(int start, const BitMap& permutation) {
    std::vector<int> cycle{start};
    while (permutation[cycle.back()] != start) cycle.push_back(permutation[cycle.back()]);
    return cycle;
}

/// Any permutation is one set of disjoint swaps followed by another, as a rotation is two reflections.
std::array<BitMap, 2> splitIntoSwaps(const BitMap& permutation) {
    std::array<BitMap, 2> swaps;
    for (Mask rest = permutation.displaced(); rest != 0;) {
        const std::vector<int> cycle = cycleFrom(lowestBit(rest), permutation);
        const std::size_t length = cycle.size();
        for (std::size_t k = 0; k < length; k++) {
            swaps[0].assign(cycle[k], cycle[(length - k) % length]);
            swaps[1].assign(cycle[k], cycle[(length + 1 - k) % length]);
            rest &= ~bit(cycle[k]);
        }
    }
    return swaps;
}

}  // namespace

Mask Placement::lastTile(Mask needed) const {
    // A wire can go home only if the wire that sits there is in the tile too.
    const BitMap occupantOfHome = home_.then(positions_.inverse());
    const Mask astray = occupantOfHome.displaced();
    Mask tile = needed | lowWires();
    while (countBits(tile) < shape_.numBits && !isSubset(astray, tile)) {
        const Mask helpful = occupantOfHome(tile) & ~tile;
        tile |= bit(lowestBit(helpful != 0 ? helpful : astray & ~tile));
    }
    return topUp(tile, ~Mask{0}, shape_.numBits);
}

/// Prefers the wires that disturb the order least by sitting at the low bits.
Mask Placement::chooseLowWires(Mask candidates) const {
    const Mask atHomeThere = home_.inverse()(lowBits(shape_.numLowBits));
    const Mask astray = positions_.then(home_.inverse()).displaced();
    Mask chosen = 0;
    for (const Mask preferred : {atHomeThere, lowWires(), astray, candidates})
        chosen = topUp(chosen, preferred & candidates, shape_.numLowBits);
    return chosen;
}

BitMap Placement::rearrange(Mask tile, Mask nextTile) {
    const BitMap before = positions_;
    Mask vacant = before(tile);
    const auto seat = [&](Mask wires, Mask seats) {
        for (const BitMap* wish : {static_cast<const BitMap*>(&home_), &before, static_cast<const BitMap*>(nullptr)})
            for (const int wire : BitsOf(wires)) {
                const int position = wish != nullptr ? (*wish)[wire] : lowestBit(vacant & seats);
                if (!hasBit(vacant & seats, position)) continue;
                positions_.assign(wire, position);
                vacant &= ~bit(position);
                wires &= ~bit(wire);
            }
    };
    const Mask goingLow = chooseLowWires(tile & nextTile);
    seat(goingLow, lowBits(shape_.numLowBits));
    seat(tile & ~goingLow, ~Mask{0});
    return before.inverse().then(positions_);
}

bool Placement::canGoHomeInOneTile() const {
    return countBits(wayHome().displaced() | lowBits(shape_.numLowBits)) <= shape_.numBits;
}

int Placement::numPassesToRestore() const {
    const BitMap toHome = wayHome();
    if (toHome.isIdentity()) return 0;
    return canGoHomeInOneTile() || toHome.then(toHome).isIdentity() ? 1 : 2;
}

void Placement::goHome(Store& store) {
    const BitMap toHome = wayHome();
    if (toHome.isIdentity()) return;
    if (canGoHomeInOneTile()) {
        store.run({topUp(toHome.displaced(), ~Mask{0}, shape_.numBits), {}, toHome});
    } else {
        for (const BitMap& swaps : splitIntoSwaps(toHome))
            if (!swaps.isIdentity()) store.swapBits(swaps);
    }
    positions_ = home_;
}

}  // namespace quest
