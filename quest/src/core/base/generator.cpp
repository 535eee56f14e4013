#include "core/base/generator.hpp"

#include <pthread.h>

#include <algorithm>
#include <mutex>
#include <random>

#include "quest/include/precision.h"

namespace quest::generator {

namespace {

constinit std::mutex mutex;
std::vector<unsigned> lastSeeds;
Origin lastOrigin = Origin::entropy;

/// The engine is made on first use, since a program may start the library from a static initialiser.
std::mt19937_64& engine() {
    static std::mt19937_64 instance;
    return instance;
}

}  // namespace

void seed(std::span<const unsigned> values, Origin origin) {
    std::seed_seq sequence(values.begin(), values.end());
    const std::scoped_lock lock(mutex);
    lastSeeds.assign(values.begin(), values.end());
    lastOrigin = origin;
    engine().seed(sequence);
}

std::vector<unsigned> entropy() {
    std::random_device source;
    return {source(), source(), source(), source()};
}

void keepForksIndependent() {
    // The lock is held across the fork. Otherwise the child could inherit it locked by a thread that the child lacks.
    pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); },
                   [] {
                       mutex.unlock();
                       if (lastOrigin == Origin::entropy) seed(entropy(), Origin::entropy);
                   });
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
    return [marked = engine(), markedSeeds = lastSeeds, markedOrigin = lastOrigin] {
        const std::scoped_lock again(mutex);
        engine() = marked;
        lastSeeds = markedSeeds;
        lastOrigin = markedOrigin;
    };
}

}  // namespace quest::generator
