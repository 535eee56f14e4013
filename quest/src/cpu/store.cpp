#include <cstring>

#include "core/backend/backends.hpp"
#include "core/base/host_memory.hpp"
#include "cpu/eager/scalar.hpp"
#include "cpu/state/kernels.hpp"

namespace quest::cpu {

namespace {

template <typename T>
class HostStore final : public Store {
public:
    explicit HostStore(const StoreSpec& spec)
        : Store(spec), memory_(sizeof(Amplitude<T>) << spec.numBits, HostMemory::Use::whole) {}

    [[nodiscard]] void* data() const override { return memory_.data(); }
    [[nodiscard]] TileShape tileShape() const override {
        return {std::min(spec().numBits, 14), std::min(spec().numBits, 4)};
    }

    void apply(const Operation& operation) override { applyScalar(amps(), spec().numBits, operation, {}); }

    void run(const Pass& pass) override {
        for (const Operation& operation : pass.operations) apply(operation);
        permute(pass.destination);
    }

    void swapBits(const BitMap& pairs) override { permute(pairs); }

    void upload(Index start, Index count, const void* source) override {
        std::memmove(amps() + start, source, count * sizeof(Amplitude<T>));
    }
    void download(Index start, Index count, void* destination) override {
        std::memmove(destination, amps() + start, count * sizeof(Amplitude<T>));
    }
    void wait() override {}
    [[nodiscard]] StateKernels& kernels() override { return *stateKernels_; }

private:
    [[nodiscard]] Amplitude<T>* amps() const { return static_cast<Amplitude<T>*>(memory_.data()); }

    void permute(BitMap map) {
        for (int k = 0; k < spec().numBits; k++) {
            while (map[k] != k) {
                apply(Operation::swap(k, map[k]));
                map.swapImages(k, map[k]);
            }
        }
    }

    HostMemory memory_;
    std::unique_ptr<StateKernels> stateKernels_ = makeStateKernels(*this);
};

}  // namespace

std::unique_ptr<Store> makeStore(const StoreSpec& spec) {
    if (spec.precision == Precision::single) return std::make_unique<HostStore<float>>(spec);
    if (spec.precision == Precision::twice) return std::make_unique<HostStore<double>>(spec);
    return std::make_unique<HostStore<Real>>(spec);
}

std::string simdTarget() { return "scalar"; }

}  // namespace quest::cpu
