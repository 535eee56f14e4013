#include "core/random/generator.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <random>

#include "core/distribution/ranks.hpp"
#include "quest/include/precision.h"

namespace quest::generator {

namespace {

constinit std::mutex mutex;
std::vector<unsigned> lastSeeds;

/// Made on first use, since a program may start the library from a static initialiser.
std::mt19937_64& engine() {
    static std::mt19937_64 instance;
    return instance;
}

}  // namespace

void seed(std::span<const unsigned> given) {
    const auto values = ranks::fromRoot(std::vector(given.begin(), given.end()));
    std::seed_seq sequence(values.begin(), values.end());
    const std::scoped_lock lock(mutex);
    lastSeeds.assign(values.begin(), values.end());
    engine().seed(sequence);
}

void seedFromEntropy() {
    std::random_device entropy;
    seed(std::array{entropy(), entropy(), entropy(), entropy()});
}

std::vector<unsigned> seeds() {
    const std::scoped_lock lock(mutex);
    return lastSeeds;
}

Real uniform() {
    const std::scoped_lock lock(mutex);
    return std::uniform_real_distribution<FLOAT_TYPE>(0, 1)(engine());
}

std::uint64_t key() {
    const std::scoped_lock lock(mutex);
    return engine()();
}

void shuffle(std::span<Index> order) {
    const std::scoped_lock lock(mutex);
    std::shuffle(order.begin(), order.end(), engine());
}

std::function<void()> bookmark() {
    const std::scoped_lock lock(mutex);
    return [marked = engine(), markedSeeds = lastSeeds] {
        const std::scoped_lock again(mutex);
        engine() = marked;
        lastSeeds = markedSeeds;
    };
}

}  // namespace quest::generator
