#include "core/distribution/model_store.hpp"

#include <cmath>

#include "core/backend/peers.hpp"
#include "core/backend/state_kernels.hpp"

namespace quest {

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

    Complex expectPauliSum(const std::vector<PauliTerm>& terms) override {
        Complex sum;
        for (const auto& [string, weight] : terms) sum += (string.x | string.z) == 0 ? weight : 0;
        return sum;
    }

    void fill(Real, Index, Real) override {}
    void fillDebug() override {}
    void fillRandom(std::uint64_t, std::uint64_t) override {}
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
