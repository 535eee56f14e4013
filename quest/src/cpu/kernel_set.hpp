/** @file
 * The kernels that were compiled for one real type and one kind of vector.
 */
#pragma once

#include "cpu/eager/vector_gate.hpp"
#include "cpu/host/machine.hpp"
#include "cpu/tile/program.hpp"

namespace quest::cpu {

/// Applies one operation an amplitude at a time. This serves real types without vectors, and tiny stores, where any
/// preparation would cost more than the gate.
template <typename T>
void applyScalar(Amplitude<T>* amps, int numBits, const Operation& operation, Share share);

template <typename T>
struct KernelSet {
    TileKernels<T> tile;
    void (*applyGate)(Amplitude<T>* amps, const VectorGate<T>& gate, Share share) = nullptr;  ///< Null without vectors.
};

template <typename T>
KernelSet<T> scalarKernels() {
    return {scalarTileKernels<T>(), nullptr};
}

/// The kernels for the best instruction set that this machine has.
template <typename T>
KernelSet<T> vectorKernels();
template <>
KernelSet<float> vectorKernels();
template <>
KernelSet<double> vectorKernels();

}  // namespace quest::cpu
