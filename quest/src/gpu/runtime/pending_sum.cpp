#include "gpu/runtime/pending_sum.hpp"

#include <mutex>
#include <vector>

#include "core/backend/backends.hpp"
#include "gpu/runtime/check.hpp"

namespace quest::gpu {

namespace {

/// Only a copy to pinned memory returns at once, and pinning or unpinning waits for the device. So cells are kept.
class Cells {
public:
    Complex* take() {
        constexpr std::size_t cellsPerPage = 4096;
        const std::scoped_lock lock(mutex_);
        if (idle_.empty()) {
            idle_.reserve(numCells_ += cellsPerPage);
            auto* const page = reinterpret_cast<Complex*>(pinnedMemory(cellsPerPage * sizeof(Complex)).release());
            for (std::size_t k = 0; k < cellsPerPage; k++) idle_.push_back(page + k);
        }
        Complex* const cell = new (idle_.back()) Complex;
        idle_.pop_back();
        return cell;
    }

    void handBack(Complex* cell) {
        const std::scoped_lock lock(mutex_);
        idle_.push_back(cell);
    }

private:
    std::mutex mutex_;
    std::vector<Complex*> idle_;
    std::size_t numCells_ = 0;
};

Cells& cells() {
    static Cells& instance = *new Cells;
    return instance;
}

class ArrivingSum final : public PendingSum {
public:
    ArrivingSum(Complex* cell, Timestamp arrival) : cell_(cell), arrival_(std::move(arrival)) {}

    ~ArrivingSum() override {
        warnIfFailed(cudaEventSynchronize(event()), "finish its work");
        cells().handBack(cell_);
    }

    [[nodiscard]] bool isReady() const override { return hasPassed(arrival_); }

    Complex collect() override {
        launch({{"quest::collectResult", Pattern::wait}, Device::gpu, {}},
               [&] { check(cudaEventSynchronize(event()), "finish its work"); });
        return *cell_;
    }

private:
    [[nodiscard]] cudaEvent_t event() const { return static_cast<cudaEvent_t>(arrival_.get()); }

    Complex* cell_;
    Timestamp arrival_;
};

}  // namespace

std::unique_ptr<PendingSum> startFetchOn(Stream& stream, const void* sum, std::size_t bytes) {
    Complex* const cell = cells().take();
    stream.copy(cell, sum, bytes);
    return std::make_unique<ArrivingSum>(cell, takeTimestamp(stream.handle()));
}

}  // namespace quest::gpu
