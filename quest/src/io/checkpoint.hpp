/** @file
 * Saves and loads registers, a chunk at a time. docs/file-formats.md defines the format.
 */
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/state/environment.hpp"
#include "core/state/register.hpp"
#include "io/input_file.hpp"
#include "io/shared_file.hpp"

namespace quest::checkpoint {

/// Saves in the register's own precision. If this fails, a file that was at the path is intact. Saving and loading are
/// collective only for a distributed register.
void save(Register& source, const std::string& path);

/// A new register, in the file's precision if none is given. A damaged file throws InputError.
std::unique_ptr<Register> load(const std::string& path, std::optional<Precision> precision = nativePrecision,
                               environment::Request deployment = {});

// The rest are for a checkpoint that lies within a larger file, from `offset` on.

std::size_t sizeOf(const RegisterSpec& spec);

/// Collective only for a distributed register. `path` is for messages.
void writeWithin(files::SharedFile& file, std::size_t offset, Register& source, const std::string& path);

/// Collective: the ranks divide the reading. Returns the checkpoint's size, or throws InputError if it is damaged.
std::size_t verifyWithin(files::InputFile& file, std::size_t offset);

/// Collective only for a distributed register. Throws InputError unless the checkpoint is of such a state.
void readWithin(files::InputFile& file, std::size_t offset, Register& target);

}  // namespace quest::checkpoint
