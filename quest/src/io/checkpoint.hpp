/** @file
 * Saves and loads registers, a chunk at a time. docs/file-formats.md defines the format.
 */
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/state/environment.hpp"
#include "core/state/register.hpp"

namespace quest::checkpoint {

/// Saves in the register's own precision. If this fails, a file that was at the path is intact. Saving and loading are
/// collective only for a distributed register.
void save(Register& source, const std::string& path);

/// A new register, in the file's precision if none is given. A damaged file throws InputError.
std::unique_ptr<Register> load(const std::string& path, std::optional<Precision> precision = nativePrecision,
                               environment::Request deployment = {});

}  // namespace quest::checkpoint
