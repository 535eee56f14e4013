/** @file
 * A store's kernels that are not planned: initialisations, reductions, wide operators and sampling.
 *
 * Only core/state calls them. Like the store, they know index bits only, and may return before the device has
 * finished unless they give a result. An untyped pointer is to amplitudes of the store's precision, on its device.
 * Where a kernel treats the store as a matrix, the lower half of the index bits are the row.
 *
 * In a distributed state, flat indices and the results of routes count from the start of the whole, and the amplitudes
 * of other ranks read as zero. Results are this rank's part. Only fillRandom and sample talk to the other ranks.
 */
#pragma once

#include <memory>
#include <vector>

#include "core/backend/operands.hpp"
#include "core/backend/pending_sum.hpp"
#include "core/backend/store.hpp"

namespace quest {

class StateKernels {
public:
    StateKernels() = default;
    StateKernels(const StateKernels&) = delete;
    StateKernels& operator=(const StateKernels&) = delete;
    virtual ~StateKernels() = default;

    /// Every amplitude becomes `background`, but the one at `peak` becomes `peakValue`.
    virtual void fill(Real background, Index peak, Real peakValue) = 0;
    virtual void fillDebug() = 0;
    virtual void fillRandom(std::uint64_t key, std::uint64_t stream) = 0;
    virtual void fillPauliMatrix(const std::vector<PauliTerm>& terms) = 0;

    virtual void read(const Region& region, Complex* table) = 0;
    virtual void write(const Region& region, const Complex* table) = 0;

    /// `source` has this store's size and device, and any precision.
    virtual void copyFrom(const Store& source) = 0;

    /// Amplitude start + i becomes the sum of weight * amps[i]. A term may be that very range.
    virtual void combine(Index start, Index count, const std::vector<WeightedAmplitudes>& terms) = 0;

    /// rho -> ownWeight rho + weight |pure><pure|. With an `ownWeight` of 0, rho is not read.
    virtual void mixPure(Real ownWeight, Real weight, const void* pure) = 0;

    /// Amplitude i becomes the sum of source[kept(i) | traced(t)] over t below `numTraced`.
    virtual void trace(const void* source, const BitRoutes& kept, const BitRoutes& traced, Index numTraced) = 0;

    /// The amplitudes become the sum times those at `source`, which are not this store's; or they gain that.
    virtual void multiply(const std::vector<PauliTerm>& terms, const void* source, bool doesAdd) = 0;

    /// Copy between a stretch and consecutive amplitudes, which for a GPU may be in pinned host memory.
    virtual void pack(const Stretch& stretch, void* message) = 0;
    virtual void unpack(const Stretch& stretch, const void* message) = 0;

    /// Swaps a stretch with the same one of another store, but with these values of the domain's fixed bits.
    virtual void swapWith(const Stretch& stretch, void* other, Mask otherFixed) = 0;

    virtual void applyDiagonal(const DiagonalPart& part, const DiagonalPlacement& placement) = 0;
    virtual void applyMatrix(const WideMatrix& matrix) = 0;

    /// The weight of the domain's basis states, apart for each value of the `kept` bits, in ascending order.
    virtual std::vector<Real> sumPopulations(const Populations& populations, Domain domain, Mask kept) = 0;

    /// The sum of d[i] times the weight of basis state start + i, which in a density matrix keeps its imaginary part.
    virtual Complex expectDiagonal(const Populations& populations, Index start, const DiagonalPart& part) = 0;

    /// <psi|sum|psi>, and Tr(sum rho) where the element at flat index j is stored at routes(j).
    virtual Complex expectPauliSum(const std::vector<PauliTerm>& terms) = 0;
    virtual Complex tracePauliSum(const std::vector<PauliTerm>& terms, const BitRoutes& routes) = 0;

    /// As sumPopulations with no bit kept, and as the two above, but without waiting for the device where that is
    /// possible.
    virtual std::unique_ptr<PendingSum> startSumPopulations(const Populations& populations, Domain domain) {
        return std::make_unique<ReadySum>(sumPopulations(populations, domain, 0)[0]);
    }
    virtual std::unique_ptr<PendingSum> startExpectPauliSum(const std::vector<PauliTerm>& terms) {
        return std::make_unique<ReadySum>(expectPauliSum(terms));
    }
    virtual std::unique_ptr<PendingSum> startTracePauliSum(const std::vector<PauliTerm>& terms,
                                                           const BitRoutes& routes) {
        return std::make_unique<ReadySum>(tracePauliSum(terms, routes));
    }

    /// <this|other>, sum |this - other|^2, and <pure|rho|pure>.
    virtual Complex innerProduct(const void* other) = 0;
    virtual Real squaredDistance(const void* other) = 0;
    virtual Complex overlapWithPure(const void* pure) = 0;

    /// Im <bra|term|this> for each term, whose weight is real.
    virtual std::vector<Real> overlapPauliTerms(const std::vector<PauliTerm>& terms, const void* bra) = 0;

    virtual std::vector<OutcomeCount> sample(const Populations& populations, const Shots& shots) = 0;
};

}  // namespace quest
