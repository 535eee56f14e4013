/** @file
 * Counts memory traffic in whole sectors.
 */
#pragma once

#include "core/base/bits.hpp"
#include "core/launch/launch.hpp"

namespace quest {

/// The index bits that number elements of this size within a sector.
constexpr Mask bitsWithinSector(Index elementBytes) {
    return elementBytes > 0 && elementBytes < sectorBytes ? static_cast<Mask>(sectorBytes / elementBytes - 1) : 0;
}

/// The bytes that move for each element, where only elements with one value of the `fixed` index bits are touched.
inline Index bytesMovedPerElement(Index elementBytes, Mask fixed) {
    return elementBytes << countBits(fixed & bitsWithinSector(elementBytes));
}

}  // namespace quest
