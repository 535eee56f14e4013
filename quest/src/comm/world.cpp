/** @file
 * Starts and stops MPI, describes the job's ranks, and ends a job in which a rank has failed.
 */
#include "comm/world.hpp"

#if __has_include(<mpi-ext.h>) && defined(OPEN_MPI)
#include <mpi-ext.h>
#endif

#include <array>
#include <chrono>
#include <cstdlib>
#include <string_view>
#include <thread>
#include <utility>

#include "core/base/checks.hpp"
#include "core/base/output.hpp"

namespace quest::comm {

namespace {

World current;
bool isMpiOurs = false;
void (*earlyEndHandler)() = nullptr;
MPI_Comm working = MPI_COMM_NULL;

/// Failing ranks meet on a communicator of their own, since healthy ranks may be in any collective on `working`.
MPI_Comm failing = MPI_COMM_NULL;

/// The library is asked, since a container may be given another MPICH than the one that it was built with.
bool isCraysMpich() {
    std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> version{};
    int length = 0;
    check(MPI_Get_library_version(version.data(), &length), "give its version");
    return std::string_view(version.data()).find("CRAY MPICH") != std::string_view::npos;
}

std::optional<bool> detectGpuAwareness() {
    // Cray's MPICH takes a GPU's addresses exactly when this is set. Other MPIs do not read it.
    const char* const value = std::getenv("MPICH_GPU_SUPPORT_ENABLED");
    if (value != nullptr && isCraysMpich()) return value == std::string_view("1");
#if QUEST_COMPILE_HIP && defined(MPIX_ROCM_AWARE_SUPPORT)
    return MPIX_Query_rocm_support() == 1;
#elif !QUEST_COMPILE_HIP && defined(MPIX_CUDA_AWARE_SUPPORT)
    return MPIX_Query_cuda_support() == 1;
#elif defined(MPIX_GPU_SUPPORT_CUDA) && defined(MPIX_GPU_SUPPORT_HIP)
    const int platform = QUEST_COMPILE_HIP != 0 ? MPIX_GPU_SUPPORT_HIP : MPIX_GPU_SUPPORT_CUDA;
    int isSupported = 0;
    check(MPIX_GPU_query_support(platform, &isSupported), "say whether it supports GPUs");
    return isSupported != 0;
#else
    return std::nullopt;
#endif
}

World describe(MPI_Comm ranks) {
    World found{.isActive = true, .isGpuAware = detectGpuAwareness()};
    check(MPI_Comm_rank(ranks, &found.rank), "give this rank's number");
    check(MPI_Comm_size(ranks, &found.numRanks), "count the ranks");
    MPI_Comm node = MPI_COMM_NULL;
    check(MPI_Comm_split_type(ranks, MPI_COMM_TYPE_SHARED, found.rank, MPI_INFO_NULL, &node), "find this node's ranks");
    check(MPI_Comm_rank(node, &found.rankOnNode), "give this rank's number");
    check(MPI_Comm_size(node, &found.numRanksOnNode), "count the ranks");
    found.node = found.rank;
    check(MPI_Bcast(&found.node, 1, MPI_INT, 0, node), "broadcast");
    check(MPI_Comm_free(&node), "free a communicator");
    return found;
}

/// MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF, while messages can still be sent.
void watchForFinalize() {
    const auto onDelete = [](MPI_Comm /*self*/, int /*key*/, void* /*value*/, void* /*state*/) {
        try {
            if (current.isActive) earlyEndHandler();
        } catch (const std::exception&) {
            return MPI_ERR_OTHER;
        }
        return MPI_SUCCESS;
    };
    int key = MPI_KEYVAL_INVALID;
    check(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, onDelete, &key, nullptr), "create an attribute");
    check(MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr), "set an attribute");
}

}  // namespace

const World& world() { return current; }

MPI_Comm communicator() { return working; }

void check(int status, const char* action) {
    if (status == MPI_SUCCESS) return;
    std::array<char, MPI_MAX_ERROR_STRING> text{};
    int length = 0;
    MPI_Error_string(status, text.data(), &length);
    throw DeviceError(fmt::format("MPI failed to {}: {}", action, text.data()));
}

bool isMpiRunning() {
    int hasBegun = 0;
    int hasEnded = 0;
    MPI_Initialized(&hasBegun);
    MPI_Finalized(&hasEnded);
    return hasBegun != 0 && hasEnded == 0;
}

bool ownsMpi() { return isMpiOurs; }

void start(bool userOwnsMpi, const void* communicator, void (*onEarlyEnd)()) {
    MPI_Comm given = communicator != nullptr ? *static_cast<const MPI_Comm*>(communicator) : MPI_COMM_WORLD;
    checkAlways(given != MPI_COMM_NULL, "The communicator is MPI_COMM_NULL. Call the library only from its members.");
    if (!userOwnsMpi && !isMpiOurs) {
        int provided = 0;
        check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided), "start");
        isMpiOurs = true;
    }
    for (MPI_Comm* duplicate : {&working, &failing}) {
        check(MPI_Comm_dup(given, duplicate), "duplicate the communicator");
        check(MPI_Comm_set_errhandler(*duplicate, MPI_ERRORS_RETURN), "set an error handler");
    }
    current = describe(working);
    setPrinting(current.rank == 0);
    if (userOwnsMpi && std::exchange(earlyEndHandler, onEarlyEnd) == nullptr) watchForFinalize();
}

void disown() noexcept {
    current = {};
    setPrinting(true);
    isMpiOurs = false;
}

void leave() noexcept {
    if (!current.isActive) return;
    current = {};
    setPrinting(true);
    releaseBuffers();
    if (!isMpiRunning()) return;
    MPI_Comm_free(&working);
    MPI_Comm_free(&failing);
}

void stop() {
    leave();
    if (isMpiOurs && isMpiRunning()) check(MPI_Finalize(), "finish");
}

bool areAllFailing() noexcept {
    using namespace std::chrono;
    if (current.numRanks == 1 || !isMpiRunning()) return true;
    // Higher ranks wait longer, so that of several that fail, the lowest ends the job before the others print. A
    // launcher takes over a second to end the ranks of another node.
    const auto deadline = steady_clock::now() + seconds(3) + milliseconds(1500) * std::min(current.rank, 20);
    MPI_Request request = MPI_REQUEST_NULL;
    int isDone = 0;
    if (MPI_Ibarrier(failing, &request) != MPI_SUCCESS) return false;
    while (MPI_Test(&request, &isDone, MPI_STATUS_IGNORE) == MPI_SUCCESS && isDone == 0 &&
           steady_clock::now() < deadline)
        std::this_thread::sleep_for(milliseconds(1));
    return isDone != 0;
}

void abortJob() noexcept {
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    std::_Exit(EXIT_FAILURE);
}

}  // namespace quest::comm
