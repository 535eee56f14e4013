/** @file
 * Brings a state in parts through the GPUs' windows, so that kernels can mix amplitudes of different parts.
 *
 * In a visit, each window holds the parts that differ only in a few chosen index bits. An arrangement says which: it
 * sends each index bit to a bit of the window's own index or, above those, of the window's number. The bits within a
 * part stay where they are.
 *
 * Take 8 parts, numbered by the bits cba, and windows of 2. A visit for bit c has the windows {000, 100}, {010, 110},
 * {001, 101} and {011, 111}, if c has changed places with a.
 */
#pragma once

#include "core/state/parts/slots.hpp"

namespace quest::parts {

struct Visit {
    Mask needed = 0;  ///< The index bits that a window must hold. With a part's own bits, they must fit one.
    bool changesState = true;

    /// The work must be linear, since windows of zeros are left out. A window's store is like a rank's share.
    Slots::WindowWork work{};

    /// If given, it says whether the window with this first index is worth bringing.
    std::function<bool(Index firstIndex)> matters{};

    /// The bits that the next visit will need, if that is known. The parts that it starts with then stay on the GPUs.
    std::optional<Mask> neededNext{};
};

class Visitor {
public:
    explicit Visitor(Slots& slots);

    [[nodiscard]] Index numVisits() const { return numVisits_; }

    /// Whether one window can hold these index bits.
    [[nodiscard]] bool canHold(Mask bits) const;

    /// The arrangement that `run` will use for this visit, if it is the next.
    [[nodiscard]] BitMap arrangementFor(const Visit& visit) const;

    void run(const Visit& visit);

    /// Permutes index bits that number parts, which moves nothing.
    void rename(const BitMap& bits);

private:
    /// A GPU with room for a window. Its first slots are one or two places for windows, and the rest only keep parts.
    struct Worker {
        Index firstSlot = 0;
        Index endSlot = 0;
        int numPlaces = 1;
        int turn = 0;
    };

    [[nodiscard]] BitMap rearranged(BitMap arrangement, Mask needed, Mask preferred) const;
    [[nodiscard]] Index partOf(Index window, Index position) const;
    [[nodiscard]] Worker& workerOf(Index window) { return workers_[window % std::ssize(workers_)]; }
    [[nodiscard]] Index placeOf(Index window);

    std::vector<Index> listWindows(const Visit& visit);
    void fetch(Index window, Index position);
    void workOn(Index window, const Visit& visit, const std::vector<bool>& isLive);

    Slots& slots_;
    const Layout& layout_;
    std::vector<Worker> workers_;
    BitMap arrangement_;
    Index numVisits_ = 0;

    // These serve one visit.
    BitMap bitAt_;                ///< The inverse of the arrangement.
    std::vector<Index> nextUse_;  ///< For each part, the window that wants it next, counting on into the next visit.
    std::vector<Index> useAfter_;
};

}  // namespace quest::parts
