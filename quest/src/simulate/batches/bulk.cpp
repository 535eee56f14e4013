#include "simulate/batches/bulk.hpp"

#include <algorithm>
#include <atomic>
#include <bit>

#include "core/backend/backends.hpp"
#include "core/state/environment.hpp"
#include "quest/include/config.h"

namespace quest::circuit {

namespace {

/// Calls body(piece, its offset), on several threads if the list is long.
template <typename Body>
void forEachPiece(std::span<const double> numbers, const Body& body) {
    constexpr Index pieceSize = 1 << 14;
    constexpr Index minPiecesForThreads = 8;
    const Index size = std::ssize(numbers);
    if (size < minPiecesForThreads * pieceSize || !environment::current().isMultithreaded) return body(numbers, 0);
#if QUEST_COMPILE_OMP
#pragma omp parallel for schedule(static) num_threads(cpu::numThreads())
#endif
    for (Index first = 0; first < size; first += pieceSize)
        body(numbers.subspan(first, std::min(pieceSize, size - first)), first);
}

}  // namespace

bool areAllBelow(std::span<const double> numbers, double limit) {
    // Magnitudes are ordered as their bits are, so adding the headroom carries into the sign bit from `limit` on.
    // Unlike a comparison of doubles, that vectorises on every instruction set.
    constexpr std::uint64_t signBit = std::uint64_t{1} << 63;
    const std::uint64_t headroom = signBit - std::bit_cast<std::uint64_t>(limit);
    std::atomic<bool> areBelow = true;
    forEachPiece(numbers, [&](std::span<const double> piece, Index /*first*/) {
        std::uint64_t carries = 0;
        for (const double number : piece) carries |= (std::bit_cast<std::uint64_t>(number) & ~signBit) + headroom;
        if ((carries & signBit) != 0) areBelow = false;
    });
    return areBelow;
}

void copyNumbers(std::span<const double> numbers, double* destination) {
    forEachPiece(numbers,
                 [&](std::span<const double> piece, Index first) { std::ranges::copy(piece, destination + first); });
}

}  // namespace quest::circuit
