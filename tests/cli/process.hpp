/** @file
 * Runs the built `quest` command as a user would.
 */
#pragma once

#include <sys/types.h>

#include <string>
#include <utility>
#include <vector>

#include "support/output.hpp"

namespace quest::test {

struct Finished {
    int status = -1;  ///< The exit status, or 128 plus the signal that ended it.
    std::string out;
    std::string err;
};

class Command {
public:
    /// Starts it, with `input` as its standard input, and `variables`, each NAME=VALUE, added to its environment.
    explicit Command(std::vector<std::string> arguments, const std::string& input = "",
                     std::vector<std::string> variables = {});
    Command(const Command&) = delete;
    Command& operator=(const Command&) = delete;
    ~Command();

    void signal(int number) const;

    /// For a command that was given stoppingVariables(). Lets it run until it has stopped before its next kernel or
    /// copy, and returns true; or until it has ended, and returns false.
    bool step();

    Finished finish();

private:
    ScratchDirectory streams_;
    pid_t child_ = 0;  ///< This is 0 once the command has ended.
    int status_ = 0;
    bool isStopped_ = false;
};

/// The variables that make a command stop before each kernel and copy. They also leave it one thread, which therefore
/// handles a signal that arrived during a stop before it does anything else.
std::vector<std::string> stoppingVariables();

inline Finished quest(std::vector<std::string> arguments, const std::string& input = "") {
    return Command(std::move(arguments), input).finish();
}

}  // namespace quest::test
