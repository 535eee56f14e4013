/** @file
 * The operations in which all ranks take part.
 */
#include <algorithm>
#include <chrono>
#include <cstdio>

#include "comm/world.hpp"
#include "core/base/checks.hpp"
#include "core/runtime/launch.hpp"
#include "core/runtime/settings.hpp"

namespace quest::comm {

namespace {

/// Smaller pieces would only add latency.
constexpr Index minPieceBytes = 4096;

Launch describe(const char* name, std::size_t bytes) {
    return {{name, Pattern::message}, Device::cpu, {.bytesModified = static_cast<Index>(bytes)}};
}

/// Calls `send(piece, count)` for pieces of an array that are no longer than a message, and so fit MPI's counts.
template <typename T, typename Send>
void inPieces(const char* name, T* data, std::size_t count, const Send& send) {
    const Index maxBytes = std::min(settings::get(Setting::maxMessageBytes), settings::get(Setting::maxBytesInFlight));
    const std::size_t step = std::max(maxBytes, minPieceBytes) / sizeof(T);
    launch(describe(name, count * sizeof(T)), [&] {
        for (std::size_t first = 0; first < count; first += step)
            send(data + first, static_cast<int>(std::min(step, count - first)));
    });
}

/// Waits up to a minute for the request, and prints `advice` if it is still not done.
void waitAdvising(MPI_Request& request, const char* advice) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
    int isDone = 0;
    while (isDone == 0 && std::chrono::steady_clock::now() < deadline)
        check(MPI_Test(&request, &isDone, MPI_STATUS_IGNORE), "meet the other ranks");
    if (isDone == 0)
        fmt::print(stderr, "QuEST warning: rank {} has waited a minute for the others. {}\n", world().rank, advice);
}

}  // namespace

void allGather(const void* own, void* all, std::size_t bytes, const char* advice) {
    const auto size = static_cast<int>(bytes);
    launch(describe("quest::meetRanks", 0), [&] {
        MPI_Request request = MPI_REQUEST_NULL;
        check(MPI_Iallgather(own, size, MPI_BYTE, all, size, MPI_BYTE, communicator(), &request), "gather");
        if (advice != nullptr) waitAdvising(request, advice);
        check(MPI_Wait(&request, MPI_STATUS_IGNORE), "meet the other ranks");
    });
}

void sum(Real* values, Index count) {
    MPI_Datatype type = std::is_same_v<Real, double> ? MPI_DOUBLE : MPI_LONG_DOUBLE;
    // MPI_Allreduce need not give every rank the same rounding, and their measurements could then differ.
    inPieces("quest::sumOverRanks", values, count, [&](Real* piece, int size) {
        check(MPI_Reduce(world().rank == 0 ? MPI_IN_PLACE : piece, piece, size, type, MPI_SUM, 0, communicator()),
              "sum");
        check(MPI_Bcast(piece, size, type, 0, communicator()), "broadcast");
    });
}

void merge(void* data, std::size_t bytes) {
    inPieces("quest::mergeOverRanks", static_cast<std::byte*>(data), bytes, [](void* piece, int size) {
        check(MPI_Allreduce(MPI_IN_PLACE, piece, size, MPI_BYTE, MPI_BOR, communicator()), "merge");
    });
}

void broadcast(void* data, std::size_t bytes, int source) {
    inPieces("quest::broadcast", static_cast<std::byte*>(data), bytes, [&](void* piece, int size) {
        check(MPI_Bcast(piece, size, MPI_BYTE, source, communicator()), "broadcast");
    });
}

}  // namespace quest::comm
