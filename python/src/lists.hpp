/** @file
 * Reads Python's sequences and arrays as the C arrays that the library takes.
 */
#pragma once

#include <nanobind/ndarray.h>
#include <nanobind/stl/complex.h>

#include <array>
#include <span>
#include <type_traits>
#include <utility>

#include "core.hpp"

namespace quest::python {

template <typename Element>
using Array = nb::ndarray<Element, nb::c_contig, nb::device::cpu>;

inline void checkSize(std::size_t size, qindex wanted, const char* items = "elements") {
    if (std::cmp_not_equal(size, wanted))
        throw Refusal("There are " + std::to_string(size) + " " + items + ", but there must be " +
                      std::to_string(wanted) + ".");
}

/// A sequence of numbers as an argument. A gate's few operands need no allocation.
template <typename Element>
class List {
public:
    List() = default;

    explicit List(nb::handle sequence) {
        if (PyTuple_Check(sequence.ptr()) == 0 && PyList_Check(sequence.ptr()) == 0) {
            if constexpr (std::is_arithmetic_v<Element>)
                if (copyArray<Element>(sequence) || copyArray<std::int64_t>(sequence)) return;
        }
        // Converting an element may run Python code, which could change a list but not a tuple.
        const nb::object items = nb::steal(PySequence_Tuple(sequence.ptr()));
        if (!items) throw nb::python_error();
        Element* const elements = resize(PyTuple_Size(items.ptr()));
        for (std::size_t k = 0; k < size_; k++) elements[k] = convert(PyTuple_GetItem(items.ptr(), k));
    }

    [[nodiscard]] const Element* data() const { return size_ <= few_.size() ? few_.data() : many_.data(); }
    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] int count() const { return narrow<int>(static_cast<std::int64_t>(size_)); }
    [[nodiscard]] std::span<const Element> span() const { return {data(), size_}; }

    static Element convert(nb::handle item) {
        if constexpr (std::is_same_v<Element, CircuitAngle>) {
            if (PyFloat_Check(item.ptr()) == 0 && nb::isinstance<Expr>(item)) return {0, nb::cast<Expr>(item).number};
            return {List<double>::convert(item), 0};
        } else if constexpr (std::is_integral_v<Element>) {
            const std::int64_t value = PyLong_AsLongLong(item.ptr());
            if (value == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
            return narrow<Element>(value);
        } else if constexpr (std::is_floating_point_v<Element>) {
            const double value = PyFloat_AsDouble(item.ptr());
            if (value == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
            return value;
        } else {
            std::complex<double> value;
            if (!nb::try_cast(item, value))
                nb::raise_type_error("must be a complex number, not %s", nb::inst_name(item).c_str());
            return value;
        }
    }

private:
    template <typename Narrow, typename Wide>
    static Narrow narrow(Wide value) {
        if constexpr (std::is_integral_v<Narrow>)
            if (!std::in_range<Narrow>(value)) throw Refusal("The number " + std::to_string(value) + " is too large.");
        return static_cast<Narrow>(value);
    }

    Element* resize(std::size_t size) {
        size_ = size;
        if (size <= few_.size()) return few_.data();
        many_.resize(size);
        return many_.data();
    }

    template <typename Source>
    bool copyArray(nb::handle sequence) {
        nb::ndarray<const Source, nb::ndim<1>, nb::c_contig, nb::device::cpu> array;
        if (!nb::ndarray_check(sequence) || !nb::try_cast(sequence, array, false)) return false;
        Element* const elements = resize(array.size());
        for (std::size_t k = 0; k < size_; k++) elements[k] = narrow<Element>(array.data()[k]);
        return true;
    }

    std::array<Element, 8> few_{};
    std::vector<Element> many_;
    std::size_t size_ = 0;
};

/// None, or a tuple of the controls, their states and the power.
class Modifiers {
public:
    explicit Modifiers(nb::handle given) : isGiven_(!given.is_none()) {
        if (!isGiven_) return;
        const nb::tuple parts(given);
        checkSize(parts.size(), 3, "parts of the modifiers");
        controls_ = List<int>(parts[0]);
        states_ = List<int>(parts[1]);
        checkSize(states_.size(), controls_.count(), "control states");
        modifiers_ = {controls_.data(), states_.data(), controls_.count(), List<CircuitAngle>::convert(parts[2])};
    }
    Modifiers(const Modifiers&) = delete;
    Modifiers& operator=(const Modifiers&) = delete;
    ~Modifiers() = default;

    [[nodiscard]] const CircuitModifiers* get() const { return isGiven_ ? &modifiers_ : nullptr; }

private:
    bool isGiven_;
    List<int> controls_;
    List<int> states_;
    CircuitModifiers modifiers_{};
};

/// The library reads as many operands as the gate takes, so the lists must have those lengths.
inline void checkOperands(int gate, std::size_t numQubits, std::size_t numAngles) {
    const QuESTGateInfo info = getQuESTGateInfo(gate);
    checkSize(numQubits, info.numControls + info.numTargets, "qubits");
    checkSize(numAngles, info.numAngles, "angles");
}

}  // namespace quest::python
