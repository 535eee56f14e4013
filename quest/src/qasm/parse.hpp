/** @file
 * Reads OpenQASM 2 and 3. Every refusal is a SourceError.
 */
#pragma once

#include <functional>

#include "circuit/program.hpp"

namespace quest::circuit {

/// Returns the text of an included file, or throws InputError.
using IncludeReader = std::function<std::string(const std::string& path)>;

/// Includes are looked for beside `name`.
Program parse(std::string name, std::string text, const IncludeReader& readInclude, const Limits& limits = {});

/// The value that the constant expression `text` gives an input, such as "pi/2", "true", "0110" or "{1, 2}".
/// The arithmetic is real unless the input holds integers, and then an inexact division is refused.
Value parseInputValue(const Input& input, std::string text);

/// `value` in the input's type. Refuses what would lose a fraction or not fit.
Value toInputValue(const Input& input, const Value& value);

}  // namespace quest::circuit
