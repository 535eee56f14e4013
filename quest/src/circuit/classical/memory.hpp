/** @file
 * The cells that hold a program's variables, and the indexing and slicing of variables, values and qubit registers.
 *
 * A cell keeps its own type, so a store converts to it. An array is a `block` cell followed by its elements.
 */
#pragma once

#include <span>

#include "circuit/classical/value.hpp"

namespace quest::circuit {

/// The integers of a range whose ends are both known.
struct Sequence {
    std::int64_t first = 0;
    std::int64_t step = 1;
    WideInteger count = 0;

    static Sequence of(const Value& range);
    [[nodiscard]] std::int64_t at(std::int64_t position) const {
        return static_cast<std::int64_t>(first + (WideInteger{position} * step));
    }
};

class Memory {
public:
    /// The number of cells that a variable takes, capped at `limit` + 1.
    static std::int64_t numCells(const Type& type, std::int64_t limit);

    /// Appends a zeroed variable and returns its address.
    std::int64_t allocate(const Type& type);

    void append(const Memory& other) { cells_.insert(cells_.end(), other.cells_.begin(), other.cells_.end()); }
    void truncate(std::int64_t size) { cells_.resize(size); }
    [[nodiscard]] std::int64_t size() const { return std::ssize(cells_); }
    Value& operator[](std::int64_t address) { return cells_[address]; }
    const Value& operator[](std::int64_t address) const { return cells_[address]; }

    /// A place is a reference or a list of places. Any other value loads as itself.
    [[nodiscard]] Value load(const Value& place) const;
    void store(const Value& place, const Value& value);
    void clear(std::int64_t address);

    /// The number of elements of a list, a qubit register or an array, or of bits of an integer. -1 for a single value.
    [[nodiscard]] std::int64_t sizeOf(const Value& whole) const;
    [[nodiscard]] Value elementOf(const Value& whole, std::int64_t position) const;

    /// The number of single values in `whole`, which is the cost of copying it.
    [[nodiscard]] std::int64_t weightOf(const Value& whole) const;

    /// One selector for each dimension: an integer, which may count from the end, a range or a set.
    /// A result of more than `limit` single values is refused.
    [[nodiscard]] Value select(const Value& whole, std::span<const Value> selectors, std::int64_t limit) const;
    [[nodiscard]] Value concatenate(const Value& first, const Value& second, std::int64_t limit) const;

private:
    [[nodiscard]] bool isScalar(const Value& whole) const;

    std::vector<Value> cells_;
};

}  // namespace quest::circuit
