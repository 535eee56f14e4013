/** @file
 * The state kernels of any precision and device, made of the bodies in this folder and a back end's executor.
 */
#pragma once

#include <algorithm>
#include <cmath>

#include "core/backend/kernels/butterfly_pairs.hpp"
#include "core/backend/kernels/diagonals.hpp"
#include "core/backend/kernels/fills.hpp"
#include "core/backend/kernels/pauli_overlaps.hpp"
#include "core/backend/kernels/pauli_products.hpp"
#include "core/backend/kernels/pauli_terms.hpp"
#include "core/backend/kernels/pauli_tiles.hpp"
#include "core/backend/kernels/row_products.hpp"
#include "core/backend/kernels/shots.hpp"
#include "core/backend/kernels/summands.hpp"
#include "core/backend/kernels/transfers.hpp"
#include "core/backend/kernels/wide_matrices.hpp"
#include "core/backend/state_kernels.hpp"

namespace quest::kernels {

/// Returns visit(T{}), where T is the real type of `precision`.
template <typename Visitor>
auto visitPrecision(Precision precision, const Visitor& visit) {
    if (precision == Precision::fp32) return visit(float{});
    if (precision == Precision::fp64) return visit(double{});
    return visit(Real{});
}

template <typename T, typename Executor>
class PortableKernels final : public StateKernels {
public:
    PortableKernels(Store& store, Executor executor) : store_(store), executor_(std::move(executor)) {}

    void fill(Real background, Index peak, Real peakValue) override {
        forEachAmp(Fill<T>{amps(), static_cast<T>(background), peak - firstIndex(), static_cast<T>(peakValue)});
    }

    void fillDebug() override { forEachAmp(FillDebug<T>{amps(), firstIndex()}); }

    Real sumRandomWeights(std::uint64_t key, std::uint64_t stream) override {
        return sumOverAmps(RandomNorm{{key, stream, slice().first}});
    }

    void fillRandom(std::uint64_t key, std::uint64_t stream, Real totalWeight) override {
        forEachAmp(FillRandom<T>{amps(), {key, stream, slice().first}, 1 / std::sqrt(totalWeight)});
    }

    void fillPauliMatrix(const std::vector<PauliTerm>& terms) override {
        const std::vector<SignedTerm> sorted = signedTerms(terms);
        const TermList list = uploadTerms(executor_, sorted);
        fill(0, 0, 0);
        executor_.forEach(list.size << numRowBits(), FillPauliMatrix<T>{slice(), list, numRowBits()});
    }

    void read(const Region& region, Complex* table) override {
        const auto [copy] = scratchArrays<Sum>(executor_, region.size());
        executor_.forEach(region.size(), Gather<T>{slice(), region, copy});
        fetch(executor_, table, copy, region.size());
    }

    void write(const Region& region, const Complex* table) override {
        const auto [copy] = scratchArrays<Sum>(executor_, region.size());
        executor_.copy(copy, table, region.size() * sizeof(Sum));
        executor_.forEach(region.size(), Scatter<T>{slice(), region, copy});
        executor_.wait("quest::writeAmplitudes");
    }

    void copyFrom(const Store& source) override {
        visitPrecision(source.spec().precision, [&](auto zero) {
            using U = decltype(zero);
            forEachAmp(Clone<T, U>{amps(), static_cast<const Amplitude<U>*>(source.data())});
        });
    }

    void combine(Index start, Index count, const std::vector<WeightedAmplitudes>& terms) override {
        std::vector<typename Combine<T>::Term> list;
        list.reserve(terms.size());
        for (const WeightedAmplitudes& term : terms) list.push_back({toAmplitude<Real>(term.weight), typed(term.amps)});
        executor_.forEach(count, Combine<T>{amps() + start, executor_.upload(list), static_cast<Index>(list.size())});
    }

    void mixPure(Real ownWeight, Real weight, const void* pure) override {
        forEachAmp(MixPure<T>{amps(), ownWeight, weight, projectorOf(pure)});
    }

