/** @file
 * Exchanges amplitudes in place, as messages that pass through a small buffer.
 */
#pragma once

#include "core/backend/network.hpp"

namespace quest::comm {

/// Where MPI finds a message. It cannot find one in a GPU's memory unless it is GPU-aware.
enum class Staging : std::uint8_t { host, pinned, device };

/// The exchanges are equally large, and with other ranks. Returns when the amplitudes are in their places.
void exchangeByMessages(Store& store, std::span<const Exchange> exchanges, Staging staging);

}  // namespace quest::comm
