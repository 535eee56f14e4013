#include "circuit/classical/memory.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/bits.hpp"
#include "io/sources.hpp"

namespace quest::circuit {

namespace {

bool hasBits(Kind kind) { return kind == Kind::integer || kind == Kind::unsignedInteger || kind == Kind::angle; }

std::int64_t checkedPosition(const Value& index, std::int64_t size) {
    const std::int64_t position = toInteger(index);
    if (size == 0) throw CircuitError(Fault::operand, fmt::format("index {} is out of range: the size is 0", position));
    if (position < -size || position >= size)
        throw CircuitError(
            Fault::operand,
            fmt::format("index {} is out of range: the size is {}, so the last index is {}", position, size, size - 1));
    return position < 0 ? position + size : position;
}

Sequence sliceOf(Value range, std::int64_t size) {
    Value& start = range.elements[0];
    Value& end = range.elements[2];
    const bool isDescending = range.elements[1].kind != Kind::none && toInteger(range.elements[1]) < 0;
    start = Value::ofInteger(start.kind != Kind::none ? checkedPosition(start, size) : (isDescending ? size - 1 : 0));
    end = Value::ofInteger(end.kind != Kind::none ? checkedPosition(end, size) : (isDescending ? 0 : size - 1));
    return Sequence::of(range);
}

void checkWeight(std::int64_t weight, std::int64_t limit) {
    if (weight > limit)
        throw CircuitError(Fault::limit, fmt::format("this value has more elements than the limit of {}", limit));
}

}  // namespace

Sequence Sequence::of(const Value& range) {
    const std::int64_t first = toInteger(range.elements[0]);
    const std::int64_t step = range.elements[1].kind == Kind::none ? 1 : toInteger(range.elements[1]);
    if (step == 0) throw InputError("the step of a range cannot be 0");
    const WideInteger distance = WideInteger{toInteger(range.elements[2])} - first;
    const bool isEmpty = step > 0 ? distance < 0 : distance > 0;
    return {first, step, isEmpty ? 0 : (distance / step) + 1};
}

std::int64_t Memory::numCells(const Type& type, std::int64_t limit) {
    std::int64_t count = 1;
    for (std::size_t k = type.shape.size(); k-- > 0;)
        count = std::min(limit, count * std::min(limit, type.shape[k])) + 1;
    return count;
}

std::int64_t Memory::allocate(const Type& type) {
    const std::int64_t address = size();
    if (type.shape.empty()) {
        cells_.push_back({type.kind, type.width});
        return address;
    }
    const Type element{type.kind, type.width, {type.shape.begin() + 1, type.shape.end()}};
    cells_.push_back({Kind::block, static_cast<std::uint32_t>(type.shape[0])});
    for (std::int64_t k = 0; k < type.shape[0]; k++) allocate(element);
    cells_[address].integer = (size() - address - 1) / std::max<std::int64_t>(type.shape[0], 1);
    return address;
}

Value Memory::load(const Value& place) const {
    if (place.kind == Kind::reference) {
        const Value& cell = cells_[place.integer];
        if (place.width != 0) return elementOf(cell, place.width - 1);
        if (cell.kind != Kind::block) return cell;
    } else if (place.kind != Kind::list) {
        return place;
    }
    Value list = Value::ofList({});
    const std::int64_t count = sizeOf(place);
    list.elements.reserve(count);
    for (std::int64_t k = 0; k < count; k++) list.elements.push_back(load(elementOf(place, k)));
    return list;
}

void Memory::store(const Value& place, const Value& value) {
    if (place.kind != Kind::reference && place.kind != Kind::list)
        throw InputError(fmt::format("cannot assign to {}", describe(place)));
    if (isScalar(place)) {
        Value& cell = cells_[place.integer];
        if (place.width == 0) {
            cell = converted(value, cell.kind, cell.width);
        } else {
            requireUntraced(cell);
            const Mask mask = bit(static_cast<int>(place.width) - 1);
            cell = wrapped(cell.kind, cell.width, toBool(value) ? cell.word() | mask : cell.word() & ~mask);
        }
        return;
    }
    const std::int64_t count = sizeOf(place);
    if (value.kind != Kind::list) {
        if (!load(place).isBits()) throw InputError(fmt::format("cannot assign {} to an array", describe(value)));
        store(place, toBits(value, count));
        return;
    }
    if (std::ssize(value.elements) != count)
        throw InputError(fmt::format("cannot assign {} to a target of size {}", describe(value), count));
    for (std::int64_t k = 0; k < count; k++) store(elementOf(place, k), value.elements[k]);
}

void Memory::clear(std::int64_t address) {
    const std::int64_t end = address + weightOf(Value::ofReference(address));
    for (; address < end; address++) {
        Value& cell = cells_[address];
        if (cell.kind != Kind::block) cell = {cell.kind == Kind::measuredBit ? Kind::bit : cell.kind, cell.width};
    }
}

bool Memory::isScalar(const Value& whole) const {
    if (whole.kind == Kind::reference) return cells_[whole.integer].kind != Kind::block;
    return whole.kind != Kind::list && whole.kind != Kind::qubitRegister;
}

std::int64_t Memory::sizeOf(const Value& whole) const {
    if (whole.kind == Kind::list) return std::ssize(whole.elements);
    if (whole.kind == Kind::reference) return whole.width != 0 ? -1 : sizeOf(cells_[whole.integer]);
    if (whole.kind == Kind::qubitRegister || whole.kind == Kind::block) return whole.width;
    return hasBits(whole.kind) ? whole.numBits() : -1;
}

Value Memory::elementOf(const Value& whole, std::int64_t position) const {
    if (whole.kind == Kind::list) return whole.elements[position];
    if (whole.kind == Kind::qubitRegister) return Value::ofQubit(whole.integer + position);
    requireUntraced(whole);
    if (whole.kind != Kind::reference) return Value::ofBit(hasBit(whole.word(), static_cast<int>(position)));
    if (isScalar(whole)) return {Kind::reference, static_cast<std::uint32_t>(position + 1), whole.integer};
    return Value::ofReference(whole.integer + 1 + (position * cells_[whole.integer].integer));
}

std::int64_t Memory::weightOf(const Value& whole) const {
    if (isScalar(whole)) return 1;
    if (whole.kind == Kind::qubitRegister) return whole.width;
    if (whole.kind == Kind::reference) return 1 + (cells_[whole.integer].width * cells_[whole.integer].integer);
    std::int64_t weight = 1;
    for (const Value& element : whole.elements) weight += weightOf(element);
    return weight;
}

Value Memory::select(const Value& whole, std::span<const Value> selectors, std::int64_t limit) const {
    if (selectors.empty()) return whole;
    const std::int64_t count = sizeOf(whole);
    if (count < 0) throw InputError(fmt::format("{} cannot be indexed", describe(load(whole))));
    const Value& selector = selectors[0];
    const auto part = [&](std::int64_t position) {
        return select(elementOf(whole, position), selectors.subspan(1), limit);
    };
    if (selector.kind != Kind::range && (selector.kind != Kind::list || selector.isBits()))
        return part(checkedPosition(selector, count));

    const bool isSet = selector.kind == Kind::list;
    const auto isOmitted = [](const Value& end) { return end.kind == Kind::none; };
    if (count == 0 && !isSet && std::ranges::all_of(selector.elements, isOmitted)) return whole;
    const Sequence slice = isSet ? Sequence{0, 1, selector.elements.size()} : sliceOf(selector, count);
    if (slice.count == 0) throw InputError("this range selects nothing; a descending range needs a negative step");
    Value parts = Value::ofList({});
    for (std::int64_t k = 0, weight = 0; k < slice.count; k++) {
        parts.elements.push_back(part(isSet ? checkedPosition(selector.elements[k], count) : slice.at(k)));
        weight += weightOf(parts.elements.back());
        checkWeight(weight, limit);
    }
    return parts;
}

Value Memory::concatenate(const Value& first, const Value& second, std::int64_t limit) const {
    if (first.isQuantum() != second.isQuantum()) throw InputError("'++' cannot join qubits with classical values");
    checkWeight(weightOf(first) + weightOf(second), limit);
    // An empty list would not be known for qubits.
    if (first.isQuantum() && sizeOf(second) == 0) return isScalar(first) ? Value::ofList({first}) : first;
    Value joined = Value::ofList({});
    for (const Value* part : {&first, &second}) {
        if (isScalar(*part)) {
            joined.elements.push_back(*part);
            continue;
        }
        for (std::int64_t k = 0; k < sizeOf(*part); k++) joined.elements.push_back(elementOf(*part, k));
    }
    return joined;
}

}  // namespace quest::circuit
