/** @file
 * Handles as an uninitialised variable might hold them.
 */
#pragma once

#include <array>
#include <bit>

namespace quest::test {

/// With bytes of 0xAB every count is negative. With 0x01 every count is positive, and every pointer wild.
template <typename Handle>
Handle garbage(unsigned char byte = 0xAB) {
    std::array<unsigned char, sizeof(Handle)> bytes{};
    bytes.fill(byte);
    return std::bit_cast<Handle>(bytes);
}

}  // namespace quest::test
