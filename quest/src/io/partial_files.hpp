/** @file
 * The temporary files that an AtomicFile is written to, and the removal of those whose writers were killed.
 *
 * A writer holds the system's lock on its file, which the system frees when the writer dies. Some cluster file systems
 * have no locks, and others have locks that hold only within a node. So a file's name says which node made it, and a
 * free lock is trusted only on that node. Any other file is dead once it has long been unchanged.
 */
#pragma once

#include <filesystem>
#include <string>

namespace quest::files {

struct PartialFile {
    std::string path;
    int descriptor = -1;  ///< It is negative after a failure, whose cause is in errno. It holds the lock.
};

/// Removes the dead partial files beside `destination`, and opens a new one there. Its name is random, so that
/// processes that write one path at once cannot mix their bytes.
PartialFile createPartialFile(const std::filesystem::path& destination);

/// Removes the dead partial files beside `destination`. Those that cannot be removed are left.
void removeDeadPartialFiles(const std::filesystem::path& destination);

}  // namespace quest::files
