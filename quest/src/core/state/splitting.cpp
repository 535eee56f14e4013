#include "core/state/splitting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "core/backend/backends.hpp"
#include "core/backend/costs.hpp"
#include "core/backend/network.hpp"
#include "core/base/checks.hpp"
#include "core/base/output.hpp"
#include "core/runtime/settings.hpp"
#include "core/state/capacity.hpp"

namespace quest::splitting {

namespace {

constinit std::atomic<bool> isGpuAmpsNamed{false};
constinit std::atomic<std::size_t> reservedOnHost{0};

bool isPolicy(Split policy) { return settings::get(Setting::split) == static_cast<int>(policy); }

/// For a model or the CPU, each GPU that is listed has exactly the allowance.
std::vector<gpu::Room> imaginedRooms(const RegisterSpec& spec) {
    std::vector<gpu::Room> rooms;
    for (const int ordinal : settings::getList(Setting::gpus)) rooms.push_back({ordinal, spec.maxBytesPerGpu});
    if (rooms.empty()) rooms.push_back({0, spec.maxBytesPerGpu});
    return rooms;
}

std::vector<gpu::Room> roomsFor(const RegisterSpec& spec) {
    if (spec.device == Device::cpu) return imaginedRooms(spec);
    std::vector<gpu::Room> rooms = gpu::roomsForParts(gpu::runtime(), settings::getList(Setting::gpus), gpu::ordinal());
    for (gpu::Room& room : rooms) room.bytes = std::min(room.bytes, spec.maxBytesPerGpu);
    return rooms;
}

/// Pinned memory cannot be swapped out, so some must be left for the program and the system.
double roomOnHost() {
    const auto available = static_cast<double>(availableBytes(Device::cpu));
    return std::max(0.0, (available * 15 / 16) - static_cast<double>(std::max(residentBytes(), reservedOnHost.load())));
}

std::optional<parts::Layout> layoutWithin(const RegisterSpec& spec, const std::vector<gpu::Room>& rooms,
                                          double hostBytes) {
    if (spec.numQubits >= maxIndexBits) return std::nullopt;
    return parts::planLayout(spec.numVectorQubits(), spec.precision, rooms, hostBytes);
}

/// Rough, as DeviceCosts are. The rates were measured on an H100 in a PCIe 5 slot.
double secondsInParts(const parts::Layout& layout, const Purpose& purpose, bool isEager) {
    constexpr double linkBytesPerSecond = 36e9;
    constexpr double pinnedBytesPerSecond = 20e9;
    constexpr double operationsPerQubit = 4;
    const auto numGpus = static_cast<double>(layout.gpus.size());
    const int numOutside = layout.numBits - layout.numWindowBits;
    const double perVisit =
        isEager ? 1 : operationsPerQubit * layout.numBits * layout.numWindowBits / (8.0 * numOutside);
    const double numVisits = (purpose.numOperations / perVisit) + purpose.numReads;
    const TimeCosts& costs = gpu::costs.seconds;
    const double visit = (layout.bytesOnHost() / linkBytesPerSecond / numGpus) +
                         (static_cast<double>(layout.numParts()) * costs.perWait);
    return (layout.bytesOnHost() / pinnedBytesPerSecond) + (numVisits * visit) +
           (std::exp2(layout.numBits) * purpose.numOperations * costs.perUpdate / numGpus);
}

double secondsOnCpu(const RegisterSpec& spec, const Purpose& purpose, bool isEager) {
    const TimeCosts& costs = cpu::costs.seconds;
    const double numPasses = purpose.numReads + (isEager ? purpose.numOperations : 0);
    return std::exp2(spec.numVectorQubits()) *
           ((purpose.numOperations * costs.perUpdate) + (numPasses * costs.perMemoryPass)) /
           (spec.isMultithreaded ? cpu::numThreads() : 1);
}

}  // namespace

void noteGpuAmpsNamed() { isGpuAmpsNamed = true; }

std::optional<std::string> whyForbidden(const RegisterSpec& spec, const Purpose& purpose) {
    if (comm::world().numRanks > 1) return "In a job of several ranks, a state is not split into parts.";
    if (spec.device == Device::cpu)
        return isPolicy(Split::cpu) ? std::nullopt : std::optional("A state on the CPU is not split into parts.");
    if (isPolicy(Split::off)) return "It is not split into parts, since QUEST_SPLIT is off.";
    if (settings::get(Setting::split) == automatic && isGpuAmpsNamed && !purpose.isPrivate)
        return "It is not split into parts, since the program names gpuAmps, which would then be null. Set "
               "QUEST_SPLIT=on to allow that.";
    return std::nullopt;
}

std::size_t allowanceFor(const RegisterSpec& spec, const Purpose& purpose) {
    if (spec.device == Device::cpu && (!isPolicy(Split::cpu) || gpuMemoryCap() == SIZE_MAX)) return 0;
    if (whyForbidden(spec, purpose)) return 0;
    if (spec.device == Device::cpu || purpose.numAlike == 1) return gpuMemoryCap();
    const std::size_t free = gpu::freeBytes();
    if (bytesPerRank(spec) * purpose.numAlike < static_cast<double>(free)) return gpuMemoryCap();
    return std::clamp<std::size_t>(gpu::roomWithin(free) / purpose.numAlike, 1, gpuMemoryCap());
}

bool isNeeded(const RegisterSpec& spec) {
    if (spec.maxBytesPerGpu == 0 || spec.numQubits <= parts::minWindowBits / (spec.isDensityMatrix ? 2 : 1))
        return false;
    return bytesPerRank(spec) > static_cast<double>(spec.maxBytesPerGpu) ||
           (spec.device == Device::gpu && !hasRoomFor(spec));
}

std::optional<parts::Layout> layoutOf(const RegisterSpec& spec, int numAlike) {
    return layoutWithin(spec, roomsFor(spec), roomOnHost() / numAlike);
}

parts::Layout modelledLayoutOf(const RegisterSpec& spec) {
    std::optional<parts::Layout> layout = layoutWithin(spec, imaginedRooms(spec), HUGE_VAL);
    if (!layout)
        quest::refuse("{}, which is too much for parts that fit in {}. Raise QUEST_GPU_MEMORY, or plan for more ranks.",
                      describeNeed(spec), formatBytes(static_cast<double>(spec.maxBytesPerGpu)));
    return std::move(*layout);
}

int maxQubits(RegisterSpec spec, int numAlike) {
    if (spec.maxBytesPerGpu == 0) return 0;
    const std::vector<gpu::Room> rooms = roomsFor(spec);
    const double hostBytes = roomOnHost() / numAlike;
    spec.numQubits = maxIndexBits;
    while (spec.numQubits > 0 && !layoutWithin(spec, rooms, hostBytes)) spec.numQubits--;
    return spec.numQubits;
}

bool isPreferred(const RegisterSpec& spec, const Purpose& purpose) {
    if (spec.maxBytesPerGpu == 0) return false;
    const std::optional<parts::Layout> layout = layoutOf(spec, purpose.numAlike);
    const bool isEager = settings::get(Setting::execution) == static_cast<int>(Execution::eager);
    return layout &&
           (isPolicy(Split::on) || secondsInParts(*layout, purpose, isEager) < secondsOnCpu(spec, purpose, isEager));
}

std::shared_ptr<void> reserveOnHost(const parts::Layout& layout) {
    const auto bytes = static_cast<std::size_t>(layout.bytesOnHost());
    reservedOnHost += bytes;
    return {nullptr, [bytes](void* /*nothing*/) { reservedOnHost -= bytes; }};
}

void refuse(const RegisterSpec& spec) {
    if (layoutOf(spec))
        quest::refuse(
            "{}, which could not be allocated from the GPU's and the host's memory. Free some, or use fewer qubits.",
            describeNeed(spec));
    const std::vector<gpu::Room> rooms = roomsFor(spec);
    double onGpus = 0;
    for (const gpu::Room& room : rooms) onGpus += static_cast<double>(room.bytes);
    const char* const limit =
        bytesPerRank(spec) < onGpus + roomOnHost() ? ", and parts that fit the GPU's share would be too many" : "";
    quest::refuse("{}, but it may take {} on {} and {} on the host{}. The largest that fits has {} qubits.",
                  describeNeed(spec), formatBytes(onGpus),
                  rooms.size() == 1 ? "the GPU" : fmt::format("{} GPUs", rooms.size()), formatBytes(roomOnHost()),
                  limit, std::max(maxQubits(spec), maxQubitsThatFit(spec)));
}

}  // namespace quest::splitting
