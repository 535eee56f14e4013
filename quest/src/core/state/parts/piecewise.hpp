/** @file
 * The work that involves two states, when either is in parts. Their layouts need not match, since pieces of each are
 * copied to buffers on one device. The stores are in order, and not distributed. Each function waits for its work.
 */
#pragma once

#include <span>
#include <vector>

#include "core/backend/state_kernels.hpp"

namespace quest::piecewise {

struct WeightedStore {
    Complex weight;
    Store* store = nullptr;
};

/// The stores may differ in device and in precision.
void copy(Store& target, Store& source);

// In the rest, the stores have one precision.

/// `target` may be among the terms, which may be on any device.
void combine(Store& target, std::span<const WeightedStore> terms);

/// `target` becomes the sum times `source`, which is another store.
void multiply(Store& target, const std::vector<PauliTerm>& terms, Store& source);

Complex innerProduct(Store& bra, Store& ket);
Real squaredDistance(Store& first, Store& second);

/// <bra|term|ket> for each term.
std::vector<Complex> overlaps(Store& bra, const std::vector<PauliTerm>& terms, Store& ket);

/// Amplitude i of `target` becomes the sum over t of that of `source` at routes(t + (i << numTracedBits)).
void trace(Store& target, Store& source, const BitRoutes& routes, int numTracedBits);

}  // namespace quest::piecewise
