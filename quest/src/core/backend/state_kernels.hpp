/** @file
 * A store's kernels that are not planned: initialisations, reductions, wide operators and sampling.
 *
 * Only core/state calls them. Like the store, they know index bits only, and may return before the device has
 * finished unless they give a result. An untyped pointer is to amplitudes of the store's precision, on its device.
 * Where a kernel treats the store as a matrix, the lower half of the index bits are the row.
 *
 * In a distributed state, flat indices and the results of routes count from the start of the whole, and the amplitudes
 * of other ranks read as zero. Results are this rank's part. Only `sample` talks to the other ranks.
 * Device code includes this file, so it is C++17.
 */
#pragma once

#include <memory>
#include <vector>

#include "core/backend/store.hpp"
#include "core/base/bit_map.hpp"
#include "core/base/types.hpp"
#include "core/operations/operation.hpp"

namespace quest::kernels {
struct ButterflyPass;
}

namespace quest {

/// A user's array. `device` is its copy in GPU memory, or null if it has none.
struct Elements {
    const NativeComplex* host = nullptr;
    const NativeComplex* device = nullptr;
    bool isDistributed = false;  ///< If so, the elements are this rank's equal share of a diagonal.
};

/// How each element d of a diagonal is raised before use.
struct Power {
    Complex exponent{1};
    bool isReal = false;  ///< pow(Re d, Re exponent), in place of the principal complex power.

    [[nodiscard]] bool changesElements() const { return isReal || exponent != Complex{1}; }
};

struct OutcomeCount {
    Index outcome = 0;
    Index count = 0;
};

/// The indices in which the bits of `varying` take every value, and the rest spell `fixed`.
struct Domain {
    Mask varying = 0;
    Mask fixed = 0;

    /// The indices of `numBits` bits that `controls` admits.
    static Domain of(int numBits, Controls controls = {}) {
        return {lowBits(numBits) & ~controls.mask, controls.values};
    }

    [[nodiscard]] Index size() const { return powerOfTwo(countBits(varying)); }

    /// Member k, in ascending order, is insertZeros(k, gaps()) | fixed.
    [[nodiscard]] Mask gaps() const { return varying == 0 ? 0 : lowBits(highestBit(varying)) & ~varying; }
};

/// Consecutive members of a domain.
struct Stretch {
    Domain domain;
    Index first = 0;
    Index count = 0;
};

/// A column-major table whose entry (r, c) is the amplitude at index routes(start + r + c * columnStride).
struct Region {
    Index start = 0;
    Index numRows = 1;
    Index numColumns = 0;
    Index columnStride = 1;
    BitRoutes routes;

    [[nodiscard]] Index size() const { return numRows * numColumns; }
};

/// Where the weight of basis state i lies: |amps[i]|^2, or in a density matrix Re amps[diagonal(i) | offset].
struct Populations {
    int numQubits = 0;
    bool isDensityMatrix = false;
    BitRoutes diagonal;
    Mask offset = 0;
};

/// Amplitudes of the store's precision, on its device.
struct WeightedAmplitudes {
    Complex weight;
    const void* amps = nullptr;
};

/// 2^numBits elements of a user's diagonal. A copy is made if they are on another device or must be raised.
struct DiagonalPart {
    const NativeComplex* elements = nullptr;
    Device device = Device::cpu;
    int numBits = 0;
    Power power;
};

/// Amplitude j of the domain gains the factors d[plain(j)] and conj(d[conjugated(j)]). Empty routes add no factor.
/// The routes see the rank bits of j too.
struct DiagonalPlacement {
    Domain domain;
    BitRoutes plain;
    BitRoutes conjugated;
};

/// A user's row-major matrix, on the store's device. targets[k] is bit k of its row and column.
struct WideMatrix {
    const NativeComplex* elements = nullptr;
    std::vector<int> targets;
    Controls controls;
    bool isConjugated = false;
    bool isTransposed = false;
};

/// Shots are drawn from integers, called tickets, that are shared out in proportion to weight.
struct Tickets {
    Index before = 0;  ///< Held by lower ranks, or by earlier parts.
    Index own = 0;
    Index inAll = 0;
};

struct Shots {
    Index count = 0;
    std::uint64_t key = 0;
    BitRoutes outcomeOf;   ///< From a basis state to the outcome that it counts for.
    Index firstState = 0;  ///< The basis state that a rank's populations start at.

    /// For one part of a state, the caller gives the whole state's weight and this part's tickets, which must outnumber
    /// its basis states. The shots that fall in other parts are left out.
    Real totalWeight = 0;
    Tickets tickets{};
};

/// The result of a reduction that a device may still be working on. It may outlive the store that started it.
class PendingSum {
public:
    virtual ~PendingSum() = default;

    [[nodiscard]] virtual bool isReady() const = 0;

    /// Waits for this sum, but not for later work.
    virtual Complex collect() = 0;
};

class ReadySum final : public PendingSum {
public:
    explicit ReadySum(Complex value) : value_(value) {}

    [[nodiscard]] bool isReady() const override { return true; }
    Complex collect() override { return value_; }

private:
    Complex value_;
};

class StateKernels {
public:
    StateKernels() = default;
    StateKernels(const StateKernels&) = delete;
    StateKernels& operator=(const StateKernels&) = delete;
    virtual ~StateKernels() = default;

    /// Every amplitude becomes `background`, but the one at `peak` becomes `peakValue`.
    virtual void fill(Real background, Index peak, Real peakValue) = 0;
    virtual void fillDebug() = 0;
    virtual void fillPauliMatrix(const std::vector<PauliTerm>& terms) = 0;

    /// The squared norm of the Gaussians that fillRandom would draw, which it divides by the root of `totalWeight`.
    virtual Real sumRandomWeights(std::uint64_t key, std::uint64_t stream) = 0;
    virtual void fillRandom(std::uint64_t key, std::uint64_t stream, Real totalWeight) = 0;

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
    virtual void applyButterflies(const kernels::ButterflyPass& pass) = 0;

    /// Applies the pass to `bra` too, and returns the overlaps Im <bra|G|this> that it holds.
    virtual std::vector<Real> applyButterfliesToPair(const kernels::ButterflyPass& pass, void* bra) = 0;

    /// The weight of the domain's basis states, apart for each value of the `kept` bits, in ascending order.
    virtual std::vector<Real> sumPopulations(const Populations& populations, Domain domain, Mask kept) = 0;

    /// The row-major density matrix of these index bits of a state vector, of which kept[k] is bit k of a row.
    virtual std::vector<Complex> reduceToBits(const std::vector<int>& kept) = 0;

    /// The sum of d[i] times the weight of basis state start + i, which in a density matrix keeps its imaginary part.
    virtual Complex expectDiagonal(const Populations& populations, Index start, const DiagonalPart& part) = 0;

    /// <psi|sum|psi>, and Tr(sum rho) where the element at flat index j is stored at routes(j).
    virtual Complex expectPauliSum(const std::vector<PauliTerm>& terms) = 0;
    virtual Complex tracePauliSum(const std::vector<PauliTerm>& terms, const BitRoutes& routes) = 0;

    /// These start sumPopulations (with no bit kept) and the two above, and need not wait for the device.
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
