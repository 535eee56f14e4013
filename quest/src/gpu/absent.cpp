/** @file
 * The GPU entry points of a build without a GPU back end.
 */
#include "core/backend/backends.hpp"
#include "core/backend/batch.hpp"
#include "core/backend/gpu_choice.hpp"
#include "core/backend/part_device.hpp"
#include "core/backend/shot_batch.hpp"
#include "core/base/errors.hpp"

namespace quest::gpu {

namespace {

#ifdef QUEST_WHY_NO_CUDA
constexpr const char* reason = ", because " QUEST_WHY_NO_CUDA;
#else
constexpr const char* reason = "";
#endif

[[noreturn]] void refuse() {
    throw InputError(std::string("This library was built without a GPU back end") + reason +
                     ". Rebuild it with -DQUEST_ENABLE_CUDA=ON for NVIDIA, or -DQUEST_ENABLE_HIP=ON for AMD.");
}

class NoRuntime final : public Runtime {
public:
    std::optional<std::string> whyNoneVisible() override { return whyUnavailable(); }
    int numVisible() override { return 0; }
    int current() override { refuse(); }
    Status probe(int /*ordinal*/) override { refuse(); }
};

}  // namespace

Runtime& runtime() {
    static Runtime& instance = *new NoRuntime;
    return instance;
}

const char* platform() { return "none"; }

std::optional<std::string> whyUnavailable() {
    return std::string("the library was built without a GPU back end") + reason;
}

const DeviceInfo& device() { refuse(); }

std::size_t freeBytes() { refuse(); }

std::unique_ptr<Store> makeStore(const StoreSpec& /*spec*/) { refuse(); }

std::unique_ptr<PartDevice> makePartDevice(int /*ordinal*/, std::size_t /*bytes*/, const StoreSpec& /*spec*/) {
    refuse();
}

std::shared_ptr<void> tryToPin(void* /*memory*/, std::size_t /*bytes*/) { refuse(); }

std::unique_ptr<ShotRunner> makeShotRunner(const ShotCircuit& /*circuit*/) { refuse(); }
std::unique_ptr<BatchRunner> makeBatchRunner(const BatchCircuit& /*circuit*/, const BatchSpec& /*spec*/) { refuse(); }

void* allocate(std::size_t /*bytes*/) { refuse(); }

void release(void* /*memory*/) noexcept {}

void copyToDevice(void* /*destination*/, const void* /*source*/, std::size_t /*bytes*/) { refuse(); }

void copyArray(double* /*destination*/, const double* /*source*/, Index /*size*/) { refuse(); }

DeviceId selectHome() { refuse(); }

int ordinal() { refuse(); }

void* allocatePinned(std::size_t /*bytes*/) { refuse(); }

void releasePinned(void* /*memory*/) noexcept {}

std::optional<MemoryHandle> exportMemory(void* /*memory*/) { refuse(); }

void* importMemory(const MemoryHandle& /*handle*/) { refuse(); }

void closeImport(void* /*memory*/) noexcept {}

std::size_t scratchBytes() { return 0; }

void releaseScratch() {}

PeakRates measurePeakRates() { refuse(); }

void waitForDevice() { refuse(); }

Timestamp takeTimestamp(void* /*stream*/) { refuse(); }

bool hasPassed(const Timestamp& /*timestamp*/) { refuse(); }

double secondsBetween(const Timestamp& /*start*/, const Timestamp& /*end*/) { refuse(); }

void pushRange(const char* /*name*/) {}

void popRange() {}

}  // namespace quest::gpu
