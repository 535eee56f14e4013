#include "core/tuning/saving.hpp"

#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "core/files/atomic_file.hpp"
#include "core/files/input_file.hpp"
#include "core/files/writers_lock.hpp"
#include "core/tuning/editing.hpp"
#include "core/validation/checks.hpp"

namespace quest::tuning {

namespace {

/// A file that is absent or empty counts as a profile with no entries.
std::string textIn(const std::string& path) {
    const bool isAbsent = access(path.c_str(), F_OK) != 0 && errno == ENOENT;
    const std::string text = isAbsent ? "" : files::readAll(path, maxProfileBytes);
    return text.empty() ? textOf(std::span<const Entry>()) : text;
}

}  // namespace

bool holdsProfile(const std::string& path) {
    std::error_code isNoFile;
    return std::filesystem::file_size(path, isNoFile) <= maxProfileBytes && access(path.c_str(), R_OK) == 0 &&
           claimsToBeProfile(files::readAll(path, maxProfileBytes));
}

void checkCanSave(const std::string& path) {
    const std::string destination = files::AtomicFile(path).destination();
    const files::WritersLock lock(destination);
    parseProfile(textIn(path), path);
}

void save(const std::string& path, std::span<const Entry> additions) {
    files::AtomicFile file(path);
    const files::WritersLock lock(file.destination());
    std::string text = textIn(path);
    for (const Entry& added : additions) text = withEntry(std::move(text), added, path);
    insist(text.size() <= maxProfileBytes, "The tuning profile '{}' is full. Name another file.", path);
    file.write(text.data(), text.size());
    file.commit();
}

}  // namespace quest::tuning
