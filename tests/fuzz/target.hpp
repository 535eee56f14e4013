/** @file
 * What a fuzz target defines. A parser may refuse any text, but must not crash, hang or throw anything else.
 */
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "core/base/errors.hpp"

namespace quest::fuzz {

/// Throws InputError if the text is refused.
void consume(const std::string& text);

/// Something that must hold of whatever was accepted.
inline void check(bool condition, const char* claim) {
    if (condition) return;
    std::fprintf(stderr, "It is not true that %s.\n", claim);
    std::abort();
}

inline bool accepts(const std::string& text) {
    try {
        consume(text);
        return true;
    } catch (const InputError&) {
        return false;
    }
}

}  // namespace quest::fuzz
