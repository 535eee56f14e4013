#include "core/backend/shard.hpp"

#include <algorithm>
#include <cmath>

#include "core/backend/backends.hpp"
#include "core/backend/ranks.hpp"
#include "core/backend/state_kernels.hpp"
#include "core/base/checks.hpp"
#include "core/operations/operation.hpp"

namespace quest {

PauliTerm specialised(const PauliTerm& term, int numBits, Index source) {
    const PauliMasks local{term.string.x & lowBits(numBits), term.string.z & lowBits(numBits)};
    const Complex weight = term.weight * term.string.phase() * std::conj(local.phase());
    return {local, hasOddParity(term.string.z & source) ? -weight : weight};
}

void Shard::agreeOnTile() {
    shape_ = local_.tileShape();
    if (!link_) return;
    // Nodes may differ in their caches or threads. The smallest tile fits them all.
    constexpr int width = 8;
    const Index least = ranks::minimum((shape_.numBits << width) | shape_.numLowBits);
    shape_ = {static_cast<int>(least >> width), static_cast<int>(least & lowBits(width))};
}

void Shard::apply(const Operation& operation) {
    traffic_.numPasses++;
    if (const std::optional<Operation> own = specialised(operation, rankValues())) local_.apply(*own);
}

void Shard::run(const Pass& pass) {
    traffic_.numPasses++;
    Pass own{pass.tile, {}, pass.destination};
    own.operations.reserve(pass.operations.size());
    for (const Operation& operation : pass.operations)
        if (std::optional<Operation> kept = specialised(operation, rankValues()))
            own.operations.push_back(std::move(*kept));
    if (!own.operations.empty() || !own.destination.isIdentity()) local_.run(own);
}

void Shard::swapBits(const BitMap& pairs) {
    traffic_.numPasses++;
    local_.swapBits(pairs);
}

void Shard::exchange(const BitMap& pairs) {
    const Mask leaving = pairs.displaced() & localBits();
    const Mask first = spec().firstIndex;
    std::vector<comm::Exchange> exchanges;
    for (Mask round = 0; round < bit(countBits(leaving)); round++) {
        const Mask own = (pairs(first) & leaving) ^ depositBits(round, leaving);
        const Mask image = pairs(first | own);
        const Mask varying = localBits() & ~leaving;
        exchanges.push_back({rankOf(image), {varying, own}, {varying, image & localBits()}});
    }
    // An amplitude stays on its rank only if the two bits of every pair agree.
    sendAndCount(exchanges, 1 - std::ldexp(1.0, -countBits(pairs.displaced()) / 2));
}

void Shard::flip(Mask bits) {
    const Domain whole = Domain::of(spec().numBits);
    sendAndCount({{rankOf(spec().firstIndex ^ bits), whole, whole}}, 1);
}

void Shard::applyGathered(const Operation& operation) {
    sendAndCount({}, std::ldexp(1.0, spec().numRankBits) - 1);
    traffic_.numPasses++;
    if (!link_) return;
    const auto whole = cpu::makeStore({spec().numBits + spec().numRankBits, spec().precision});
    const auto ampBytes = static_cast<Index>(bytesPerAmplitude(spec().precision));
    auto* const amps = static_cast<std::byte*>(whole->data());
    std::fill_n(amps, whole->numAmps() * ampBytes, std::byte{0});
    local_.download(0, numAmps(), amps + spec().firstIndex * ampBytes);
    ranks::merge(amps, whole->numAmps() * ampBytes);
    whole->apply(operation);
    local_.upload(0, numAmps(), amps + spec().firstIndex * ampBytes);
}

void Shard::sendAndCount(const std::vector<comm::Exchange>& exchanges, double shareSent) {
    traffic_.numExchanges++;
    traffic_.bytesSent += std::ldexp(shareSent * static_cast<double>(bytesPerAmplitude(spec().precision)),
                                     spec().numBits + spec().numRankBits);
    if (link_ && !exchanges.empty()) link_->exchange(exchanges);
}

namespace {

// NOLINTBEGIN(readability-named-parameter)
class ModelStore final : public Store, StateKernels {
public:
    using Store::Store;

    [[nodiscard]] void* data() const override { return nullptr; }
    [[nodiscard]] TileShape tileShape() const override {
        return spec().device == Device::gpu ? gpu::tileShapeOf(spec()) : cpu::tileShapeOf(spec());
    }
    void apply(const Operation&) override {}
    void run(const Pass&) override {}
    void swapBits(const BitMap&) override {}
    void upload(Index, Index, const void*) override {}
    void download(Index, Index, void*) override {}
    void wait() override {}
    [[nodiscard]] StateKernels& kernels() override { return *this; }

private:
    std::vector<Real> sumPopulations(const Populations& populations, Domain domain, Mask kept) override {
        const Real weight = std::ldexp(Real{1}, countBits(domain.varying & ~kept) - populations.numQubits);
        std::vector<Real> sums(powerOfTwo(countBits(kept)), weight);
        return sums;
    }

    std::vector<Complex> reduceToBits(const std::vector<int>& kept) override {
        return std::vector<Complex>(powerOfTwo(2 * static_cast<int>(kept.size())));
    }

    Complex expectPauliSum(const std::vector<PauliTerm>& terms) override {
        Complex sum;
        for (const auto& [string, weight] : terms) sum += (string.x | string.z) == 0 ? weight : 0;
        return sum;
    }

    void fill(Real, Index, Real) override {}
    void fillDebug() override {}
    Real sumRandomWeights(std::uint64_t, std::uint64_t) override { return 1; }
    void fillRandom(std::uint64_t, std::uint64_t, Real) override {}
    void fillPauliMatrix(const std::vector<PauliTerm>&) override {}
    void read(const Region&, Complex*) override {}
    void write(const Region&, const Complex*) override {}
    void copyFrom(const Store&) override {}
    void combine(Index, Index, const std::vector<WeightedAmplitudes>&) override {}
    void mixPure(Real, Real, const void*) override {}
    void trace(const void*, const BitRoutes&, const BitRoutes&, Index) override {}
    void multiply(const std::vector<PauliTerm>&, const void*, bool) override {}
    void pack(const Stretch&, void*) override {}
    void unpack(const Stretch&, const void*) override {}
    void swapWith(const Stretch&, void*, Mask) override {}
    void applyDiagonal(const DiagonalPart&, const DiagonalPlacement&) override {}
    void applyMatrix(const WideMatrix&) override {}
    void applyButterflies(const kernels::ButterflyPass&) override {}
    std::vector<Real> applyButterfliesToPair(const kernels::ButterflyPass&, void*) override { return {}; }
    Complex expectDiagonal(const Populations&, Index, const DiagonalPart&) override { return {}; }
    Complex tracePauliSum(const std::vector<PauliTerm>&, const BitRoutes&) override { return {}; }
    std::vector<Real> overlapPauliTerms(const std::vector<PauliTerm>&, const void*) override { return {}; }
    Complex innerProduct(const void*) override { return {}; }
    Real squaredDistance(const void*) override { return 0; }
    Complex overlapWithPure(const void*) override { return {}; }
    std::vector<OutcomeCount> sample(const Populations&, const Shots& shots) override { return {{0, shots.count}}; }
};
// NOLINTEND(readability-named-parameter)

}  // namespace

std::unique_ptr<Store> makeModelStore(const StoreSpec& spec) { return std::make_unique<ModelStore>(spec); }

}  // namespace quest
