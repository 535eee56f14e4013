/** @file
 * The kernels that were compiled for one real type and one kind of vector.
 */
#pragma once

#include <bit>

#include "cpu/eager/sweep.hpp"
#include "cpu/threads.hpp"
#include "cpu/tile/program.hpp"

namespace quest::cpu {

template <typename T>
struct TileKernels {
    int numLaneBits = 0;
    void (*gather)(const Program& program, const Amplitude<T>* tile, T* buffer) = nullptr;
    void (*transform)(const Program& program, const T* coefficients, T* buffer, Mask tileIndex) = nullptr;
    void (*scatter)(const Program& program, const T* buffer, Amplitude<T>* tile) = nullptr;
};

template <typename T>
struct KernelSet {
    TileKernels<T> tile;
    void (*sweep)(Amplitude<T>* amps, const Sweep<T>& sweep, Share share) = nullptr;  ///< Null without vectors.
};

/// With one lane, for any real type and any tile.
template <typename T>
KernelSet<T> scalarKernels();

/// For the best instruction set that this machine has.
template <typename T>
KernelSet<T> vectorKernels();
template <>
KernelSet<float> vectorKernels();
template <>
KernelSet<double> vectorKernels();

}  // namespace quest::cpu
