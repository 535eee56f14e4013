#include "support/child_process.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <system_error>
#include <utility>

namespace quest::test {

namespace {

constexpr const char* childFlag = "--child-program";

const ChildProgram* latestProgram = nullptr;
std::string executable;

std::vector<char*> nullTerminated(std::vector<std::string>& strings) {
    std::vector<char*> pointers;
    pointers.reserve(strings.size() + 1);
    for (std::string& text : strings) pointers.push_back(text.data());
    pointers.push_back(nullptr);
    return pointers;
}

pid_t spawn(std::vector<std::string> arguments, std::vector<std::string> variables, int output) {
    for (char** variable = environ; *variable != nullptr; ++variable) {
        const std::string_view inherited(*variable);
        const auto overridesIt = [&](const std::string& given) {
            return given.starts_with(inherited.substr(0, inherited.find('=') + 1));
        };
        if (!inherited.starts_with("QUEST_") && std::ranges::none_of(variables, overridesIt))
            variables.emplace_back(inherited);
    }

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);

    pid_t child = 0;
    const int error = posix_spawnp(&child, executable.c_str(), &actions, nullptr, nullTerminated(arguments).data(),
                                   nullTerminated(variables).data());
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start " + executable);
    return child;
}

}  // namespace

ChildProgram::ChildProgram(const char* name, Body body) noexcept
    : name_(name), body_(body), previous_(std::exchange(latestProgram, this)) {}

ChildResult ChildProgram::run(const std::string& argument, std::vector<std::string> variables) const {
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0) throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
    const auto [readEnd, writeEnd] = ends;
    const pid_t child = spawn({executable, childFlag, name_, argument}, std::move(variables), writeEnd);
    close(writeEnd);

    ChildResult result;
    std::array<char, 4096> chunk{};
    for (ssize_t size = 0; (size = read(readEnd, chunk.data(), chunk.size())) > 0;)
        result.output.append(chunk.data(), size);
    close(readEnd);

    int status = 0;
    if (waitpid(child, &status, 0) == child && WIFEXITED(status)) result.exitStatus = WEXITSTATUS(status);
    return result;
}

bool ChildProgram::runIfAsked(const std::vector<std::string>& commandLine) {
    executable = commandLine.at(0);
    if (commandLine.size() != 4 || commandLine[1] != childFlag) return false;

    for (const ChildProgram* program = latestProgram; program != nullptr; program = program->previous_) {
        if (commandLine[2] != program->name_) continue;
        program->body_(commandLine[3]);
        return true;
    }
    return false;
}

}  // namespace quest::test
