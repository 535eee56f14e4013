/** @file
 * Turns a chunk of shots into the arrays that the kernel takes, and what it leaves into results. It needs no GPU.
 */
#pragma once

#include <span>

#include "gpu/program/batch/encoder.hpp"

namespace quest::gpu::batch {

struct ShotExchange {
    ShotExchange(const ShotMembers& members, bool wantsSamples);

    /// The most weights that one member could log.
    static Index maxLoggedWeights(const Encoded& encoded);

    /// Once the decisions are complete: sets weightStarts, and returns how many rows of the log are in use.
    Index countWeights(const Encoded& encoded, const ShotMembers& members, ShotResults& results) const;

    /// Throws InputError if a member has a fault.
    void finish(std::span<const std::uint8_t> faults, std::span<const double> energies, const double* log,
                ShotResults& results) const;

    std::vector<ShotMember> shots;
    Index numSamples = 0;
    Index numLogColumns = 0;
};

}  // namespace quest::gpu::batch
