/** @file
 * The channels that `#pragma braket noise` names.
 */
#pragma once

#include <span>
#include <string_view>

#include "circuit/channel.hpp"

namespace quest::circuit {

struct BraketNoise {
    std::string_view name;
    int numProbabilities;

    /// Each probability is from 0 to 1. Throws InputError if they cannot hold together.
    Channel (*make)(std::span<const double> probabilities);
};

/// All but `kraus`, which takes matrices.
std::span<const BraketNoise> braketNoises();

}  // namespace quest::circuit
