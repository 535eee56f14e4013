/** @file
 * The complex number that kernels compute with, on host and device.
 *
 * It has the layout of std::complex, but its product has no recovery path for infinities, and it is aligned so that a
 * GPU loads or stores it in one access.
 */
#pragma once

#include "core/base/types.hpp"

namespace quest {

template <typename T>
struct alignas(2 * sizeof(T) < 16 ? 2 * sizeof(T) : 16) Amplitude {
    T re, im;
};

template <typename T, typename U>
Amplitude<T> toAmplitude(const std::complex<U>& value) {
    return {static_cast<T>(value.real()), static_cast<T>(value.imag())};
}

template <typename T>
QUEST_HOST_DEVICE Amplitude<T> operator+(Amplitude<T> a, Amplitude<T> b) {
    return {a.re + b.re, a.im + b.im};
}

template <typename T>
QUEST_HOST_DEVICE Amplitude<T> operator-(Amplitude<T> a, Amplitude<T> b) {
    return {a.re - b.re, a.im - b.im};
}

template <typename T>
QUEST_HOST_DEVICE Amplitude<T> operator-(Amplitude<T> a) {
    return {-a.re, -a.im};
}

template <typename T>
QUEST_HOST_DEVICE Amplitude<T> operator*(Amplitude<T> a, Amplitude<T> b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

template <typename T>
QUEST_HOST_DEVICE Amplitude<T> operator*(T factor, Amplitude<T> a) {
    return {factor * a.re, factor * a.im};
}

/// a * b + c, ordered so that it contracts to four fused multiply-adds.
template <typename T>
QUEST_HOST_DEVICE Amplitude<T> multiplyAdd(Amplitude<T> a, Amplitude<T> b, Amplitude<T> c) {
    return {a.re * b.re + (c.re - a.im * b.im), a.re * b.im + (c.im + a.im * b.re)};
}

template <typename T>
QUEST_HOST_DEVICE Amplitude<T> conjugate(Amplitude<T> a) {
    return {a.re, -a.im};
}

template <typename T>
QUEST_HOST_DEVICE T squaredMagnitude(Amplitude<T> a) {
    return a.re * a.re + a.im * a.im;
}

}  // namespace quest
