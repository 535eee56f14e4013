/** @file
 * Runs part of a test in a fresh copy of the test executable, where no environment has been started.
 */
#pragma once

#include <string>
#include <vector>

namespace quest::test {

struct ChildResult {
    int exitStatus = -1;  ///< -1 if a signal ended it.
    std::string output;   ///< Standard output and standard error.
};

/// Define one at namespace scope, so that the child finds it too. Its body cannot use Catch: it prints instead.
class ChildProgram {
public:
    using Body = void (*)(const std::string& argument);

    ChildProgram(const char* name, Body body) noexcept;

    /// Each of `variables` is "NAME=value". The child inherits none of the caller's QUEST_ variables.
    [[nodiscard]] ChildResult run(const std::string& argument = "", std::vector<std::string> variables = {}) const;

    /// If the command line is one that `run` made, runs that program and returns true.
    static bool runIfAsked(const std::vector<std::string>& commandLine);

private:
    const char* name_;
    Body body_;
    const ChildProgram* previous_;
};

}  // namespace quest::test
