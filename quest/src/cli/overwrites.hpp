/** @file
 * Refuses a command that would write over one of its own inputs, or write two outputs to one file.
 */
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "quest/include/circuit.h"

namespace quest::cli {

/// The files of one command. Each method throws BadInput if the file that it adds clashes with an earlier one, by any
/// spelling or link. A `role`, such as "--noise", names the file in that message.
class FilesInUse {
public:
    /// Starts with the standard streams, the tuning profile, and the run's profile: `profileOption`, or else the value
    /// of QUEST_PROFILE.
    explicit FilesInUse(const std::optional<std::string>& profileOption = {});

    void addInput(const std::string& role, const std::optional<std::string>& path);
    void addOutput(const std::string& role, const std::optional<std::string>& path);

    /// Adds the circuit's file, which is "-" for standard input, and those that it includes.
    void addCircuit(const std::string& path, Circuit circuit);

private:
    struct File {
        std::string role;
        std::string path;
        bool isReplaced = false;
    };

    void add(const File& file);

    std::vector<File> files_;
};

}  // namespace quest::cli
