/** @file
 * An AtomicFile whose parts the ranks write side by side, on a file system that they share.
 *
 * Linux's NFS client may write back a whole page of which a process changed only a part, and so zero what another node
 * wrote there. Locks prevent that, but some file systems have none. So a rank writes only the pages that it fills, and
 * the root writes those that ranks share.
 */
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/atomic_file.hpp"

namespace quest::files {

class SharedFile {
public:
    /// With `isShared`, the root's path is used, and the constructor and `commit` are collective: they fail on all
    /// ranks or none. Without it the file is this rank's own, and a rank other than the root may name /dev/null to
    /// write nothing.
    SharedFile(const std::string& path, bool isShared);

    /// No byte may be written twice. Ascending, adjoining writes leave the least for the root to do.
    void writeAt(std::size_t offset, const void* data, std::size_t bytes);
    void commit();

private:
    /// A run of bytes within one page.
    struct Fragment {
        std::size_t offset = 0;
        std::size_t size = 0;
    };

    void holdBack(std::size_t offset, const char* data, std::size_t bytes);
    void writeNow(std::size_t offset, const char* data, std::size_t bytes);

    bool isShared_;
    std::size_t pageBytes_ = 1;
    std::optional<AtomicFile> file_;
    std::vector<Fragment> fragments_;
    std::vector<char> heldBytes_;  ///< Those of the fragments, one after another.
};

}  // namespace quest::files
