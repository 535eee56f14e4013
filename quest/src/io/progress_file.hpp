/** @file
 * The file from which a run resumes: a list of words, and the states that were under way. docs/file-formats.md defines
 * the format. Everything here is collective, and every rank must pass the same path.
 */
#pragma once

#include <span>

#include "core/state/register.hpp"
#include "io/input_file.hpp"
#include "io/words.hpp"

namespace quest::files {

class ProgressFile {
public:
    /// Reads and checks the whole file, and throws InputError if it is damaged.
    explicit ProgressFile(const std::string& path);

    /// Call it once.
    Words takeWords() { return std::move(words_); }

    [[nodiscard]] std::size_t numStates() const { return offsets_.size(); }

    /// This is collective only for a distributed register.
    void loadState(std::size_t number, Register& target);

private:
    /// Returns the number of states.
    std::size_t readWords();
    void checkIntact(bool condition, std::string_view fault) const;

    std::unique_ptr<InputFile> file_;
    Words words_;
    std::vector<std::size_t> offsets_;
};

/// Replaces the file atomically, with the root's words. Every rank lists as many states. One that is not distributed is
/// written by the lowest rank whose pointer to it is not null.
void saveProgress(const std::string& path, const Words& words, std::span<Register* const> states);

}  // namespace quest::files
