#include "api/support/launcher.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include "core/backend/network.hpp"
#include "core/base/checks.hpp"
#include "core/state/environment.hpp"
#include "quest/include/config.h"

namespace quest::launcher {

namespace {

/// Set by Open MPI's launcher, by those that speak PMI or PMIx (MPICH's and Slurm's), and by HPE's.
constexpr std::array rankVariables{"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "PALS_RANKID"};

/// With the ranks, these tell one launcher's task from that of a launcher which the task has started.
constexpr std::array jobVariables{"PMIX_NAMESPACE", "PMI_FD", "PMI_SIZE", "PALS_APID"};

std::string_view valueOf(const char* name) {
    const char* const value = std::getenv(name);
    return value != nullptr ? value : "";
}

bool isSet(const char* name) { return !valueOf(name).empty(); }

/// It is 0 unless the variable begins with a number.
int numberIn(const char* name) {
    const std::string_view value = valueOf(name);
    int number = 0;
    std::from_chars(value.data(), value.data() + value.size(), number);
    return number;
}

bool isIndependent() {
    const std::string_view value = valueOf(independenceVariable);
    checkAlways(value.empty() || value == "0" || value == "1", "The environment variable {} is '{}'. Make it 0 or 1.",
                independenceVariable, value);
    return value == "1";
}

/// Another process, as Linux's /proc shows it. Where that cannot be read, it has no variables and no libraries.
class Process {
public:
    explicit Process(pid_t id) : id_(id), variables_('\0' + read("environ")) {}

    /// Whether it was started with this process's values of the launcher's variables.
    [[nodiscard]] bool isOfThisTask() const {
        const auto agrees = [this](const char* name) { return initialValueOf(name) == valueOf(name); };
        return std::ranges::all_of(rankVariables, agrees) && std::ranges::all_of(jobVariables, agrees);
    }

    /// A launcher may be linked with MPI, and so may a tool that is preloaded into every shell.
    [[nodiscard]] bool couldBeRank() const {
        const std::string files = read("maps");
        const auto has = [&](const char* name) { return files.find(name) != std::string::npos; };
        return has("/libQuEST") || has("/mpi4py/") ||
               (has("/libmpi") && isOfThisTask() && initialValueOf("LD_PRELOAD").empty());
    }

    [[nodiscard]] Process parent() const {
        const std::string text = statusField(4);
        pid_t id = 0;
        std::from_chars(text.data(), text.data() + text.size(), id);
        return Process(id);
    }

    /// Numbers of processes are used again, but not with the same time of starting.
    [[nodiscard]] std::string startTime() const { return statusField(22); }

private:
    /// Fields are numbered as in proc(5). The second is the name, in parentheses, and may hold anything.
    [[nodiscard]] std::string statusField(int number) const {
        const std::string status = read("stat");
        std::istringstream fields(status.substr(status.rfind(')') + 1));
        std::string field;
        for (int k = 3; k <= number; k++) fields >> field;
        return field;
    }

    [[nodiscard]] std::string read(const char* name) const {
        std::ostringstream text;
        text << std::ifstream(fmt::format("/proc/{}/{}", id_, name)).rdbuf();
        return text.str();
    }

    [[nodiscard]] std::string_view initialValueOf(const char* name) const {
        const std::string key = '\0' + std::string(name) + '=';
        const std::size_t start = variables_.find(key);
        return start == std::string::npos ? "" : variables_.c_str() + start + key.size();
    }

    pid_t id_;
    std::string variables_;  ///< Each is NAME=VALUE, between null characters.
};

/// Shells and other wrappers are passed over. The first ancestor outside the task is the launcher, or else a process
/// that gave itself the variables by starting MPI with no launcher.
bool isChildOfRank() {
    for (Process ancestor(getppid());; ancestor = ancestor.parent()) {
        if (ancestor.couldBeRank()) return true;
        if (!ancestor.isOfThisTask()) return false;
    }
}

/// PMI gives each task a socket, which the launcher closes when the task's rank finalises.
bool claimSocket(int descriptor) {
    pollfd socket{.fd = descriptor, .events = 0, .revents = 0};
    if (poll(&socket, 1, 0) > 0) return false;
    struct flock whole{};
    whole.l_type = F_WRLCK;
    return fcntl(descriptor, F_SETLK, &whole) == 0 || (errno != EAGAIN && errno != EACCES);
}

Process launcherOfTask() {
    Process ancestor(getppid());
    while (ancestor.isOfThisTask()) ancestor = ancestor.parent();
    return ancestor;
}

/// PMIx gives each job a folder, and a link there names the task's rank. A plain file would not always outlast the
/// rank. Links can outlast the job too, and a later launcher may get the same folder, so their names tell launchers
/// apart.
bool claimInFolder() {
    if (!isSet("PMIX_SERVER_TMPDIR") || !isSet("PMIX_NAMESPACE")) return true;
    const std::string path = fmt::format("{}/quest-rank-{}-{}-{}", valueOf("PMIX_SERVER_TMPDIR"),
                                         valueOf("PMIX_NAMESPACE"), valueOf("PMIX_RANK"), launcherOfTask().startTime());
    const std::string own = std::to_string(getpid());
    std::error_code ignored;
    return symlink(own.c_str(), path.c_str()) == 0 || errno != EEXIST ||
           std::filesystem::read_symlink(path, ignored) == own;
}

bool claimTask() {
    if (!isSet("PMI_FD")) return claimInFolder();
    struct stat status{};
    if (fstat(numberIn("PMI_FD"), &status) == 0 && S_ISSOCK(status.st_mode)) return claimSocket(numberIn("PMI_FD"));
    return isSet("PMIX_RANK") && claimInFolder();
}

/// Why a process with this role is on its own, and the remedy. It is empty for the roles that may start MPI.
std::string_view obstacleOf(Role role) {
    if (role == Role::independent) return "QUEST_INDEPENDENT is 1. Unset it";
    if (role == Role::child) return "its parent is the launcher's rank. Give it a launcher of its own";
    if (role == Role::latecomer)
        return "a task can start MPI only once, and an earlier process of this task has, or has closed the launcher's "
               "socket. Give each command a launcher of its own";
    return "";
}

/// Outside a job step, this counts the tasks that the job was given.
int numSlurmTasks() {
    for (const char* name : {"SLURM_STEP_NUM_TASKS", "SLURM_NTASKS", "SLURM_NPROCS", "SLURM_JOB_NUM_NODES"})
        if (isSet(name)) return numberIn(name);
    return 0;
}

}  // namespace

Role claimRole() {
    if (isIndependent()) return Role::independent;
    if (std::ranges::none_of(rankVariables, isSet)) return Role::unlaunched;
    if (environment::isForkedChild()) return Role::child;
    if (comm::isMpiRunning()) return Role::rank;
    if (isChildOfRank()) return Role::child;
    return claimTask() ? Role::rank : Role::latecomer;
}

bool shouldStartMpi(int useDistrib, bool userOwnsMpi) {
    if (QUEST_COMPILE_MPI == 0 || std::abs(useDistrib) != 1) return false;
    const std::string_view obstacle = obstacleOf(claimRole());
    if (useDistrib == 1 && userOwnsMpi) return true;
    checkAlways(useDistrib != 1 || obstacle.empty(),
                "Distribution was demanded, but this process cannot join a job: {}.", obstacle);
    return obstacle.empty();
}

int numTasks() { return std::max(numberIn("OMPI_COMM_WORLD_SIZE"), numberIn("PMI_SIZE")); }

void checkNotStranded() {
    const int count = numTasks() > 0 ? numTasks() : numSlurmTasks();
    if (count <= 1 || comm::world().numRanks > 1 || environment::current().isMpiUserOwned) return;
    const Role role = claimRole();
    if (role == Role::independent) return;
    std::string_view cause = obstacleOf(role);
    if (QUEST_COMPILE_MPI == 0)
        cause = "this build has no MPI. Rebuild it with -DQUEST_ENABLE_MPI=ON";
    else if (role == Role::unlaunched)
        cause = "Slurm gave MPI no way to start. Start it with srun --mpi=pmix, srun --mpi=pmi2 or mpirun";
    else if (role == Role::rank && comm::world().isActive)
        cause = "MPI found no other rank. Use the launcher of the MPI that the library was built with";
    checkAlways(cause.empty(), "Distribution was demanded in a job of {} tasks, but this process is on its own: {}.",
                count, cause);
}

}  // namespace quest::launcher
