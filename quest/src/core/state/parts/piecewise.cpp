#include "core/state/parts/piecewise.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "core/backend/backends.hpp"
#include "core/backend/shard.hpp"
#include "core/base/errors.hpp"

namespace quest::piecewise {

namespace {

/// Even a tiny state has several pieces, so that it takes the path of a large one.
int pieceBitsOf(const Store& store) {
    constexpr int maxBits = 22;
    return std::clamp(store.spec().numBits - 3, 0, maxBits);
}

/// One piece of a state, in a store of its own.
class Piece {
public:
    /// It has the device of `model`.
    explicit Piece(const Store& model) : Piece(model, model.spec().precision) {}

    Piece(const Store& model, Precision precision) {
        const StoreSpec spec{pieceBitsOf(model), precision, model.spec().device, model.spec().isMultithreaded};
        store_ = spec.device == Device::gpu ? gpu::makeStore(spec) : cpu::makeStore(spec);
    }

    Store* operator->() const { return store_.get(); }

    Store& load(Store& source, Index start) {
        store_->wait();
        if (isReachedBy(source)) {
            source.download(start, size(), store_->data());
        } else {
            source.download(start, size(), onHost());
            store_->upload(0, size(), onHost());
        }
        return *store_;
    }

    /// The target has this piece's device.
    void save(Store& target, Index start) {
        store_->wait();
        target.upload(start, size(), store_->data());
    }

    [[nodiscard]] Index size() const { return store_->numAmps(); }

private:
    /// A GPU's store copies to memory of either kind, and a CPU's only to the host's.
    [[nodiscard]] bool isReachedBy(const Store& other) const {
        return other.spec().device == Device::gpu || store_->spec().device == Device::cpu;
    }

    void* onHost() {
        bounce_.resize(size() * bytesPerAmplitude(store_->spec().precision));
        return bounce_.data();
    }

    std::unique_ptr<Store> store_;
    std::vector<std::byte> bounce_;
};

/// The positions of the terms, by the flips that lead from one piece to another.
std::map<Mask, std::vector<Index>> groupByFlips(const std::vector<PauliTerm>& terms, int numPieceBits) {
    std::map<Mask, std::vector<Index>> groups;
    for (Index k = 0; k < std::ssize(terms); k++) groups[terms[k].string.x & ~lowBits(numPieceBits)].push_back(k);
    return groups;
}

template <typename Value, typename Compare>
Value sumOverPieces(Store& first, Store& second, const Compare& compare) {
    Piece own(first);
    Piece other(first);
    Value sum{};
    for (Index start = 0; start < first.numAmps(); start += own.size()) {
        if (start > 0) throwIfInterrupted();
        Store& piece = own.load(first, start);
        sum += compare(piece.kernels(), (&first == &second ? piece : other.load(second, start)).data());
    }
    return sum;
}

}  // namespace

void copy(Store& target, Store& source) {
    const bool isConverted = target.spec().precision != source.spec().precision;
    // Only the CPU has every precision.
    const Store& converter = source.spec().precision == Precision::extended ? source : target;
    Piece loaded(isConverted ? converter : target, source.spec().precision);
    std::optional<Piece> converted;
    if (isConverted) converted.emplace(converter, target.spec().precision);
    for (Index start = 0; start < target.numAmps(); start += loaded.size()) {
        Store& piece = loaded.load(source, start);
        if (converted) (*converted)->kernels().copyFrom(piece);
        (converted ? *converted : loaded).save(target, start);
    }
}

void combine(Store& target, std::span<const WeightedStore> terms) {
    Piece sum(target);
    Piece term(target);
    for (Index start = 0; start < target.numAmps(); start += sum.size()) {
        sum->kernels().fill(0, 0, 0);
        for (const auto& [weight, store] : terms) {
            sum->kernels().combine(0, sum.size(), {{1, sum->data()}, {weight, term.load(*store, start).data()}});
            sum->wait();
        }
        sum.save(target, start);
    }
}

void multiply(Store& target, const std::vector<PauliTerm>& terms, Store& source) {
    const int numBits = pieceBitsOf(target);
    const auto groups = groupByFlips(terms, numBits);
    Piece sum(target);
    Piece factor(target);
    for (Index start = 0; start < target.numAmps(); start += sum.size()) {
        sum->kernels().fill(0, 0, 0);
        for (const auto& [flips, members] : groups) {
            const auto from = static_cast<Index>(start ^ flips);
            std::vector<PauliTerm> own;
            for (const Index k : members) own.push_back(specialised(terms[k], numBits, from));
            sum->kernels().multiply(own, factor.load(source, from).data(), true);
            sum->wait();
        }
        sum.save(target, start);
    }
}

Complex innerProduct(Store& bra, Store& ket) {
    return sumOverPieces<Complex>(bra, ket,
                                  [](StateKernels& kernels, const void* other) { return kernels.innerProduct(other); });
}

Real squaredDistance(Store& first, Store& second) {
    return sumOverPieces<Real>(first, second,
                               [](StateKernels& kernels, const void* other) { return kernels.squaredDistance(other); });
}

std::vector<Complex> overlaps(Store& bra, const std::vector<PauliTerm>& terms, Store& ket) {
    const int numBits = pieceBitsOf(bra);
    const auto groups = groupByFlips(terms, numBits);
    Piece left(bra);
    Piece right(bra);
    Piece product(bra);
    std::vector<Complex> sums(terms.size());
    for (Index start = 0; start < bra.numAmps() && !terms.empty(); start += left.size()) {
        if (start > 0) throwIfInterrupted();
        left.load(bra, start);
        for (const auto& [flips, members] : groups) {
            const auto from = static_cast<Index>(start ^ flips);
            right.load(ket, from);
            for (const Index k : members) {
                product->kernels().multiply({specialised(terms[k], numBits, from)}, right->data(), false);
                sums[k] += std::conj(product->kernels().innerProduct(left->data()));
            }
        }
    }
    return sums;
}

void trace(Store& target, Store& source, const BitRoutes& routes, int numTracedBits) {
    constexpr int maxTableBits = 16;
    const int numBits = target.spec().numBits + numTracedBits;
    Region from{.numColumns = powerOfTwo(std::clamp(numBits - 1, 0, maxTableBits)), .routes = routes};
    Region to{.numColumns = std::max<Index>(from.size() >> numTracedBits, 1), .routes = {}};
    to.routes.addRun(0, lowBits(target.spec().numBits));
    std::vector<Complex> table(from.size());
    std::vector<Complex> sums(to.size());
    for (; to.start < target.numAmps(); to.start += to.size()) {
        std::ranges::fill(sums, Complex());
        for (; from.start < (to.start + to.size()) << numTracedBits; from.start += from.size()) {
            source.kernels().read(from, table.data());
            for (Index k = 0; k < from.size(); k++) sums[k >> numTracedBits] += table[k];
        }
        target.kernels().write(to, sums.data());
    }
}

}  // namespace quest::piecewise
