/** @file
 * Packs numbers into 64-bit words, in a way that does not depend on the build's precision.
 *
 * An integer takes one word, or two if it has 128 bits, with the low half first. A real takes two doubles, whose sum it
 * is. An array of doubles takes a word for each. A vector is its size and then its elements.
 */
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "core/base/checks.hpp"

namespace quest::files {

using Word = std::uint64_t;
using Words = std::vector<Word>;

class WordWriter {
public:
    template <typename... Values>
    void operator()(const Values&... values) {
        (write(values), ...);
    }

    void doubles(std::span<const double> numbers) {
        for (const double number : numbers) words_.push_back(std::bit_cast<Word>(number));
    }

    [[nodiscard]] Words finish() && { return std::move(words_); }

private:
    template <typename Value>
    void write(const Value& value) {
        if constexpr (std::is_floating_point_v<Value>) {
            const auto leading = static_cast<double>(value);
            const double trailing = std::isfinite(leading) ? static_cast<double>(value - leading) : 0;
            words_.insert(words_.end(), {std::bit_cast<Word>(leading), std::bit_cast<Word>(trailing)});
        } else {
            words_.push_back(static_cast<Word>(value));
            if constexpr (sizeof(Value) > sizeof(Word)) words_.push_back(static_cast<Word>(value >> 64));
        }
    }

    template <typename Value>
    void write(const std::vector<Value>& values) {
        write(values.size());
        for (const Value& value : values) write(value);
    }

    Words words_;
};

/// Throws InputError if the words run out.
class WordReader {
public:
    explicit WordReader(std::span<const Word> words) : rest_(words) {}

    template <typename... Values>
    void operator()(Values&... values) {
        (read(values), ...);
    }

    void doubles(std::span<double> numbers) {
        for (double& number : numbers) number = std::bit_cast<double>(next());
    }

    /// Reads the number of items in a list, each of which takes at least a word.
    std::size_t size() {
        const Word count = next();
        require(count <= rest_.size());
        return count;
    }

    [[nodiscard]] bool isAtEnd() const { return rest_.empty(); }

    /// Refuses words that make no sense.
    static void require(bool condition) {
        checkAlways(condition, "The checkpoint is damaged: its records do not fit this run. Delete it to start again.");
    }

private:
    Word next() {
        require(!rest_.empty());
        const Word word = rest_.front();
        rest_ = rest_.subspan(1);
        return word;
    }

    template <typename Value>
    void read(Value& value) {
        if constexpr (std::is_floating_point_v<Value>) {
            value = std::bit_cast<double>(next());
            value += std::bit_cast<double>(next());
        } else {
            value = static_cast<Value>(next());
            if constexpr (sizeof(Value) > sizeof(Word))
                value += static_cast<Value>(static_cast<std::int64_t>(next())) * (Value{1} << 64);
        }
    }

    template <typename Value>
    void read(std::vector<Value>& values) {
        values.resize(size());
        for (Value& value : values) read(value);
    }

    std::span<const Word> rest_;
};

}  // namespace quest::files
