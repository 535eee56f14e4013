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

Mask Placement::tileThatGoesHome(Mask needed) const {
    // A wire can go home only if the wire that sits there moves with it.
    const BitMap occupantOfHome = home_.then(positions_.inverse());
    const Mask astray = occupantOfHome.displaced();
    const Mask inLongCycles = occupantOfHome.then(occupantOfHome).displaced();
    const auto holding = [&](Mask wires) {
        Mask tile = needed | lowWires() | wires;
        tile = topUp(tile | occupantOfHome(tile), universe_ & ~astray, shape_.numBits);
        while (countBits(tile) < shape_.numBits) {
            const int wire = lowestBit(universe_ & ~tile);
            tile |= bit(wire) | bit(occupantOfHome[wire]);
        }
        return tile;
    };
    if (const Mask tile = holding(inLongCycles); countBits(tile) <= shape_.maxBitsToSwapOutside) return tile;
    const Mask tile = holding(astray);
    return countBits(tile) <= shape_.mostBits() ? tile : 0;
}

Mask Placement::lastTile(Mask needed, bool mustGoHome) const {
    if (const Mask tile = mustGoHome ? tileThatGoesHome(needed) : 0) return tile;
    const BitMap occupantOfHome = home_.then(positions_.inverse());
    const Mask astray = occupantOfHome.displaced();
    Mask tile = needed | lowWires();
    while (countBits(tile) < shape_.numBits && !isSubset(astray, tile)) {
        const Mask helpful = occupantOfHome(tile) & ~tile;
        tile |= bit(lowestBit(helpful != 0 ? helpful : astray & ~tile));
    }
    return topUp(tile, universe_, shape_.numBits);
}

/// Prefers the wires that disturb the order least by sitting at the low bits.
Mask Placement::chooseLowWires(Mask candidates, const BitMap& target) const {
    const Mask wantedThere = target.inverse()(lowBits(shape_.numLowBits));
    const Mask astray = positions_.then(target.inverse()).displaced();
    Mask chosen = 0;
    for (const Mask preferred : {wantedThere, lowWires(), astray, candidates})
        chosen = topUp(chosen, preferred & candidates, shape_.numLowBits);
    return chosen;
}

void Placement::swapTowards(const BitMap& target, Mask wires) {
    if (wires == 0) return;
    const BitMap occupant = target.then(positions_.inverse());
    for (const int wire : BitsOf(wires & occupant.displaced())) {
        const Mask pair = bit(wire) | bit(occupant[wire]);
        if (!isSubset(pair, wires)) continue;
        positions_.swapImages(wire, occupant[wire]);
        wires &= ~pair;
    }
}

BitMap Placement::rearrange(Mask tile, Mask nextTile, const BitMap& target, Mask swappable) {
    const BitMap before = positions_;
    Mask vacant = before(tile);
    const auto seat = [&](Mask wires, Mask seats) {
        for (const BitMap* wish : {&target, &before, static_cast<const BitMap*>(nullptr)})
            for (const int wire : BitsOf(wires)) {
                const int position = wish != nullptr ? (*wish)[wire] : lowestBit(vacant & seats);
                if (!hasBit(vacant & seats, position)) continue;
                positions_.assign(wire, position);
                vacant &= ~bit(position);
                wires &= ~bit(wire);
            }
    };
    const Mask goingLow = chooseLowWires(tile & nextTile, target);
    seat(goingLow, lowBits(shape_.numLowBits));
    seat(tile & ~goingLow, ~Mask{0});
    swapTowards(target, swappable);
    return before.inverse().then(positions_);
}

std::vector<BitMap> Placement::wayBackFromHome(const std::vector<Mask>& tiles) const {
    std::vector<BitMap> targets(tiles.size(), home_);
    Placement backwards = *this;
    backwards.positions_ = home_;
    for (std::size_t k = tiles.size() - 1; k > 0; k--) {
        backwards.rearrange(tiles[k], tiles[k - 1], home_, 0);
        targets[k - 1] = backwards.positions_;
    }
    return targets;
}

int Placement::numPassesToRestore() const {
    const BitMap toHome = wayHome();
    if (toHome.isIdentity()) return 0;
    return toHome.then(toHome).isIdentity() || tileThatGoesHome(0) != 0 ? 1 : 2;
}

void Placement::goHome(Store& store) {
    const BitMap toHome = wayHome();
    if (toHome.isIdentity()) return;
    if (const Mask tile = tileThatGoesHome(0)) {
        store.run({positions_(tile), {}, toHome});
    } else {
        for (const BitMap& swaps : splitIntoSwaps(toHome))
            if (!swaps.isIdentity()) store.swapBits(swaps);
    }
    positions_ = home_;
}

}  // namespace quest
