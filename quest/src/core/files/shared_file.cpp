#include "core/files/shared_file.hpp"

#include "core/distribution/ranks.hpp"

namespace quest::files {

SharedFile::SharedFile(const std::string& path, bool doAllWrite) {
    ranks::agree([&] {
        if (ranks::isRoot()) file_.emplace(path);
    });
    if (!doAllWrite) return;
    const std::string temporary = ranks::fromRoot(file_ ? file_->temporaryPath() : std::string());
    ranks::agree([&] {
        if (!file_) file_.emplace(path, temporary);
    });
}

void SharedFile::writeAt(std::size_t offset, const void* data, std::size_t bytes) {
    if (!file_) return;
    file_->seek(offset);
    file_->write(data, bytes);
}

void SharedFile::commit() {
    for (const bool isRootsTurn : {false, true})
        ranks::agree([&] {
            if (file_ && ranks::isRoot() == isRootsTurn) file_->commit();
        });
}

}  // namespace quest::files
