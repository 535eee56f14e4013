/** @file
 * The Walsh-Hadamard transform, which takes the weights of the products of some signs to their sum, for each value of
 * the signs.
 */
#pragma once

#include <vector>

namespace quest {

/// The size must be a power of two. The result is not normalised.
template <typename T>
void walshTransform(std::vector<T>& values) {
    for (std::size_t half = 1; half < values.size(); half *= 2)
        for (std::size_t start = 0; start < values.size(); start += 2 * half)
            for (std::size_t k = start; k < start + half; k++) {
                const T upper = values[k + half];
                values[k + half] = values[k] - upper;
                values[k] += upper;
            }
}

}  // namespace quest
