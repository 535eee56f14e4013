/** @file
 * The bodies that write known and random states.
 */
#pragma once

#include <cmath>

#include "core/backend/kernels/body.hpp"
#include "core/base/philox.hpp"

namespace quest::kernels {

template <typename T>
struct Fill {
    static constexpr KernelInfo info{"quest::fill"};
    Amplitude<T>* amps;
    T background;
    Index peak;
    T peakValue;

    static Work cost() { return writes<Amplitude<T>>(); }
    QUEST_HOST_DEVICE void operator()(Index i) const { amps[i] = {i == peak ? peakValue : background, 0}; }
};

template <typename T>
struct FillDebug {
    static constexpr KernelInfo info{"quest::fillDebug"};
    Amplitude<T>* amps;
    Index first;

    static Work cost() { return writes<Amplitude<T>>() + flops(2); }
    QUEST_HOST_DEVICE void operator()(Index i) const {
        const Index k = first + i;
        amps[i] = convert<T>(Sum{static_cast<Real>(2 * k) / 10, static_cast<Real>(2 * k + 1) / 10});
    }
};

/// Independent complex Gaussians, by the Box-Muller transform. Normalised, they are a Haar-random state.
struct Gaussians {
    std::uint64_t key;
    std::uint64_t stream;
    Mask first;

    /// A rough count for the generator, a logarithm, a sine and a cosine.
    static Work cost() { return flops(100); }

    [[nodiscard]] QUEST_HOST_DEVICE Real squaredMagnitudeAt(Mask i) const {
        return -std::log(static_cast<Real>(1 - toUniform(philox(key, stream, first + i).low)));
    }

    [[nodiscard]] QUEST_HOST_DEVICE Sum at(Mask i) const {
        constexpr double turn = 6.283185307179586;
        const Real angle = turn * toUniform(philox(key, stream, first + i).high);
        return std::sqrt(squaredMagnitudeAt(i)) * Sum{std::cos(angle), std::sin(angle)};
    }
};

/// Drawing the Gaussians twice, first for their norm, is cheaper than a second memory pass, and rounds only once.
struct RandomNorm {
    using Value = Real;
    static constexpr KernelInfo info{"quest::randomNorm", Pattern::reduce};
    Gaussians gaussians;

    static Work cost() { return Gaussians::cost(); }
    QUEST_HOST_DEVICE Real operator()(Mask i) const { return gaussians.squaredMagnitudeAt(i); }
};

template <typename T>
struct FillRandom {
    static constexpr KernelInfo info{"quest::fillRandom"};
    Amplitude<T>* amps;
    Gaussians gaussians;
    Real scale;

    static Work cost() { return writes<Amplitude<T>>() + Gaussians::cost(); }
    QUEST_HOST_DEVICE void operator()(Index i) const { amps[i] = convert<T>(scale * gaussians.at(i)); }
};

}  // namespace quest::kernels
