/** @file
 * Catches what the library prints, and gives tests files to read and write.
 */
#pragma once

#include <string>
#include <string_view>

#include "support/refusals.hpp"

namespace quest::test {

/// What `action` writes to std::cout.
std::string outputOf(Action action);

void requireContains(const std::string& text, const std::string& part);

/// A new directory, removed with its contents at the end of the scope.
class ScratchDirectory {
public:
    ScratchDirectory();
    ScratchDirectory(const ScratchDirectory&) = delete;
    ScratchDirectory& operator=(const ScratchDirectory&) = delete;
    ~ScratchDirectory();

    [[nodiscard]] std::string path(const std::string& name = "") const { return path_ + "/" + name; }

    /// Returns the file's path.
    [[nodiscard]] std::string write(const std::string& name, std::string_view bytes) const;
    [[nodiscard]] std::string read(const std::string& name) const;

private:
    std::string path_;
};

}  // namespace quest::test
