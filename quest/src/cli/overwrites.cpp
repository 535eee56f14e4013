#include "cli/overwrites.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>

#include "cli/arguments.hpp"
#include "quest/include/front_end.h"

namespace quest::cli {

namespace {

namespace fs = std::filesystem;

/// The library ignores blanks around the paths of profiles and tuning profiles.
std::string trimmed(const std::string& text) {
    constexpr const char* blanks = " \t\r\n";
    const std::size_t first = text.find_first_not_of(blanks);
    return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(blanks) + 1 - first);
}

std::string valueOf(const char* variable) {
    const char* const value = std::getenv(variable);
    return trimmed(value != nullptr ? value : "");
}

bool areSameFile(const fs::path& first, const fs::path& second) {
    std::error_code ignored;
    if (fs::exists(first, ignored))
        return fs::is_regular_file(first, ignored) && fs::equivalent(first, second, ignored);

    // A file that is yet to be made is known by its folder and its name.
    const fs::path one = getQuESTOutputPath(fs::absolute(first, ignored).c_str());
    const fs::path other = getQuESTOutputPath(fs::absolute(second, ignored).c_str());
    return one.filename() == other.filename() && fs::equivalent(one.parent_path(), other.parent_path(), ignored);
}

}  // namespace

FilesInUse::FilesInUse(const std::optional<std::string>& profileOption) {
    add({"standard output", "/dev/stdout"});
    add({"standard error", "/dev/stderr"});
    if (const std::string tuning = valueOf("QUEST_TUNING_PROFILE"); tuning != "none")
        addInput("QUEST_TUNING_PROFILE", tuning);
    const std::string profile = profileOption ? trimmed(*profileOption) : valueOf("QUEST_PROFILE");
    if (profile != "0" && profile != "1") addOutput(profileOption ? "--profile" : "QUEST_PROFILE", profile);
}

void FilesInUse::addInput(const std::string& role, const std::optional<std::string>& path) {
    if (path && !path->empty()) add({fmt::format("{} '{}'", role, *path), *path});
}

void FilesInUse::addOutput(const std::string& role, const std::optional<std::string>& path) {
    if (path && !path->empty()) add({fmt::format("{} '{}'", role, *path), *path, true});
}

void FilesInUse::addCircuit(const std::string& path, Circuit circuit) {
    if (path == "-")
        add({"the circuit on standard input", "/dev/stdin"});
    else
        addInput("the circuit", path);
    for (int k = 0; k < getCircuitNumIncludes(circuit); k++)
        addInput("the included file", getCircuitIncludePath(circuit, k));
}

void FilesInUse::add(const File& file) {
    for (const File& earlier : files_) {
        if (!(file.isReplaced || earlier.isReplaced) || !areSameFile(file.path, earlier.path)) continue;
        const File& output = file.isReplaced ? file : earlier;
        const File& victim = file.isReplaced ? earlier : file;
        throw BadInput(fmt::format("{} would overwrite {}, since they are the same file. Give the output another name.",
                                   output.role, victim.role));
    }
    files_.push_back(file);
}

}  // namespace quest::cli
