#include "io/atomic_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <utility>

#include "core/base/checks.hpp"
#include "io/links.hpp"
#include "io/partial_files.hpp"

namespace quest::files {

namespace fs = std::filesystem;

AtomicFile::AtomicFile(std::string path) : path_(std::move(path)), destination_(followLinks(path_)) {
    checkAlways(!path_.empty(), "The path to write is empty. Give a file's name.");
    struct stat old{};
    const bool exists = stat(path_.c_str(), &old) == 0;
    if (!exists && errno != ENOENT) fail();
    if (exists) {
        checkAlways(S_ISREG(old.st_mode), "Cannot write '{}': it is a {}. Give a file's name.", path_,
                    S_ISDIR(old.st_mode) ? "directory" : "device, pipe or socket");
        if (access(path_.c_str(), W_OK) != 0) fail();
    }

    PartialFile partial = createPartialFile(destination_);
    if (partial.descriptor < 0) fail();
    descriptor_ = partial.descriptor;
    temporary_ = std::move(partial.path);
    // Some file systems have no permissions, and the file is as good without them.
    if (exists) fchmod(descriptor_, old.st_mode & ACCESSPERMS);
}

AtomicFile::AtomicFile(std::string path, const std::string& temporary)
    : path_(std::move(path)), descriptor_(open(temporary.c_str(), O_WRONLY | O_CLOEXEC)) {
    checkAlways(descriptor_ >= 0 || errno != ENOENT, "Cannot write '{}': give a path that all ranks share.", path_);
    if (descriptor_ < 0) fail();
}

AtomicFile::~AtomicFile() {
    if (descriptor_ >= 0) close(descriptor_);
    if (!temporary_.empty()) unlink(temporary_.c_str());
}

void AtomicFile::write(const void* data, std::size_t bytes) {
    for (std::size_t done = 0; done < bytes;) {
        const ssize_t written = ::write(descriptor_, static_cast<const char*>(data) + done, bytes - done);
        if (written >= 0)
            done += written;
        else if (errno != EINTR)
            fail();
    }
}

void AtomicFile::seek(std::size_t offset) {
    if (lseek(descriptor_, static_cast<off_t>(offset), SEEK_SET) < 0) fail();
}

void AtomicFile::commit() {
    // Closing reports late errors. A copy of the descriptor keeps the partial file locked until it has been renamed.
    if (fsync(descriptor_) != 0 || close(std::exchange(descriptor_, fcntl(descriptor_, F_DUPFD_CLOEXEC, 0))) != 0)
        fail();
    if (!temporary_.empty() && std::rename(temporary_.c_str(), destination_.c_str()) != 0) fail();
    close(std::exchange(descriptor_, -1));
    if (temporary_.empty()) return;
    temporary_.clear();

    // This makes the new name survive a power cut. Where it is not possible, the file is in place all the same.
    const int folder = open(fs::path(destination_).replace_filename(".").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return;
    fsync(folder);
    close(folder);
}

void AtomicFile::fail() const { refuse("Cannot write '{}': {}.", path_, std::generic_category().message(errno)); }

}  // namespace quest::files
