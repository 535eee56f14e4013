/** @file
 * Writes a file so that a kill or a full disk leaves the previous one intact.
 */
#pragma once

#include <cstddef>
#include <string>

namespace quest::files {

/// The bytes go to a temporary file beside the path, which replaces it on `commit`, and is removed otherwise.
/// The temporary files that killed writers have left in that folder are removed first.
/// A link is followed, even if its target does not exist yet, and the old file's permissions are kept. Each failure
/// throws InputError naming path and cause.
class AtomicFile {
public:
    explicit AtomicFile(std::string path);

    /// Joins in writing another process's temporary file. `commit` then only finishes this one's part.
    AtomicFile(std::string path, const std::string& temporary);

    AtomicFile(const AtomicFile&) = delete;
    AtomicFile& operator=(const AtomicFile&) = delete;
    ~AtomicFile();

    /// Not buffered, so write in large pieces.
    void write(const void* data, std::size_t bytes);

    void seek(std::size_t offset);

    /// Returns once the new file is on the disk, under its path.
    void commit();

    /// What a signal handler that ends the process should unlink.
    [[nodiscard]] const std::string& temporaryPath() const { return temporary_; }

    /// The file that will be replaced, with links followed.
    [[nodiscard]] const std::string& destination() const { return destination_; }

private:
    [[noreturn]] void fail() const;

    std::string path_;
    std::string destination_;
    std::string temporary_;
    int descriptor_ = -1;
};

}  // namespace quest::files
