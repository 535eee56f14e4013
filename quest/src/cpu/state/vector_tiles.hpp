/** @file
 * Vector versions of the shared tile bodies that are limited by arithmetic, for a team of one thread.
 */
#pragma once

#include "core/backend/kernels/butterfly_pairs.hpp"
#include "core/backend/kernels/pauli_overlaps.hpp"
#include "core/backend/kernels/pauli_products.hpp"
#include "core/backend/kernels/pauli_tiles.hpp"
#include "core/backend/kernels/wide_matrices.hpp"

namespace quest::cpu {

/// Does what the body does for one item, given twice the body's tile memory.
template <typename Body>
using TileFunction = void (*)(const Body& body, Index item, void* memory);

using TileFunctions =
    std::tuple<TileFunction<kernels::PauliTiles<float>>, TileFunction<kernels::PauliTiles<double>>,
               TileFunction<kernels::MultiplyTiles<float>>, TileFunction<kernels::MultiplyTiles<double>>,
               TileFunction<kernels::PauliOverlaps<float>>, TileFunction<kernels::PauliOverlaps<double>>,
               TileFunction<kernels::ButterflyTiles<float>>, TileFunction<kernels::ButterflyTiles<double>>,
               TileFunction<kernels::ButterflyPairs<float>>, TileFunction<kernels::ButterflyPairs<double>>>;

/// The functions for the best instruction set that this machine has. All are null if it has no vectors.
TileFunctions vectorTileFunctions();

/// Returns the body's vector version, or null if the body itself must run.
template <template <typename> class Body, typename T>
TileFunction<Body<T>> onVectors(const Body<T>& body) {
    // Such a tile has enough items to fill the widest vector.
    constexpr std::size_t minTileBytes = 4096;
    if constexpr (std::is_same_v<T, long double> || std::is_same_v<Body<T>, kernels::PauliProducts<T>>)
        return nullptr;
    else
        return body.tileBytes() < minTileBytes ? nullptr : std::get<TileFunction<Body<T>>>(vectorTileFunctions());
}

/// Copies a tile of `size` amplitudes into an array of real parts and one of imaginary parts.
template <typename T>
[[gnu::always_inline]] inline void splitTile(const Amplitude<T>* amps, const kernels::PauliPass& pass, Mask start,
                                             int size, double* __restrict re, double* __restrict im) {
    constexpr int lineSize = 1 << kernels::pauliLowBits;
    for (int first = 0; first < size; first += lineSize) {
        const Amplitude<T>* const line = amps + (start ^ pass.offsetOf(first));
        for (int k = 0; k < lineSize; k++) {
            re[first + k] = line[k].re;
            im[first + k] = line[k].im;
        }
    }
}

/// The team of a CPU tile.
struct LoneThread {
    static constexpr int rank() { return 0; }
    static constexpr int size() { return 1; }
    static void synchronise() {}
};

}  // namespace quest::cpu
