#include "io/writers_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <random>
#include <system_error>
#include <thread>
#include <utility>

#include "core/base/checks.hpp"

namespace quest::files {

namespace {

[[noreturn]] void refuseWriting(const std::string& path, int error) {
    refuse("Cannot write '{}': {}.", path, std::generic_category().message(error));
}

std::string hostName() {
    std::array<char, 256> name{};
    gethostname(name.data(), name.size() - 1);
    return name.data();
}

/// Returns false if the file exists.
bool tryToCreate(const std::string& path, const std::string& text) {
    const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (descriptor < 0 && errno == EEXIST) return false;
    if (descriptor < 0) refuseWriting(path, errno);
    // The marker's existence holds the turn, so it does no harm if a full disk makes this write fail.
    [[maybe_unused]] const ssize_t written = write(descriptor, text.data(), text.size());
    close(descriptor);
    return true;
}

std::string firstLineOf(const std::string& path) {
    std::ifstream file(path);
    std::string line;
    std::getline(file, line);
    return line;
}

}  // namespace

WritersLock::SystemLock::SystemLock(std::string path) : path_(std::move(path)) {
    while (!tryToTake()) close(descriptor_);
}

WritersLock::SystemLock::~SystemLock() {
    unlink(path_.c_str());
    close(descriptor_);
}

bool WritersLock::SystemLock::tryToTake() {
    descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, DEFFILEMODE);
    // Another user's lock may be only readable.
    if (descriptor_ < 0 && errno == EACCES) descriptor_ = open(path_.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor_ < 0) refuseWriting(path_, errno);
    isHeld_ = flock(descriptor_, LOCK_EX) == 0;
    if (!isHeld_) return errno != EINTR;

    // The last holder may have removed the file while this one waited.
    struct stat held{};
    struct stat named{};
    isHeld_ = fstat(descriptor_, &held) == 0;
    return !isHeld_ || (stat(path_.c_str(), &named) == 0 && named.st_ino == held.st_ino);
}

WritersLock::WritersLock(const std::string& path, std::chrono::milliseconds patience)
    : lock_(path + ".lock"), markerPath_(path + ".writer") {
    using Clock = std::chrono::steady_clock;
    // The number tells one turn from the next, so that a long queue is not taken for a writer that is stuck.
    const std::string kind = fmt::format("{} {} ", hostName(), lock_.isHeld() ? "locked" : "unlocked");
    const std::string own = fmt::format("{}{}\n", kind, std::random_device()());
    std::string holder;
    for (Clock::time_point since = Clock::now(); !tryToCreate(markerPath_, own);) {
        if (std::string seen = firstLineOf(markerPath_); seen != holder) {
            holder = std::move(seen);
            since = Clock::now();
        }
        if (lock_.isHeld() && holder.starts_with(kind) && unlink(markerPath_.c_str()) == 0) continue;
        checkAlways(
            Clock::now() - since < patience,
            "Cannot write '{}': another job has begun to, and has not finished. If none is running, delete '{}'.", path,
            markerPath_);
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
}

WritersLock::~WritersLock() { unlink(markerPath_.c_str()); }

}  // namespace quest::files
