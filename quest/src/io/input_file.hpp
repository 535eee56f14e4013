/** @file
 * Reads a user's file. Each failure throws InputError naming the path and the cause.
 */
#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <string>

namespace quest::files {

class InputFile {
public:
    explicit InputFile(std::string path);

    /// Returns how many bytes were read, which is fewer than asked only at the end of the file.
    std::size_t read(void* data, std::size_t bytes);

    void skip(std::size_t bytes);
    void seek(std::size_t offset);

    [[nodiscard]] const std::string& path() const { return path_; }

    /// Returns nothing for a pipe or a device.
    [[nodiscard]] std::optional<std::size_t> size() const;

private:
    struct Close {
        void operator()(std::FILE* file) const { std::fclose(file); }
    };

    [[noreturn]] void fail() const;

    std::string path_;
    std::unique_ptr<std::FILE, Close> file_;
};

/// The whole file, which is refused if it is longer than `maxBytes`.
std::string readAll(const std::string& path, std::size_t maxBytes);

}  // namespace quest::files
