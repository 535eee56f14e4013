#include "gpu/program/batch/shot_exchange.hpp"

#include <algorithm>

#include "core/base/errors.hpp"

namespace quest::gpu::batch {

ShotExchange::ShotExchange(const ShotMembers& members, bool wantsSamples) {
    shots.reserve(members.groups.size());
    for (std::size_t k = 0; k < members.groups.size(); k++) {
        const auto [first, count] = members.groups[k];
        shots.push_back({first, numSamples, wantsSamples ? count : 0, wantsSamples ? members.sampleKeys[k] : 0,
                         members.numGiven[k], count > 1 ? static_cast<int>(numLogColumns++) : -1});
        numSamples += shots.back().numSamples;
    }
}

Index ShotExchange::maxLoggedWeights(const Encoded& encoded) {
    Index total = 0;
    for (const DecisionStep& step : encoded.decisions) total += step.numStrings > 0 ? step.numBranches : 0;
    return total;
}

Index ShotExchange::countWeights(const Encoded& encoded, const ShotMembers& members, ShotResults& results) const {
    const Index numDecisions = encoded.shape.numDecisions;
    results.weightStarts.assign(1, 0);
    Index most = 0;
    for (Index k = 0; k < std::ssize(shots); k++) {
        Index count = 0;
        for (Index d = shots[k].logColumn < 0 ? numDecisions : shots[k].numGiven; d < numDecisions; d++)
            if (members.decisions[(k * numDecisions) + d].wasRead()) count += encoded.decisions[d].numBranches;
        results.weightStarts.push_back(results.weightStarts.back() + count);
        most = std::max(most, count);
    }
    return most;
}

void ShotExchange::finish(std::span<const std::uint8_t> faults, std::span<const double> energies, const double* log,
                          ShotResults& results) const {
    if (std::ranges::count(faults, 0) < std::ssize(faults))
        throw InputError("The state cannot be measured, as it is zero or not finite.");
    results.weights.resize(results.weightStarts.back());
    for (std::size_t k = 0; k < shots.size(); k++)
        for (Index row = 0; row < results.weightStarts[k + 1] - results.weightStarts[k]; row++)
            results.weights[results.weightStarts[k] + row] = log[(row * numLogColumns) + shots[k].logColumn];
    results.expectations.clear();
    for (std::size_t k = 0; k < energies.size(); k += 2) results.expectations.push_back(energies[k] / energies[k + 1]);
}

}  // namespace quest::gpu::batch
