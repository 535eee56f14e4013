/** @file
 * The network of a build without MPI, which has a single rank.
 */
#include <cstdlib>
#include <cstring>

#include "core/backend/network.hpp"
#include "core/base/errors.hpp"

namespace quest::comm {

namespace {

[[noreturn]] void refuse() {
    throw InputError("This library was built without MPI. Rebuild it with -DQUEST_ENABLE_MPI=ON.");
}

}  // namespace

const World& world() {
    static constexpr World alone{};
    return alone;
}

bool isMpiRunning() { return false; }

void start(bool /*userOwnsMpi*/, const void* /*communicator*/, void (* /*onEarlyEnd*/)()) { refuse(); }

void disown() noexcept {}

void leave() noexcept {}

void stop() {}

bool ownsMpi() { return false; }

bool areAllFailing() noexcept { return true; }

void abortJob() noexcept { std::_Exit(EXIT_FAILURE); }

void allGather(const void* own, void* all, std::size_t bytes, const char* /*advice*/) { std::memcpy(all, own, bytes); }

void sum(Real* /*values*/, Index /*count*/) {}

void merge(void* /*data*/, std::size_t /*bytes*/) {}

void broadcast(void* /*data*/, std::size_t /*bytes*/, int /*source*/) {}

std::unique_ptr<Link> makeLink(Store& /*store*/) { refuse(); }

}  // namespace quest::comm
