/** @file
 * A store made of parts, on several GPUs and the host.
 *
 * To the planner it is a store whose tile is a window, and whose low bits are those within a part. So a pass over it
 * is a visit, and the search that finds few passes finds few visits. Each window's share of a visit is planned again,
 * into the passes of a real GPU.
 */
#pragma once

#include "core/backend/shard.hpp"
#include "core/state/parts/visits.hpp"

namespace quest::parts {

class PartedStore final : public Store {
public:
    /// The amplitudes start as zeros. Throws std::bad_alloc.
    PartedStore(const StoreSpec& spec, const Layout& layout, const Hardware& hardware);

    /// A model, which only counts the traffic of its passes. It takes no part to be zero.
    PartedStore(const StoreSpec& spec, const Layout& layout);

    ~PartedStore() override;

    [[nodiscard]] const Layout& layout() const { return slots_.layout(); }
    [[nodiscard]] Traffic traffic();

    [[nodiscard]] void* data() const override { return nullptr; }
    [[nodiscard]] bool isInParts() const override { return true; }
    [[nodiscard]] TileShape tileShape() const override { return {layout().numWindowBits, layout().numPartBits}; }
    void apply(const Operation& operation) override;
    void run(const Pass& pass) override;
    void swapBits(const BitMap& pairs) override;

    /// The other end may also be in a GPU's memory.
    void upload(Index start, Index count, const void* source) override;
    void download(Index start, Index count, void* destination) override;

    void wait() override;

    /// The kernels whose operand is the data() of a second state are not offered. piecewise.hpp does their work.
    [[nodiscard]] StateKernels& kernels() override { return model_ ? model_->kernels() : *kernels_; }

    /// Starts every pass that has been given, and does not wait.
    void start() { startWaiting(); }

    // These two call `start` first.
    Slots& slots();
    Visitor& visitor();

private:
    /// A pass, whose permutation is divided into what a window must do and a renaming of parts.
    struct Step {
        std::vector<Operation> operations;
        BitMap inWindow;
        BitMap renaming;
        Mask needed = 0;
    };

    [[nodiscard]] Step stepOf(const Pass& pass) const;
    void startWaiting(std::optional<Mask> neededNext = {});

    Slots slots_;
    Visitor visitor_;
    std::unique_ptr<StateKernels> kernels_;
    std::unique_ptr<Store> model_;

    /// The latest pass is held back until the next is known, which may join it, or decide which parts it leaves on the
    /// GPUs.
    std::optional<Step> waiting_;
    Index numPasses_ = 0;
};

/// The kernels keep the reference (kernels.cpp).
std::unique_ptr<StateKernels> makeKernels(PartedStore& store);

}  // namespace quest::parts
