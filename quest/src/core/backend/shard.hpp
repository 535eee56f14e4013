/** @file
 * One rank's share of a distributed state. The index bits above those of its store spell the rank.
 *
 * To the planner it is a store whose operations may also have diagonal qubits on those bits. So every rank plans the
 * same passes, and only the shard substitutes this rank's values of the bits.
 */
#pragma once

#include <memory>

#include "core/backend/network.hpp"
#include "core/backend/store.hpp"
#include "core/base/types.hpp"

namespace quest {

/// What the operations of a register on ranks or in parts have cost. It is the same on every rank.
struct Traffic {
    Index numPasses = 0;  ///< Passes over a rank's memory, fused or not.
    Index numExchanges = 0;
    double bytesSent = 0;  ///< By all ranks together. A modelled run could overflow an integer.

    // The rest are zeros unless the state is in parts. Bytes are then sent between the GPUs and the host.
    Index numVisits = 0;
    int numGpus = 0;
    double bytesOnGpus = 0;
    double bytesOnHost = 0;
};

class Shard final : public Store {
public:
    /// With no link, exchanges are counted but move nothing.
    Shard(Store& local, std::unique_ptr<comm::Link> link)
        : Store(local.spec()), local_(local), link_(std::move(link)), shape_(local.tileShape()) {}

    [[nodiscard]] Mask localBits() const { return lowBits(spec().numBits); }
    [[nodiscard]] Mask rankBits() const { return lowBits(spec().numBits + spec().numRankBits) & ~localBits(); }
    [[nodiscard]] const Traffic& traffic() const { return traffic_; }

    /// Finds a tile shape that suits all ranks. Call it before planning.
    void agreeOnTile();

    /// As swapBits, in one all-to-all. Each pair has at least one rank bit.
    void exchange(const BitMap& pairs);

    /// Exchanges all amplitudes with the rank whose index differs in these rank bits.
    void flip(Mask bits);

    /// For an operation with more non-diagonal qubits than a rank has bits. A rank then holds at most 8 amplitudes.
    void applyGathered(const Operation& operation);

    [[nodiscard]] void* data() const override { return local_.data(); }
    [[nodiscard]] bool isInParts() const override { return local_.isInParts(); }
    [[nodiscard]] TileShape tileShape() const override { return shape_; }
    void apply(const Operation& operation) override;
    void run(const Pass& pass) override;
    void swapBits(const BitMap& pairs) override;
    void upload(Index start, Index count, const void* source) override { local_.upload(start, count, source); }
    void download(Index start, Index count, void* destination) override { local_.download(start, count, destination); }
    void wait() override { local_.wait(); }
    [[nodiscard]] StateKernels& kernels() override { return local_.kernels(); }

private:
    [[nodiscard]] int rankOf(Mask index) const { return static_cast<int>(extractBits(index, rankBits())); }
    [[nodiscard]] Controls rankValues() const { return {~localBits(), static_cast<Mask>(spec().firstIndex)}; }
    void sendAndCount(const std::vector<comm::Exchange>& exchanges, double shareSent);

    Store& local_;
    std::unique_ptr<comm::Link> link_;
    TileShape shape_;
    Traffic traffic_;
};

/// How a term, whose x may have rank bits, acts on the amplitudes of the rank whose first index is `source`.
PauliTerm specialised(const PauliTerm& term, int numBits, Index source);

/// A store with no amplitudes, for which the real planner can plan a state of any size. It has the tiles of a real
/// store. Its kernels do nothing, and find all outcomes equally likely.
std::unique_ptr<Store> makeModelStore(const StoreSpec& spec);

}  // namespace quest
