/** @file
 * A hash of a call's arguments, which ranks compare to detect that they were given different work.
 */
#pragma once

#include <cmath>
#include <cstring>
#include <string_view>
#include <type_traits>

#include "core/base/types.hpp"

namespace quest {

class Fingerprint {
public:
    /// Takes integers, enumerations, reals, complex numbers and text.
    template <typename... Values>
    Fingerprint& add(const Values&... values) {
        (addOne(values), ...);
        return *this;
    }

    [[nodiscard]] std::uint64_t value() const { return value_; }

private:
    template <typename Value>
    void addOne(const Value& value) {
        if constexpr (std::is_floating_point_v<Value>) {
            // Reals are rounded first, since the maths libraries of two nodes may differ in the last digit.
            const double rounded = std::nearbyint(static_cast<double>(value) * 0x1p36) + 0.0;
            std::uint64_t bits = 0;
            std::memcpy(&bits, &rounded, sizeof bits);
            addOne(bits);
        } else if constexpr (std::is_same_v<Value, Complex>) {
            add(value.real(), value.imag());
        } else if constexpr (std::is_convertible_v<Value, std::string_view>) {
            addOne(std::hash<std::string_view>()(value));
        } else {
            value_ = (value_ + static_cast<std::uint64_t>(value) + 1) * 0x9E3779B97F4A7C15;
            value_ ^= value_ >> 32;
        }
    }

    std::uint64_t value_ = 0;
};

}  // namespace quest
