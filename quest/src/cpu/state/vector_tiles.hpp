/** @file
 * The two tile bodies that arithmetic bounds, redone on the machine's vectors for a team of one thread.
 */
#pragma once

#include "core/kernels/pauli_tiles.hpp"
#include "core/kernels/wide_matrices.hpp"

namespace quest::cpu {

/// Does what the body does for one item, given twice the body's tile memory.
template <typename Body>
using TileFunction = void (*)(const Body& body, Index item, void* memory);

using TileFunctions =
    std::tuple<TileFunction<kernels::PauliTiles<float>>, TileFunction<kernels::PauliTiles<double>>,
               TileFunction<kernels::MultiplyTiles<float>>, TileFunction<kernels::MultiplyTiles<double>>>;

/// For the best instruction set that this machine has. All are null if it has no vectors.
TileFunctions vectorTileFunctions();

/// Null where the body itself must run.
template <template <typename> class Body, typename T>
TileFunction<Body<T>> onVectors(const Body<T>& body) {
    // Such a tile has enough items to fill the widest vector.
    constexpr std::size_t minTileBytes = 4096;
    if constexpr (std::is_same_v<T, long double>)
        return nullptr;
    else
        return body.tileBytes() < minTileBytes ? nullptr : std::get<TileFunction<Body<T>>>(vectorTileFunctions());
}

/// The team of a CPU tile.
struct LoneThread {
    static constexpr int rank() { return 0; }
    static constexpr int size() { return 1; }
    static void synchronise() {}
};

}  // namespace quest::cpu
