#include "process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <system_error>

namespace quest::test {

Command::Command(std::vector<std::string> arguments, const std::string& input, std::vector<std::string> variables) {
    arguments.insert(arguments.begin(), QUEST_COMMAND_PATH);
    std::vector<char*> pointers(arguments.size() + 1);
    for (std::size_t k = 0; k < arguments.size(); k++) pointers[k] = arguments[k].data();
    std::vector<char*> environment(variables.size());
    for (std::size_t k = 0; k < variables.size(); k++) environment[k] = variables[k].data();
    for (char** inherited = environ; *inherited != nullptr; inherited++) environment.push_back(*inherited);
    environment.push_back(nullptr);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, streams_.write("in", input).c_str(), O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, streams_.write("out", "").c_str(), O_WRONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, streams_.write("err", "").c_str(), O_WRONLY, 0);

    // A suite that runs in the background ignores SIGINT, or under nohup SIGHUP, and its children would too.
    sigset_t defaults;
    sigemptyset(&defaults);
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&defaults, number);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &defaults);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

    const int error = posix_spawn(&child_, pointers[0], &actions, &attributes, pointers.data(), environment.data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start " + arguments[0]);
}

Command::~Command() {
    if (child_ == 0) return;
    signal(SIGKILL);
    waitpid(child_, nullptr, 0);
}

void Command::signal(int number) const {
    // Process 0 would be the whole group of this process.
    if (child_ != 0) kill(child_, number);
}

bool Command::step() {
    if (child_ == 0) return false;
    if (isStopped_) signal(SIGCONT);
    if (waitpid(child_, &status_, WUNTRACED) < 0) throw std::system_error(errno, std::generic_category(), "waitpid");
    isStopped_ = WIFSTOPPED(status_);
    if (!isStopped_) child_ = 0;
    return isStopped_;
}

Finished Command::finish() {
    while (step()) {
    }
    return {WIFEXITED(status_) ? WEXITSTATUS(status_) : 128 + WTERMSIG(status_), streams_.read("out"),
            streams_.read("err")};
}

std::vector<std::string> stoppingVariables() {
    return {"KOKKOS_TOOLS_LIBS=" QUEST_STOPPING_TOOL_PATH, "OMP_NUM_THREADS=1"};
}

}  // namespace quest::test
