/** @file
 * Lanes is the vector interface that the kernels are written against, and this is its plain C++ version. With one lane
 * it serves the real types and tiles that no instruction set does. With more, tests use it to define what HighwayLanes
 * must do.
 */
#pragma once

#include <algorithm>
#include <array>
#include <utility>

namespace quest::cpu {

template <typename T, int numLanes>
struct PortableLanes {
    using Scalar = T;
    using Vector = std::array<T, numLanes>;
    using Choice = Vector;
    using Shuffle = int;
    static constexpr int count = numLanes;

    static Vector load(const T* source) {
        return each([&](int k) { return source[k]; });
    }
    /// Loads a value that is used more than once.
    static Vector loadOnce(const T* source) { return load(source); }
    static void store(const Vector& v, T* destination) {
        for (int k = 0; k < count; k++) destination[k] = v[k];
    }
    static Vector broadcast(T value) {
        return each([&](int) { return value; });
    }

    static Vector add(const Vector& a, const Vector& b) {
        return each([&](int k) { return a[k] + b[k]; });
    }
    static Vector multiply(const Vector& a, const Vector& b) {
        return each([&](int k) { return a[k] * b[k]; });
    }
    static Vector addProduct(const Vector& sum, const Vector& a, const Vector& b) {
        return each([&](int k) { return sum[k] + a[k] * b[k]; });
    }
    static Vector subtractProduct(const Vector& sum, const Vector& a, const Vector& b) {
        return each([&](int k) { return sum[k] - a[k] * b[k]; });
    }

    static Choice whereNonZero(const Vector& flags) { return flags; }
    static Vector choose(const Choice& choice, const Vector& chosen, const Vector& otherwise) {
        return each([&](int k) { return choice[k] != 0 ? chosen[k] : otherwise[k]; });
    }

    /// Lane k will take the value of lane k ^ toggle.
    static Shuffle shuffleToggling(int toggle) { return toggle; }
    static Vector shuffled(const Vector& v, Shuffle toggle) {
        return each([&](int k) { return v[k ^ toggle]; });
    }
    static Vector swapNeighbours(const Vector& v) { return shuffled(v, 1); }

    /// Exchanges one bit of the lane's number with the bit that tells `low` from `high`.
    template <int laneBit>
    static void transpose(Vector& low, Vector& high) {
        for (int k = 0; k < count; k++)
            if ((k & (1 << laneBit)) != 0) std::swap(low[k], high[k ^ (1 << laneBit)]);
    }

private:
    template <typename Lane>
    static Vector each(const Lane& lane) {
        Vector result{};
        for (int k = 0; k < count; k++) result[k] = lane(k);
        return result;
    }
};

}  // namespace quest::cpu
