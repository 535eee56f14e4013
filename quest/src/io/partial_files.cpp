#include "io/partial_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <ctime>
#include <fstream>
#include <random>

#include "core/base/fingerprint.hpp"

namespace quest::files {

namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = "quest-";
constexpr std::string_view suffix = ".partial";
constexpr std::size_t numDigits = 16;

/// Far longer than a live writer pauses, and than the clocks of a cluster differ.
constexpr std::time_t maxIdleSeconds = 600;

/// How the names of this node's files begin. Containers on different nodes may share a name, but not a boot.
std::string prefixOfNode() {
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    std::string boot;
    std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
    return fmt::format("{}{:08x}", prefix,
                       static_cast<std::uint32_t>(Fingerprint().add(std::string_view(host.data()), boot).value()));
}

bool isPartialName(std::string_view name) {
    return name.size() == prefix.size() + numDigits + suffix.size() && name.starts_with(prefix) &&
           name.ends_with(suffix) &&
           name.substr(prefix.size(), numDigits).find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

void removeIfDead(const fs::path& path) {
    const int descriptor = open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) return;
    const bool isFree = flock(descriptor, LOCK_SH | LOCK_NB) == 0;
    struct stat status{};
    if ((isFree || errno != EWOULDBLOCK) && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
        ((isFree && path.filename().string().starts_with(prefixOfNode())) ||
         std::time(nullptr) - status.st_mtime > maxIdleSeconds))
        unlink(path.c_str());
    close(descriptor);
}

/// Returns false if another process took the new file for a dead one before it was locked.
bool lockNew(const PartialFile& file) {
    if (flock(file.descriptor, LOCK_EX | LOCK_NB) != 0) return errno != EWOULDBLOCK;
    return access(file.path.c_str(), F_OK) == 0;
}

}  // namespace

PartialFile createPartialFile(const fs::path& destination) {
    removeDeadPartialFiles(destination);
    std::random_device entropy;
    while (true) {
        const std::string name = fmt::format("{}{:08x}{}", prefixOfNode(), entropy(), suffix);
        PartialFile file{fs::path(destination).replace_filename(name)};
        file.descriptor = open(file.path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
        if (file.descriptor < 0 ? errno != EEXIST : lockNew(file)) return file;
        if (file.descriptor >= 0) close(file.descriptor);
    }
}

void removeDeadPartialFiles(const fs::path& destination) {
    // A huge folder is listed only now and then, so that filling one does not take quadratic time.
    constexpr std::size_t entriesPerCall = 4096;
    thread_local std::size_t latestFolder = 0;
    thread_local std::size_t numCallsToSkip = 0;
    const fs::path folder = fs::path(destination).replace_filename(".");
    if (fs::hash_value(folder) == latestFolder && numCallsToSkip > 0) {
        numCallsToSkip--;
        return;
    }
    std::size_t numEntries = 0;
    std::error_code error;
    for (fs::directory_iterator next(folder, error); !error && next != fs::directory_iterator();
         next.increment(error)) {
        if (isPartialName(next->path().filename().native())) removeIfDead(next->path());
        numEntries++;
    }
    latestFolder = fs::hash_value(folder);
    numCallsToSkip = numEntries / entriesPerCall;
}

}  // namespace quest::files
