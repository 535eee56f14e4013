#include "support/output.hpp"

#include <catch2/catch.hpp>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>

namespace quest::test {

std::string outputOf(Action action) {
    const std::ostringstream output;
    std::streambuf* const original = std::cout.rdbuf(output.rdbuf());
    try {
        action();
    } catch (...) {
        std::cout.rdbuf(original);
        throw;
    }
    std::cout.rdbuf(original);
    return output.str();
}

void requireContains(const std::string& text, const std::string& part) { REQUIRE_THAT(text, Catch::Contains(part)); }

ScratchDirectory::ScratchDirectory() : path_(std::filesystem::temp_directory_path() / "quest-test-XXXXXX") {
    REQUIRE(mkdtemp(path_.data()) != nullptr);
}

ScratchDirectory::~ScratchDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

std::string ScratchDirectory::write(const std::string& name, std::string_view bytes) const {
    std::ofstream file(path(name), std::ios::binary);
    file << bytes << std::flush;
    REQUIRE(file.good());
    return path(name);
}

std::string ScratchDirectory::read(const std::string& name) const {
    std::ostringstream bytes;
    bytes << std::ifstream(path(name), std::ios::binary).rdbuf();
    return bytes.str();
}

}  // namespace quest::test
