#include "io/shared_file.hpp"

#include <unistd.h>

#include <algorithm>

#include "core/backend/network.hpp"
#include "core/backend/ranks.hpp"

namespace quest::files {

SharedFile::SharedFile(const std::string& path, bool isShared) : isShared_(isShared) {
    if (!isShared) {
        // This needs the rank in the whole job, even while the process acts alone.
        if (comm::world().rank == 0 || path != "/dev/null") file_.emplace(path);
        return;
    }
    // Page sizes are powers of two, so the largest is a multiple of every rank's.
    pageBytes_ = -ranks::minimum(-sysconf(_SC_PAGESIZE));
    ranks::agree([&] {
        if (ranks::isRoot()) file_.emplace(path);
    });
    const std::string rootsPath = ranks::fromRoot(path);
    const std::string temporary = ranks::fromRoot(file_ ? file_->temporaryPath() : std::string());
    ranks::agree([&] {
        if (!file_) file_.emplace(rootsPath, temporary);
    });
}

void SharedFile::writeAt(std::size_t offset, const void* data, std::size_t bytes) {
    const char* const start = static_cast<const char*>(data);
    const std::size_t head = std::min(bytes, (pageBytes_ - offset % pageBytes_) % pageBytes_);
    const std::size_t tail = (bytes - head) % pageBytes_;
    holdBack(offset, start, head);
    writeNow(offset + head, start + head, bytes - head - tail);
    holdBack(offset + bytes - tail, start + bytes - tail, tail);
}

void SharedFile::holdBack(std::size_t offset, const char* data, std::size_t bytes) {
    if (bytes == 0) return;
    const bool continuesLast =
        offset % pageBytes_ != 0 && !fragments_.empty() && fragments_.back().offset + fragments_.back().size == offset;
    if (!continuesLast) fragments_.push_back({offset, 0});
    fragments_.back().size += bytes;
    heldBytes_.insert(heldBytes_.end(), data, data + bytes);
    if (fragments_.back().size < pageBytes_) return;

    const std::size_t numKept = heldBytes_.size() - pageBytes_;
    writeNow(fragments_.back().offset, &heldBytes_[numKept], pageBytes_);
    heldBytes_.resize(numKept);
    fragments_.pop_back();
}

void SharedFile::writeNow(std::size_t offset, const char* data, std::size_t bytes) {
    if (!file_ || bytes == 0) return;
    file_->seek(offset);
    file_->write(data, bytes);
}

void SharedFile::commit() {
    if (!file_) return;
    AtomicFile& file = *file_;
    if (!isShared_) {
        file.commit();
        return;
    }
    const std::vector<Fragment> fragments = ranks::concatenate(fragments_.data(), std::ssize(fragments_));
    const std::vector<char> bytes = ranks::concatenate(heldBytes_.data(), std::ssize(heldBytes_));
    // The root commits last, since its commit renames the file.
    ranks::agree([&] {
        if (!ranks::isRoot()) file.commit();
    });
    ranks::agree([&] {
        if (!ranks::isRoot()) return;
        const char* next = bytes.data();
        for (const auto& [offset, size] : fragments) {
            writeNow(offset, next, size);
            next += size;
        }
        file.commit();
    });
}

}  // namespace quest::files
