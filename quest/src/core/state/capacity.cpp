#include "core/state/capacity.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <fstream>

#include "core/backend/backends.hpp"
#include "core/backend/network.hpp"
#include "core/backend/ranks.hpp"
#include "core/base/errors.hpp"
#include "core/base/output.hpp"
#include "core/runtime/settings.hpp"

namespace quest {

namespace {

/// Containers and batch jobs are killed at their control group's limit, or at that of any group above it.
std::size_t withinControlGroups(std::size_t bytes) {
    std::ifstream memberships("/proc/self/cgroup");
    for (std::string line; std::getline(memberships, line);) {
        const bool isUnified = line.starts_with("0::");
        if (!isUnified && line.find(":memory:") == std::string::npos) continue;
        for (std::string group = line.substr(line.find('/')) + "/"; !group.empty();) {
            group.erase(group.rfind('/'));
            std::ifstream file(isUnified ? "/sys/fs/cgroup" + group + "/memory.max"
                                         : "/sys/fs/cgroup/memory" + group + "/memory.limit_in_bytes");
            if (std::size_t limit = 0; file >> limit) bytes = std::min(bytes, limit);
        }
    }
    return bytes;
}

std::size_t shareOfHost() {
    static const std::size_t hostBytes =
        withinControlGroups(static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE));
    return hostBytes / comm::world().numRanksOnNode;
}

/// The bytes that this process holds, or zeros on a system that does not tell.
struct Usage {
    std::size_t mapped = 0;
    std::size_t resident = 0;
    std::size_t data = 0;
};

Usage currentUsage() {
    std::array<std::size_t, 6> pages{};
    std::ifstream file("/proc/self/statm");
    for (std::size_t& count : pages) file >> count;
    const auto pageBytes = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    return {.mapped = pages[0] * pageBytes, .resident = pages[1] * pageBytes, .data = pages[5] * pageBytes};
}

std::size_t leftOf(std::size_t limit, std::size_t used) { return limit - std::min(limit, used); }

/// What `ulimit -v` and `ulimit -d` still allow. Both limit one process, so ranks do not share them.
std::size_t roomUnderProcessLimits() {
    std::size_t room = SIZE_MAX;
    if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        room = leftOf(limit.rlim_cur, currentUsage().mapped);
    if (rlimit limit{}; getrlimit(RLIMIT_DATA, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        room = std::min(room, leftOf(limit.rlim_cur, currentUsage().data));
    return room;
}

std::size_t commonHostBytes = 0;
std::size_t commonGpuBytes = 0;

int maxQubitsWithin(std::size_t bytes, const RegisterSpec& spec) {
    // A register must leave some of the memory free, since the program needs some too.
    const std::size_t numAmps = (std::max<std::size_t>(bytes, 1) - 1) / bytesPerAmplitude(spec.precision);
    return numAmps == 0 ? 0 : (highestBit(numAmps) + spec.numRankBits) / (spec.isDensityMatrix ? 2 : 1);
}

/// A state may fill its cap, though not the free memory.
int maxQubitsUnderCap(std::size_t bytes, const RegisterSpec& spec) {
    return maxQubitsWithin(spec.device == Device::gpu && gpuMemoryCap() < bytes ? gpuMemoryCap() + 1 : bytes, spec);
}

double numBitsOf(const RegisterSpec& spec) {
    return (spec.numQubits * (spec.isDensityMatrix ? 2.0 : 1.0)) - spec.numRankBits;
}

const char* describeMemory(Device device) {
    if (device == Device::gpu) return "the GPU's free memory";
    if (roomUnderProcessLimits() < shareOfHost()) return "the memory left under this process's ulimit";
    return comm::world().numRanksOnNode > 1 ? "a rank's share of this machine's memory" : "this machine's memory";
}

}  // namespace

std::size_t availableBytes(Device device) {
    return device == Device::gpu ? gpu::freeBytes() : std::min(shareOfHost(), roomUnderProcessLimits());
}

std::size_t spareBytes(Device device) {
    if (device == Device::gpu) return std::min(gpu::freeBytes() / 8 * 7, gpuMemoryCap());
    return std::min(leftOf(shareOfHost() / 2, currentUsage().resident), roomUnderProcessLimits() / 2);
}

std::size_t residentBytes() { return currentUsage().resident; }

std::size_t gpuMemoryCap() {
    const std::int64_t cap = settings::get(Setting::gpuMemory);
    return cap == automatic ? SIZE_MAX : static_cast<std::size_t>(cap);
}

double bytesPerRank(const RegisterSpec& spec) {
    return std::exp2(numBitsOf(spec)) * static_cast<double>(bytesPerAmplitude(spec.precision));
}

bool hasRoomFor(const RegisterSpec& spec) {
    return spec.numQubits <= maxQubitsWithin(availableBytes(spec.device), spec);
}

int maxQubitsThatFit(const RegisterSpec& spec) { return maxQubitsUnderCap(availableBytes(spec.device), spec); }

void agreeOnCapacity(bool usesGpu) {
    if (ranks::count() == 1) return;
    commonHostBytes = ranks::minimum(static_cast<Index>(availableBytes(Device::cpu)));
    if (usesGpu) commonGpuBytes = ranks::minimum(static_cast<Index>(availableBytes(Device::gpu)));
}

int maxQubitsOnAllRanks(const RegisterSpec& spec) {
    if (ranks::count() == 1) return maxQubitsThatFit(spec);
    return maxQubitsUnderCap(spec.device == Device::gpu ? commonGpuBytes : commonHostBytes, spec);
}

std::size_t hostBytesOnAllRanks() { return ranks::count() == 1 ? availableBytes(Device::cpu) : commonHostBytes; }

std::string describeNeed(const RegisterSpec& spec) {
    const double numBits = numBitsOf(spec);
    return fmt::format("A {} of {} qubits needs {}{}", spec.isDensityMatrix ? "density matrix" : "state vector",
                       spec.numQubits,
                       numBits < 80 ? formatBytes(bytesPerRank(spec)) : fmt::format("2^{} amplitudes", numBits),
                       spec.numRankBits > 0 ? " on each rank" : "");
}

void refuseForSize(const RegisterSpec& spec, const std::string& advice) {
    const int maxQubits = maxQubitsThatFit(spec);
    if (spec.numQubits <= maxQubits)
        throw InputError(fmt::format("{}, which could not be allocated from {}. Free some, or use fewer qubits.",
                                     describeNeed(spec), describeMemory(spec.device)));
    const std::size_t available = availableBytes(spec.device);
    const bool isCapped = spec.device == Device::gpu && gpuMemoryCap() < available;
    throw InputError(fmt::format("{}, but {} is {}. The largest that fits has {} qubits.{}{}", describeNeed(spec),
                                 isCapped ? "QUEST_GPU_MEMORY" : describeMemory(spec.device),
                                 formatBytes(static_cast<double>(isCapped ? gpuMemoryCap() : available)), maxQubits,
                                 advice.empty() ? "" : " ", advice));
}

}  // namespace quest
