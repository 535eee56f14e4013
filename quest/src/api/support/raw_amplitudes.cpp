#include "api/support/raw_amplitudes.hpp"

#include <array>
#include <atomic>

#include "api/support/boundary.hpp"
#include "api/support/handles.hpp"
#include "core/backend/ranks.hpp"
#include "core/state/environment.hpp"

namespace quest::api {

namespace {

/// What is known of the uses of one field. Code that is being loaded may report before any initialiser has run.
struct Field {
    std::atomic<bool> isNamed = false;
    std::atomic<bool> isPlain = false;
    int numUnexposed = 0;  ///< A plain integer, since C reads it, but always accessed atomically.
};

constinit std::array<Field, 2> fields;
constinit std::atomic<bool> isHeaderInUse = false;

Field& fieldOf(Device device) { return fields[device == Device::gpu ? 1 : 0]; }

/// The fields are null for a register whose amplitudes are not of type qcomp. One in parts offers only a mirror.
bool isWatched(const Register& target) {
    return target.spec().precision == nativePrecision && !target.isExposed() && !target.isInParts();
}

void countUnexposed(const Register& target, int change) {
    __atomic_fetch_add(&fieldOf(target.spec().device).numUnexposed, change, __ATOMIC_RELEASE);
}

enum class Which : std::uint8_t { distributed, all };

void exposeLive(Device device, Which which) {
    if (!environment::isLive()) return;
    call(device == Device::gpu ? "gpuAmps" : "cpuAmps", [&] {
        forEachRegister([&](Register& each) {
            if (each.spec().device != device || !isWatched(each)) return;
            if (which == Which::distributed && !each.isDistributed()) return;
            each.expose();
            countUnexposed(each, -1);
        });
    });
}

void noteNamed(Device device) {
    if (device == Device::gpu) splitting::noteGpuAmpsNamed();
    if (!fieldOf(device).isNamed.exchange(true)) exposeLive(device, Which::distributed);
}

void notePlain(Device device) {
    if (device == Device::gpu) splitting::noteGpuAmpsNamed();
    if (!fieldOf(device).isPlain.exchange(true)) exposeLive(device, Which::all);
}

}  // namespace

void watchRawAccess(Register& created) {
    if (!isWatched(created)) return;
    const Field& field = fieldOf(created.spec().device);
    const bool isUnannounced = field.isPlain || (created.spec().device == Device::cpu && !isHeaderInUse);
    if (created.isDistributed() ? ranks::any(isUnannounced || field.isNamed) : isUnannounced)
        created.expose();
    else
        countUnexposed(created, 1);
}

void stopWatchingRawAccess(const Register& destroyed) {
    if (isWatched(destroyed)) countUnexposed(destroyed, -1);
}

}  // namespace quest::api

using namespace quest;
using namespace quest::api;

void questNoteHeader() { isHeaderInUse = true; }

// Only assembly refers to these two, which link-time optimisation cannot see.
[[gnu::used]] void questNoteCpuAmps() { noteNamed(Device::cpu); }

[[gnu::used]] void questNoteGpuAmps() { noteNamed(Device::gpu); }

void questNotePlainCpuAmps() { notePlain(Device::cpu); }

void questNotePlainGpuAmps() { notePlain(Device::gpu); }

const int* questGetNumUnexposed(int isGpu) { return &fieldOf(isGpu != 0 ? Device::gpu : Device::cpu).numUnexposed; }

void questExposeAmps(int isGpu) { exposeLive(isGpu != 0 ? Device::gpu : Device::cpu, Which::all); }
