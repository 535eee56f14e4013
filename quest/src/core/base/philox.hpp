/** @file
 * Counter-based random numbers for host and device: Philox4x32-10 (Salmon, Moraes, Dror and Shaw, SC 2011).
 *
 * A draw is a function of a key, a stream and a counter, so work can be divided in any way without changing it.
 */
#pragma once

#include "core/base/types.hpp"

namespace quest {

struct RandomBits {
    std::uint64_t low, high;
};

/// The four words of Philox's counter are those of `counter` and then of `stream`, each low word first.
QUEST_HOST_DEVICE RandomBits philox(std::uint64_t key, std::uint64_t stream, std::uint64_t counter) {
    using Word = std::uint32_t;
    constexpr int numRounds = 10;
    constexpr int wordBits = 32;
    auto key0 = static_cast<Word>(key);
    auto key1 = static_cast<Word>(key >> wordBits);
    RandomBits bits{counter, stream};
    for (int round = 0; round < numRounds; round++) {
        const std::uint64_t product0 = std::uint64_t{0xD2511F53} * static_cast<Word>(bits.low);
        const std::uint64_t product1 = std::uint64_t{0xCD9E8D57} * static_cast<Word>(bits.high);
        bits = {(product1 << wordBits) | (((product1 ^ bits.low) >> wordBits) ^ key0),
                (product0 << wordBits) | (((product0 ^ bits.high) >> wordBits) ^ key1)};
        key0 += 0x9E3779B9;
        key1 += 0xBB67AE85;
    }
    return bits;
}

/// A multiple of 2^-53 in [0, 1).
QUEST_HOST_DEVICE double toUniform(std::uint64_t bits) { return static_cast<double>(bits >> 11) * 0x1p-53; }

/// Reads one stream in order. It can serve as the generator of a distribution from <random>.
class RandomStream {
public:
    using result_type = std::uint64_t;

    explicit RandomStream(std::uint64_t key, std::uint64_t stream = 0) : key_(key), stream_(stream) {}

    static constexpr result_type min() { return 0; }
    static constexpr result_type max() { return ~result_type{0}; }
    result_type operator()() { return philox(key_, stream_, counter_++).low; }

    double uniform() { return toUniform((*this)()); }

private:
    std::uint64_t key_;
    std::uint64_t stream_;
    std::uint64_t counter_ = 0;
};

}  // namespace quest
