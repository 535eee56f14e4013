#include "core/state/job.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <iostream>

#include "core/backend/backends.hpp"
#include "core/backend/network.hpp"
#include "core/backend/ranks.hpp"
#include "core/base/checks.hpp"

namespace quest::environment {

bool isUnderLauncher() {
    // Set by Open MPI's launcher, by those that speak PMI or PMIx (MPICH's and Slurm's), and by HPE's.
    constexpr std::array names{"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "PALS_RANKID"};
    return QUEST_COMPILE_MPI != 0 &&
           std::ranges::any_of(names, [](const char* name) { return std::getenv(name) != nullptr; });
}

void joinRanks(bool isWanted, bool userOwnsMpi, const void* communicator) {
    // A start that was refused stays among the ranks, so that they can report it as one.
    comm::leave();
    const bool isProgramsMpi = comm::isMpiRunning() && !comm::ownsMpi();
    checkAlways(userOwnsMpi || !isProgramsMpi,
                "The program has initialised MPI itself. Call initCustomMpiQuESTEnv, and say that it owns MPI.");
    if (!isWanted) return;
    checkAlways(!userOwnsMpi || comm::isMpiRunning(),
                "The program owns MPI, but it is not running. Call MPI_Init first.");
    comm::start(userOwnsMpi, communicator, ranks::leave);
}

void bindRanksToGpus(bool mayShare) {
    if (ranks::count() == 1) return;
    gpu::DeviceId own{};
    ranks::agree([&] { own = gpu::bindToDevice(comm::world().rankOnNode); });
    std::vector<gpu::DeviceId> all = ranks::concatenate(&own, 1);
    std::ranges::sort(all);
    const auto numGpus = std::unique(all.begin(), all.end()) - all.begin();
    ranks::agree([&] {
        checkAlways(mayShare || numGpus == ranks::count(),
                    "There are {} ranks, but they have only {} GPUs. Start one rank for each GPU, or set "
                    "QUEST_PERMIT_NODES_TO_SHARE_GPU=1.",
                    ranks::count(), numGpus);
    });
}

void exitJob(const std::string& text, std::FILE* stream, int status) {
    const bool isCommon = comm::areAllFailing();
    if (!isCommon || ranks::isRoot()) {
        std::cout.flush();
        std::fflush(stdout);
        (stream == stdout ? std::cout : std::cerr)
            << (isCommon ? "" : fmt::format("On rank {}: ", ranks::own())) << text << std::flush;
    }
    // A launcher kills the job when one rank exits, so all wait until the root has spoken.
    if (!isCommon || !comm::areAllFailing()) comm::abortJob();
    comm::stop();
    std::exit(status);
}

}  // namespace quest::environment
