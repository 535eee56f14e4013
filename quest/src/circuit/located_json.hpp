/** @file
 * A JSON document whose every value knows where it was written, for messages.
 */
#pragma once

#include "io/sources.hpp"

namespace quest::circuit {

struct JsonValue {
    enum class Type : std::uint8_t { other, number, string, array, object };

    Type type = Type::other;
    Location location = 0;
    double number = 0;
    std::string text{};
    std::vector<JsonValue> items{};  ///< An array's elements, or an object's members.
    std::string key{};               ///< Of a member.
    Location keyLocation = 0;
};

/// Comments are allowed. Throws SourceError.
JsonValue parseJson(const Sources& sources, const SourceFile& file);

}  // namespace quest::circuit
