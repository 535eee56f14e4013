#include "core/base/generator.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <pthread.h>
#include <xxhash.h>

#include <algorithm>
#include <mutex>
#include <random>
#include <sstream>

#include "core/base/checks.hpp"
#include "quest/include/precision.h"

namespace quest::generator {

namespace {

/// QuEST's engine. Its draws are counted, since the seeds and that count give its state in any standard library.
struct Engine {
    using result_type = std::mt19937_64::result_type;

    static constexpr result_type min() { return std::mt19937_64::min(); }
    static constexpr result_type max() { return std::mt19937_64::max(); }

    result_type operator()() {
        numDraws++;
        return twister();
    }

    std::mt19937_64 twister;
    std::uint64_t numDraws = 0;
};

constexpr std::string_view stateName = "warpquest-generator";
constexpr int stateVersion = 1;

constinit std::mutex mutex;
std::vector<unsigned> lastSeeds;
Origin lastOrigin = Origin::entropy;

/// The engine is made on first use, since a program may start the library from a static initialiser.
Engine& engine() {
    static Engine instance;
    return instance;
}

void start(std::span<const unsigned> values, Origin origin, std::uint64_t numDraws) {
    std::seed_seq sequence(values.begin(), values.end());
    Engine fresh{std::mt19937_64(sequence), numDraws};
    fresh.twister.discard(numDraws);
    const std::scoped_lock lock(mutex);
    lastSeeds.assign(values.begin(), values.end());
    lastOrigin = origin;
    engine() = fresh;
}

std::string textOf(std::span<const unsigned> values, std::uint64_t numDraws) {
    const std::string fields =
        fmt::format("{} {} {} {} {}", stateName, stateVersion, numDraws, values.size(), fmt::join(values, " "));
    return fmt::format("{} {:016x}", fields, XXH3_64bits(fields.data(), fields.size()));
}

}  // namespace

void seed(std::span<const unsigned> values, Origin origin) { start(values, origin, 0); }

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

std::string describeState() {
    const std::scoped_lock lock(mutex);
    return textOf(lastSeeds, engine().numDraws);
}

void restoreState(std::string_view text) {
    constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
    std::istringstream fields{std::string(text.substr(text.starts_with(byteOrderMark) ? byteOrderMark.size() : 0))};
    fields.imbue(std::locale::classic());
    std::string name;
    int version = 0;
    checkAlways(fields >> name >> version && name == stateName,
                "The text is not a state of the generator, which begins with '{}'.", stateName);
    checkAlways(version <= stateVersion,
                "The generator's state has version {}, but this library reads version {}. Use a newer library.",
                version, stateVersion);
    std::uint64_t numDraws = 0;
    std::size_t numSeeds = 0;
    fields >> numDraws >> numSeeds;
    std::vector<unsigned> values;
    for (unsigned value = 0; values.size() < numSeeds && fields >> value;) values.push_back(value);
    std::string checksum;
    checkAlways(fields >> checksum && version == stateVersion && textOf(values, numDraws).ends_with(' ' + checksum) &&
                    checksum.size() == 2 * sizeof(XXH64_hash_t) && !(fields >> name),
                "The generator's state is damaged: it does not match its checksum. Give the whole line, unchanged.");
    start(values, Origin::user, numDraws);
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
