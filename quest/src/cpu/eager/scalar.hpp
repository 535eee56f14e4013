/** @file
 * Applies one operation in place, an amplitude at a time: for tiny stores, where any set-up would cost more than the
 * gate, and for real types without vectors.
 */
#pragma once

#include "core/backend/store.hpp"
#include "core/base/amplitude.hpp"
#include "cpu/host/machine.hpp"

namespace quest::cpu {

template <typename T>
void applyScalar(Amplitude<T>* amps, int numBits, const Operation& operation, Share share);

}  // namespace quest::cpu
