#include "core/tuning/saving.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "core/files/atomic_file.hpp"
#include "core/files/input_file.hpp"
#include "core/validation/checks.hpp"

namespace quest::tuning {

namespace {

/// Locks a file of its own, since each writer replaces the profile's. The system frees the lock of a killed job.
class Turn {
public:
    explicit Turn(const std::string& profilePath) : path_(profilePath + ".lock") {
        while (!tryToTake()) close(descriptor_);
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() {
        unlink(path_.c_str());
        close(descriptor_);
    }

private:
    bool tryToTake() {
        descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, DEFFILEMODE);
        // Another user's lock may be only readable.
        if (descriptor_ < 0 && errno == EACCES) descriptor_ = open(path_.c_str(), O_RDONLY | O_CLOEXEC);
        if (descriptor_ < 0) refuse("Cannot write '{}': {}.", path_, std::generic_category().message(errno));
        // Some cluster file systems have no locks. The profile stays whole there too, but the last writer wins.
        if (flock(descriptor_, LOCK_EX) != 0) return errno != EINTR;

        // The last holder may have removed the file while this one waited.
        struct stat held{};
        struct stat named{};
        return fstat(descriptor_, &held) != 0 || (stat(path_.c_str(), &named) == 0 && named.st_ino == held.st_ino);
    }

    std::string path_;
    int descriptor_ = -1;
};

std::vector<Entry> entriesIn(const std::string& path) {
    if (access(path.c_str(), F_OK) != 0) return {};
    const std::string text = files::readOwnCopy(path, maxProfileBytes);
    return text.empty() ? std::vector<Entry>() : parseProfile(text, path);
}

}  // namespace

void checkCanSave(const std::string& path) {
    const files::AtomicFile trial(path);
    entriesIn(path);
}

void save(const std::string& path, std::span<const Entry> additions) {
    files::AtomicFile file(path);
    const Turn turn(file.destination());
    std::vector<Entry> entries = entriesIn(path);
    merge(entries, additions);
    const std::string text = textOf(entries);
    insist(text.size() <= maxProfileBytes, "The tuning profile '{}' is full. Name another file.", path);
    file.write(text.data(), text.size());
    file.commit();
}

}  // namespace quest::tuning
