#include "core/state/parts/layout.hpp"

#include <algorithm>
#include <cmath>

namespace quest::parts {

namespace {

/// Larger parts save no time, and one must fit in scratch memory.
constexpr int preferredMaxPartBits = 23;

/// A smaller part takes less time to copy than to launch.
constexpr int preferredMinPartBits = 14;

/// The tables of slots, and the searches in them, stay small beside the copies.
constexpr int maxPartNumberBits = 18;

/// Deals `total` out as evenly as the limits allow, which are in descending order. The shares may fall short of it.
std::vector<Index> evenShares(const std::vector<Index>& limits, Index total) {
    std::vector<Index> shares(limits.size());
    for (Index k = std::ssize(limits) - 1; k >= 0; k--) {
        shares[k] = std::min(limits[k], total / (k + 1));
        total -= shares[k];
    }
    return shares;
}

/// If the GPUs hold everything, a window is all of a GPU's share. Otherwise it is a quarter: while one window is being
/// worked on, the next is filled, and the other half of the memory collects the first two windows of the next visit.
int chooseWindowBits(int numBits, const std::vector<Index>& ampsInRooms) {
    const std::vector<Index> shares = evenShares(ampsInRooms, powerOfTwo(numBits));
    Index held = 0;
    for (const Index share : shares) held += share;
    const int bits = highestBit(std::max<Index>(shares.front(), 1)) - (held == powerOfTwo(numBits) ? 0 : 2);
    return std::clamp(bits, minWindowBits, numBits - 1);
}

/// The qubits within a part are in every window. The others should be enough to replace all that are outside it, and a
/// few more, which leave the first visit a choice.
int choosePartBits(int numBits, int numWindowBits) {
    constexpr int maxUsefulBits = 8;
    const int numFreeBits = std::clamp(numBits - numWindowBits + 2, minWindowBits, maxUsefulBits);
    const int smallest = std::max(preferredMinPartBits, numBits - maxPartNumberBits);
    const int wanted = std::max(std::min(numWindowBits - numFreeBits, preferredMaxPartBits), smallest);
    return std::min(wanted, numWindowBits - minWindowBits);
}

}  // namespace

std::optional<Layout> planLayout(int numBits, Precision precision, std::vector<gpu::Room> rooms, double hostBytes) {
    constexpr int maxBits = 58;
    if (numBits <= minWindowBits || numBits > maxBits || rooms.empty()) return std::nullopt;
    std::ranges::stable_sort(rooms, std::greater{}, &gpu::Room::bytes);
    std::vector<Index> limits;
    limits.reserve(rooms.size());
    for (const gpu::Room& room : rooms) limits.push_back(static_cast<Index>(room.bytes / bytesPerAmplitude(precision)));
    // However low a cap is set, it leaves room for the smallest window.
    limits.front() = std::max(limits.front(), powerOfTwo(minWindowBits));

    Layout layout;
    layout.numBits = numBits;
    layout.numWindowBits = chooseWindowBits(numBits, limits);
    layout.numPartBits = choosePartBits(numBits, layout.numWindowBits);
    layout.bytesPerPart = bytesPerAmplitude(precision) << layout.numPartBits;
    if (numBits - layout.numPartBits > maxPartNumberBits) return std::nullopt;

    for (Index& limit : limits) limit >>= layout.numPartBits;
    std::vector<Index> shares = evenShares(limits, layout.numParts());
    // An even share of a tiny state can be less than a window, which the last GPUs then make up.
    for (auto last = shares.rbegin(); shares.front() < layout.slotsPerWindow(); ++last) {
        const Index moved = std::min(*last, layout.slotsPerWindow() - shares.front());
        *last -= moved;
        shares.front() += moved;
    }
    layout.numOnHost = layout.numParts();
    for (std::size_t k = 0; k < rooms.size() && shares[k] > 0; k++) {
        layout.gpus.push_back({rooms[k].ordinal, shares[k]});
        layout.numOnHost -= shares[k];
    }
    if (layout.bytesOf(layout.numOnHost + layout.numSpares()) > hostBytes) return std::nullopt;
    return layout;
}

}  // namespace quest::parts
