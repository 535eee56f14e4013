/** @file
 * Runs the built `quest` command as a user would.
 */
#pragma once

#include <sys/types.h>

#include <string>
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
    Finished finish();

private:
    ScratchDirectory streams_;
    pid_t child_ = 0;
};

inline Finished quest(std::vector<std::string> arguments, const std::string& input = "") {
    return Command(std::move(arguments), input).finish();
}

}  // namespace quest::test
