#include "core/backend/kernels/reduction.hpp"

#include <algorithm>

namespace quest::kernels {

namespace {

constexpr int maxFoldedBits = 10;

/// A CPU thread wants consecutive addresses.
Mask foldedOnCpu(Mask candidates) { return depositBits(lowBits(maxFoldedBits), candidates); }

/// A GPU wants enough items to fill it, and neighbouring items at neighbouring addresses.
Mask foldedOnGpu(Mask candidates, int numVaryingBits) {
    constexpr int minFoldedBits = 6;
    constexpr int bitsToFillDevice = 18;
    constexpr Mask withinLine = lowBits(3);

    if (countBits(candidates & ~withinLine) >= minFoldedBits) candidates &= ~withinLine;
    const int count = std::clamp(numVaryingBits - bitsToFillDevice, minFoldedBits, maxFoldedBits);
    while (countBits(candidates) > count) candidates &= candidates - 1;
    return candidates;
}

}  // namespace

Reduction::Reduction(Device device, Domain domain, Mask kept) {
    while (folds.empty() || domain.varying != kept) {
        const Mask candidates = domain.varying & ~kept;
        const Mask folded =
            device == Device::cpu ? foldedOnCpu(candidates) : foldedOnGpu(candidates, countBits(domain.varying));
        const Domain starts{domain.varying & ~folded, domain.fixed};
        folds.push_back({starts, folded});
        numPartials += starts.size();
        kept = extractBits(kept, starts.varying);
        domain = Domain::of(countBits(starts.varying));
    }
}

}  // namespace quest::kernels
