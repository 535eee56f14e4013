/** @file
 * Runs the shared kernel bodies on the host's threads. core/backend/kernels/body.hpp says what an executor offers.
 */
#pragma once

#include <memory>
#include <vector>

#include "core/backend/kernels/body.hpp"
#include "core/backend/state_kernels.hpp"
#include "core/backend/store.hpp"
#include "cpu/host/machine.hpp"
#include "cpu/state/vector_tiles.hpp"

namespace quest::cpu {

/// Memory with undefined contents, aligned to a cache line.
class Buffer {
public:
    /// Forgets the contents if it must grow.
    std::byte* reserve(std::size_t bytes);

private:
    struct alignas(64) Line {
        std::array<std::byte, 64> bytes;
    };

    std::unique_ptr<Line[]> lines_;  // NOLINT(*-avoid-c-arrays): a vector would zero it.
    std::size_t numLines_ = 0;
};

class Executor {
public:
    static constexpr Device device = Device::cpu;

    explicit Executor(const StoreSpec& store) : store_(store) {}

    template <typename Body>
    void forEach(Index count, const Body& body) {
        const Launch description = describe(count, body);
        launch(description, [&] {
            forEachShare(description.numThreads, [&](Share share) {
                // The compiler can tell that writes through the body's pointers do not change a local copy of it.
                const Body own = body;
                for (Index i = share.begin(count), end = share.end(count); i < end; i++) own(i);
            });
        });
    }

    template <typename Body>
    void forEachTile(Index count, const Body& body, Index numGates = 0) {
        const Launch description = describe(count, body, numGates);
        const TileFunction<Body> vectorised = onVectors(body);
        const std::size_t bytes = 2 * body.tileBytes();
        std::byte* const tiles = tiles_.reserve(bytes * description.numThreads);
        launch(description, [&] {
            forEachShare(description.numThreads, [&](Share share) {
                const Body own = body;
                for (Index i = share.begin(count), end = share.end(count); i < end; i++) {
                    if (vectorised != nullptr)
                        vectorised(own, i, tiles + bytes * share.index);
                    else
                        own(i, LoneThread{}, tiles + bytes * share.index);
                }
            });
        });
    }

    void* scratch(std::size_t bytes) { return scratch_.reserve(bytes); }

    template <typename U>
    static const U* upload(const std::vector<U>& values) {
        return values.data();
    }

    static void copy(void* destination, const void* source, std::size_t bytes);
    static std::unique_ptr<PendingSum> startFetch(const void* sum, std::size_t bytes);
    static void wait(const char* /*reason*/) {}

    static std::size_t workspaceBytes(Index /*count*/) { return 0; }
    static void scan(Index* values, Index count, kernels::Workspace workspace);
    static void sort(Index* values, Index count, kernels::Workspace workspace);

private:
    template <typename Body>
    [[nodiscard]] Launch describe(Index count, const Body& body, Index numGates = 0) const {
        const Work work = kernels::workOfLoop(body.cost(), count, numGates);
        return {Body::info, device, work, numThreadsFor(count, work)};
    }

    [[nodiscard]] int numThreadsFor(Index count, const Work& work) const;

    StoreSpec store_;
    Buffer scratch_;
    Buffer tiles_;
};

/// Makes the CPU's state kernels, which keep a reference to `store`. This reads only the store's spec, so the store's
/// constructor may call it.
std::unique_ptr<StateKernels> makeStateKernels(Store& store);

}  // namespace quest::cpu