    void trace(const void* source, const BitRoutes& kept, const BitRoutes& traced, Index numTraced) override {
        forEachAmp(Trace<T>{amps(), typed(source), kept, traced, numTraced});
    }

    void multiply(const std::vector<PauliTerm>& terms, const void* source, bool doesAdd) override {
        if (numBits() >= pauliLowBits && !terms.empty()) {
            multiplyByPauliSum(executor_, amps(), typed(source), numBits(), numTileBits(), terms, doesAdd,
                               !isDistributed());
            return;
        }
        const std::vector<SignedTerm> sorted = signedTerms(terms);
        forEachAmp(MultiplyByPauliSum<T>{amps(), typed(source), uploadTerms(executor_, sorted), doesAdd});
    }

    void pack(const Stretch& stretch, void* message) override {
        executor_.forEach(stretch.count, Pack<T>{amps(), Members(stretch), static_cast<Amplitude<T>*>(message)});
    }

    void unpack(const Stretch& stretch, const void* message) override {
        executor_.forEach(stretch.count, Unpack<T>{amps(), Members(stretch), typed(message)});
    }

    void swapWith(const Stretch& stretch, void* other, Mask otherFixed) override {
        executor_.forEach(stretch.count,
                          SwapWithNeighbour<T>{amps(), Members(stretch), static_cast<Amplitude<T>*>(other),
                                               stretch.domain.fixed ^ otherFixed});
    }

    void applyDiagonal(const DiagonalPart& part, const DiagonalPlacement& placement) override {
        kernels::applyDiagonal(executor_, slice(), part, placement);
    }

    void applyMatrix(const WideMatrix& matrix) override {
        kernels::applyMatrix(executor_, amps(), numBits(), numTileBits(), matrix);
    }

    void applyButterflies(const ButterflyPass& pass) override {
        withButterflyTiles(executor_, amps(), numBits(), pass, [&](const ButterflyTiles<T>& body) {
            executor_.forEachTile(body.numTiles, body, pass.numGates);
        });
    }

    std::vector<Real> applyButterfliesToPair(const ButterflyPass& pass, void* bra) override {
        return kernels::applyButterfliesToPair(executor_, amps(), static_cast<Amplitude<T>*>(bra), numBits(), pass);
    }

    std::vector<Real> sumPopulations(const Populations& populations, Domain domain, Mask kept) override {
        std::vector<Real> result(powerOfTwo(countBits(kept)));
        fetch(executor_, result.data(), reducePopulations(populations, domain, kept),
              static_cast<Index>(result.size()));
        return result;
    }

    std::vector<Complex> reduceToBits(const std::vector<int>& kept) override {
        return kernels::reduceToBits(executor_, amps(), numBits(), store_.tileShape().numBits, kept, !isDistributed());
    }

    Complex expectDiagonal(const Populations& populations, Index start, const DiagonalPart& part) override {
        return toComplex(visitPopulations(amps(), populations, [&](const auto& source) {
            return kernels::expectDiagonal(executor_, source, start, part);
        }));
    }

    Complex expectPauliSum(const std::vector<PauliTerm>& terms) override {
        return toComplex(fetchOne(executor_, reducePauliSum(terms)));
    }

    Complex tracePauliSum(const std::vector<PauliTerm>& terms, const BitRoutes& routes) override {
        const auto numTerms = static_cast<Index>(terms.size());
        const Index partSize = maxTermsPerKernel(Executor::device, numRowBits());
        Complex sum;
        for (Index first = 0; first < numTerms; first += partSize) {
            if (first > 0 && !isDistributed()) throwIfInterrupted();
            const std::vector<PauliTerm> part(terms.begin() + first,
                                              terms.begin() + std::min(first + partSize, numTerms));
            sum += toComplex(fetchOne(executor_, reducePauliSum(part, routes)));
        }
        return sum;
    }

