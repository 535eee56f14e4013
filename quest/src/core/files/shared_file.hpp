/** @file
 * An AtomicFile whose parts the ranks write side by side, on a file system that they share.
 */
#pragma once

#include <optional>
#include <string>

#include "core/files/atomic_file.hpp"

namespace quest::files {

/// Making and committing one are collective, and fail on all ranks or none.
class SharedFile {
public:
    /// Unless `doAllWrite`, only the root's writes count.
    SharedFile(const std::string& path, bool doAllWrite);

    void writeAt(std::size_t offset, const void* data, std::size_t bytes);
    void commit();

private:
    std::optional<AtomicFile> file_;
};

}  // namespace quest::files
