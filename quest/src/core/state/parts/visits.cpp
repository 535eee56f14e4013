#include "core/state/parts/visits.hpp"

#include <algorithm>
#include <limits>

namespace quest::parts {

Visitor::Visitor(Slots& slots) : slots_(slots), layout_(slots.layout()) {
    for (int gpu = 0; gpu < std::ssize(layout_.gpus); gpu++) {
        const Index first = slots.firstSlotOf(gpu);
        const Index count = layout_.gpus[gpu].numSlots;
        if (count >= layout_.slotsPerWindow())
            workers_.push_back({first, first + count, count >= 2 * layout_.slotsPerWindow() ? 2 : 1});
    }
}

bool Visitor::canHold(Mask bits) const {
    return countBits(bits | lowBits(layout_.numPartBits)) <= layout_.numWindowBits;
}

/// Each bit that enters the window changes places with one that leaves, and the others stay. So if the GPUs hold every
/// window, their parts only trade places in pairs.
BitMap Visitor::rearranged(BitMap arrangement, Mask needed, Mask preferred) const {
    const Mask inside = arrangement.inverse()(lowBits(layout_.numWindowBits));
    Mask mayLeave = inside & ~needed & ~lowBits(layout_.numPartBits);
    for (const int entering : BitsOf(needed & ~inside)) {
        const int leaving = highestBit((mayLeave & ~preferred) != 0 ? mayLeave & ~preferred : mayLeave);
        arrangement.swapImages(entering, leaving);
        mayLeave &= ~bit(leaving);
    }
    return arrangement;
}

BitMap Visitor::arrangementFor(const Visit& visit) const {
    return rearranged(arrangement_, visit.needed, visit.neededNext.value_or(0));
}

void Visitor::rename(const BitMap& bits) {
    if (bits.isIdentity()) return;
    BitMap ofParts;
    for (const int position : BitsOf(bits.displaced()))
        ofParts.assign(position - layout_.numPartBits, bits[position] - layout_.numPartBits);
    slots_.rename(ofParts);
    arrangement_ = bits.inverse().then(arrangement_);
}

Index Visitor::partOf(Index window, Index position) const {
    return static_cast<Index>(bitAt_((window << layout_.numWindowBits) | (position << layout_.numPartBits)) >>
                              layout_.numPartBits);
}

Index Visitor::placeOf(Index window) {
    const Worker& worker = workerOf(window);
    return worker.firstSlot + (worker.turn * layout_.slotsPerWindow());
}

/// Also notes when each part is next used.
std::vector<Index> Visitor::listWindows(const Visit& visit) {
    const Index numWindows = powerOfTwo(layout_.numBits - layout_.numWindowBits);
    const BitMap next = rearranged(arrangement_, visit.neededNext.value_or(0), 0);
    useAfter_.resize(layout_.numParts());
    for (Index part = 0; part < layout_.numParts(); part++)
        useAfter_[part] = numWindows + static_cast<Index>(next(part << layout_.numPartBits) >> layout_.numWindowBits);
    nextUse_ = useAfter_;

    std::vector<Index> windows;
    for (Index window = 0; window < numWindows; window++) {
        bool isZero = true;
        for (Index k = 0; k < layout_.slotsPerWindow() && isZero; k++) isZero = slots_.isZero(partOf(window, k));
        if (isZero || (visit.matters && !visit.matters(window << layout_.numWindowBits))) continue;
        windows.push_back(window);
        for (Index k = 0; k < layout_.slotsPerWindow(); k++) nextUse_[partOf(window, k)] = window;
    }
    return windows;
}

/// A part from the host pushes another out to the host. That should be the one whose next use is furthest away, or one
/// of zeros, and not just the one that happens to be in the window's slot.
void Visitor::fetch(Index window, Index position) {
    const Index part = partOf(window, position);
    const Index slot = placeOf(window) + position;
    if (slots_.holderOf(part) == Slots::host) {
        const auto delayOf = [&](Index held) {
            return slots_.isZero(held) ? std::numeric_limits<Index>::max() : nextUse_[held];
        };
        const Worker& worker = workerOf(window);
        Index leaving = slots_.partIn(slot);
        for (Index kept = worker.firstSlot + (worker.numPlaces * layout_.slotsPerWindow()); kept < worker.endSlot;
             kept++)
            if (delayOf(slots_.partIn(kept)) > delayOf(leaving)) leaving = slots_.partIn(kept);
        slots_.bring(leaving, slot);
    }
    slots_.bring(part, slot);
}

void Visitor::workOn(Index window, const Visit& visit, const std::vector<bool>& isLive) {
    StoreSpec spec = slots_.spec();
    spec.numBits = layout_.numWindowBits;
    spec.numRankBits = layout_.numBits - layout_.numWindowBits;
    spec.firstIndex = window << layout_.numWindowBits;
    slots_.work(placeOf(window), spec, visit.work);

    Worker& worker = workerOf(window);
    worker.turn = (worker.turn + 1) % worker.numPlaces;
    const Mask mixed = visit.changesState ? visit.needed >> layout_.numPartBits : 0;
    for (Index k = 0; k < layout_.slotsPerWindow(); k++) {
        const Index part = partOf(window, k);
        nextUse_[part] = useAfter_[part];
        if (!isLive[part & ~mixed]) slots_.setZero(part);
    }
}

void Visitor::run(const Visit& visit) {
    arrangement_ = arrangementFor(visit);
    bitAt_ = arrangement_.inverse();

    // A part stays zero if all those that it is mixed with are zero.
    const Mask mixed = visit.changesState ? visit.needed >> layout_.numPartBits : 0;
    std::vector<bool> isLive(layout_.numParts());
    for (Index part = 0; part < layout_.numParts(); part++)
        if (!slots_.isZero(part)) isLive[part & ~mixed] = true;

    // In each round, every GPU gets one window. Their parts are fetched in turn, so that all links are busy at once.
    const std::vector<Index> windows = listWindows(visit);
    const auto roundOf = [&](Index window) { return window / std::ssize(workers_); };
    for (auto first = windows.begin(); first != windows.end();) {
        const std::span round(first, std::ranges::upper_bound(windows, roundOf(*first), {}, roundOf));
        for (Index k = 0; k < layout_.slotsPerWindow(); k++)
            for (const Index window : round) fetch(window, k);
        for (const Index window : round) workOn(window, visit, isLive);
        first += std::ssize(round);
    }
    numVisits_ += windows.empty() ? 0 : 1;
}

}  // namespace quest::parts