    std::unique_ptr<PendingSum> startSumPopulations(const Populations& populations, Domain domain) override {
        return executor_.startFetch(reducePopulations(populations, domain, 0), sizeof(Real));
    }

    std::unique_ptr<PendingSum> startExpectPauliSum(const std::vector<PauliTerm>& terms) override {
        return executor_.startFetch(reducePauliSum(terms), sizeof(Sum));
    }

    std::unique_ptr<PendingSum> startTracePauliSum(const std::vector<PauliTerm>& terms,
                                                   const BitRoutes& routes) override {
        return executor_.startFetch(reducePauliSum(terms, routes), sizeof(Sum));
    }

    Complex innerProduct(const void* other) override {
        return toComplex(sumOverAmps(InnerProduct<T>{amps(), typed(other)}));
    }

    std::vector<Real> overlapPauliTerms(const std::vector<PauliTerm>& terms, const void* bra) override {
        return kernels::overlapPauliTerms(executor_, typed(bra), amps(), numBits(), numTileBits(), terms,
                                          !isDistributed());
    }

    Real squaredDistance(const void* other) override { return sumOverAmps(SquaredDistance<T>{amps(), typed(other)}); }

    Complex overlapWithPure(const void* pure) override {
        return toComplex(sumOverAmps(OverlapWithPure<T>{amps(), projectorOf(pure)}));
    }

    std::vector<OutcomeCount> sample(const Populations& populations, const Shots& shots) override {
        return visitPopulations(amps(), populations, [&](const auto& source) {
            return kernels::sample(executor_, source, populations.numQubits, shots, isDistributed());
        });
    }

private:
    static Complex toComplex(Sum sum) { return {sum.re, sum.im}; }
    static const Amplitude<T>* typed(const void* amps) { return static_cast<const Amplitude<T>*>(amps); }

    [[nodiscard]] Amplitude<T>* amps() const { return static_cast<Amplitude<T>*>(store_.data()); }
    [[nodiscard]] int numBits() const { return store_.spec().numBits; }
    [[nodiscard]] int numRowBits() const { return (numBits() + store_.spec().numRankBits) / 2; }
    [[nodiscard]] bool isDistributed() const { return store_.spec().numRankBits > 0; }
    [[nodiscard]] Index firstIndex() const { return store_.spec().firstIndex; }
    [[nodiscard]] Slice<T> slice() const { return {amps(), static_cast<Mask>(firstIndex()), bit(numBits())}; }
    [[nodiscard]] Projector<T> projectorOf(const void* pure) const {
        return {typed(pure), numRowBits(), slice().first};
    }
    [[nodiscard]] int numTileBits() const { return std::min(store_.tileShape().numBits, int{maxTileBits}); }

    template <typename Body>
    void forEachAmp(const Body& body) {
        executor_.forEach(store_.numAmps(), body);
    }

    template <typename Summand>
    typename Summand::Value sumOverAmps(const Summand& summand) {
        return fetchOne(executor_, reduceOver(executor_, Domain::of(numBits()), summand));
    }

    // These three leave their sums on the device.

    const Real* reducePopulations(const Populations& populations, Domain domain, Mask kept) {
        return visitPopulations(amps(), populations, [&](auto source) {
            return reduceOver(executor_, domain, Probability<decltype(source)>{source}, kept);
        });
    }

    const Sum* reducePauliSum(const std::vector<PauliTerm>& terms) {
        if (numBits() < minPauliTileBits)
            return kernels::tracePauliSum(executor_, Projector<T>{amps(), numBits()}, numBits(), terms);
        return kernels::expectPauliSum(executor_, amps(), numBits(), std::max(numTileBits(), minPauliTileBits), terms,
                                       !isDistributed());
    }

    const Sum* reducePauliSum(const std::vector<PauliTerm>& terms, const BitRoutes& routes) {
        return kernels::tracePauliSum(executor_, StoredMatrix<T>{slice(), routes}, numRowBits(), terms);
    }

    Store& store_;
    Executor executor_;
};

}  // namespace quest::kernels
