#include "io/input_file.hpp"

#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include "core/base/checks.hpp"
#include "core/base/output.hpp"

namespace quest::files {

InputFile::InputFile(std::string path) : path_(std::move(path)), file_(std::fopen(path_.c_str(), "rb")) {
    if (!file_) fail();
}

std::size_t InputFile::read(void* data, std::size_t bytes) {
    const std::size_t count = std::fread(data, 1, bytes, file_.get());
    if (std::ferror(file_.get()) != 0) fail();
    return count;
}

void InputFile::skip(std::size_t bytes) {
    if (bytes > 0 && fseeko(file_.get(), static_cast<off_t>(bytes), SEEK_CUR) != 0) fail();
}

void InputFile::seek(std::size_t offset) {
    if (fseeko(file_.get(), static_cast<off_t>(offset), SEEK_SET) != 0) fail();
}

std::optional<std::size_t> InputFile::size() const {
    struct stat status{};
    if (fstat(fileno(file_.get()), &status) != 0) fail();
    return S_ISREG(status.st_mode) ? std::optional<std::size_t>(status.st_size) : std::nullopt;
}

void InputFile::fail() const { refuse("Cannot read '{}': {}.", path_, std::generic_category().message(errno)); }

std::string readAll(const std::string& path, std::size_t maxBytes) {
    const auto checkSize = [&](std::size_t bytes) {
        if (bytes > maxBytes)
            refuse("Cannot read '{}': it is over the limit of {}.", path, formatBytes(static_cast<double>(maxBytes)));
    };
    InputFile file(path);
    const std::size_t expected = file.size().value_or(0);
    checkSize(expected);

    std::string text;
    text.reserve(expected);
    std::array<char, 1 << 14> piece{};
    while (const std::size_t count = file.read(piece.data(), piece.size())) {
        checkSize(text.size() + count);
        text.append(piece.data(), count);
    }
    return text;
}

}  // namespace quest::files
