/** @file
 * Saves and loads registers, a chunk at a time. docs/file-formats.md defines the format.
 */
#pragma once

#include <memory>
#include <string>

#include "core/registers/register.hpp"

namespace quest::checkpoint {

/// In the register's own precision. If it fails, a file that was at the path is intact.
void save(Register& source, const std::string& path);

/// A new register in the precision of `qreal`, deployed automatically. A damaged file throws InputError.
std::unique_ptr<Register> load(const std::string& path);

}  // namespace quest::checkpoint
