/** @file
 * Finds the file that a path would write.
 */
#pragma once

#include <filesystem>

namespace quest::files {

/// Follows symbolic links until the last part of the path is not one. The file at their end need not exist.
inline std::filesystem::path followLinks(std::filesystem::path path) {
    constexpr int maxLinks = 40;  // Linux treats a longer chain as a loop.
    for (int k = 0; k < maxLinks; k++) {
        std::error_code isNoLink;
        const std::filesystem::path target = std::filesystem::read_symlink(path, isNoLink);
        if (isNoLink) break;
        path = path.parent_path() / target;
    }
    return path;
}

}  // namespace quest::files
