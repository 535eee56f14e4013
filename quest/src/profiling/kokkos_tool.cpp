/** @file
 * Hosts a library that is written to the Kokkos Tools interface.
 */
#include <fmt/format.h>

#include <cerrno>
#include <cstdlib>
#include <map>
#include <mutex>
#include <sstream>
#include <utility>
#include <vector>

#include "core/backend/backends.hpp"
#include "core/base/output.hpp"
#include "core/runtime/events.hpp"
#include "core/runtime/settings.hpp"
#include "profiling/catalogue.hpp"
#include "profiling/kokkos_abi.hpp"
#include "profiling/observers.hpp"

namespace quest::kokkos {

namespace {

std::string variable(const char* name) {
    const char* const value = std::getenv(name);
    return value != nullptr ? value : "";
}

SpaceName nameOf(Space space) {
    if (space == Space::host) return {{"Host"}};
    if constexpr (QUEST_COMPILE_HIP != 0)
        return space == Space::device ? SpaceName{{"HIP"}} : SpaceName{{"HIPHostPinned"}};
    return space == Space::device ? SpaceName{{"Cuda"}} : SpaceName{{"CudaHostPinned"}};
}

/// The kind of device is in the top byte. Instance 0 is the whole device.
std::uint32_t deviceId(Device device, int numThreads, std::uint32_t instance) {
    enum Kind : std::uint8_t { serial, openMp, cuda, hip };
    constexpr Kind ofGpu = QUEST_COMPILE_HIP != 0 ? hip : cuda;
    const Kind kind = device == Device::gpu ? ofGpu : (numThreads > 1 ? openMp : serial);
    return (std::uint32_t{kind} << 24) | instance;
}

/// Gives a kernel's attributes to Caliper, whose Kokkos hooks have no way to take them. It does nothing unless the
/// library exports Caliper's C API.
class Caliper {
public:
    explicit Caliper(void* library) : library_(library) {}

    /// Call this before Caliper starts measuring.
    void createAttributes() {
        constexpr int stringType = 4;
        constexpr int doubleType = 6;
        constexpr int asValue = 1;
        constexpr int skipEvents = 64;
        constexpr int aggregatable = 2048;
        if (!create_.exists()) return;
        for (const catalogue::Attribute& attribute : catalogue::attributes())
            ids_.push_back(attribute.text != nullptr
                               ? create_(attribute.name, stringType, skipEvents)
                               : create_(attribute.name, doubleType, asValue | aggregatable | skipEvents));
    }

    /// Call this before the kernel's region opens.
    void describe(const Launch& launch) const {
        const catalogue::Kernel* const kernel = ids_.empty() ? nullptr : catalogue::find(launch.kernel.name);
        if (kernel == nullptr) return;
        const Totals totals = Totals::of(launch);
        for (std::size_t k = 0; k < ids_.size(); k++) {
            const catalogue::Attribute& attribute = catalogue::attributes()[k];
            if (attribute.text != nullptr)
                setText_(ids_[k], kernel->*attribute.text);
            else
                setNumber_(ids_[k],
                           attribute.number != nullptr ? kernel->*attribute.number : attribute.ofLaunches(totals));
        }
    }

private:
    void* library_;
    Symbol<std::uint64_t(const char* name, int type, int flags)> create_{library_, "cali_create_attribute"};
    Symbol<void(std::uint64_t, double)> setNumber_{library_, "cali_set_double"};
    Symbol<void(std::uint64_t, const char*)> setText_{library_, "cali_set_string"};
    std::vector<std::uint64_t> ids_;
};

/// Tools take no locks and let no kernels overlap, so a launch holds the mutex from its beginning to its end.
class Tool final : public Listener {
public:
    Tool(void* library, bool usesGpu) : hooks_{library}, caliper_(library), usesGpu_(usesGpu) {}

    void start(Actions actions) {
        hooks_.init(0, interfaceVersion, 0, nullptr);
        caliper_.createAttributes();
        hooks_.requestSettings(1, &settings_);
        hooks_.provideActions(1, actions);
        passArguments();
        hooks_.declareMetadata("WarpQuEST version", WARPQUEST_VERSION_STRING);
        for (const settings::Entry& entry : settings::describeAll())
            hooks_.declareMetadata(entry.name, entry.value.c_str());
    }

    void stop() {
        const std::scoped_lock lock(mutex_);
        while (numOpenRegions_ > 0) popRegion();
        // Streams keep their buffers until the process ends, which is no leak of the program's.
        for (const auto& [address, memory] : std::exchange(allocations_, {}))
            if (memory.label == std::string_view("quest::staging")) tell(hooks_.deallocate, memory);
        hooks_.finalize();
    }

    void begin(const Launch& launch) override {
        std::unique_lock lock(mutex_);
        const auto [name, pattern] = launch.kernel;
        const std::uint32_t device = deviceId(launch.device, launch.numThreads, 1);
        std::uint64_t id = 0;
        if (isKernel(pattern)) {
            const auto& hook = hooks_.kernels[static_cast<int>(pattern)].begin;
            fenceFor(hook);
            caliper_.describe(launch);
            hook(name, device, &id);
        } else if (pattern == Pattern::wait) {
            hooks_.fence.begin(name, device, &id);
        } else if (pattern == Pattern::copy) {
            const Allocation to = holderOf(launch.destination);
            const Allocation from = holderOf(launch.source);
            hooks_.beginCopy(nameOf(to.space), to.label, launch.destination, nameOf(from.space), from.label,
                             launch.source, launch.work.bytesWritten);
        } else {
            pushRegion(name);
        }
        openIds_.push_back(id);
        lock.release();
    }

    void end(const Launch& launch) noexcept override {
        const std::scoped_lock lock(std::adopt_lock, mutex_);
        const Pattern pattern = launch.kernel.pattern;
        const std::uint64_t id = openIds_.back();
        openIds_.pop_back();
        if (isKernel(pattern)) {
            const auto& hook = hooks_.kernels[static_cast<int>(pattern)].end;
            fenceFor(hook);
            hook(id);
        } else if (pattern == Pattern::wait) {
            hooks_.fence.end(id);
        } else if (pattern == Pattern::copy) {
            hooks_.endCopy();
        } else {
            popRegion();
        }
    }

    void pushRegion(const std::string& name) override {
        const std::scoped_lock lock(mutex_);
        fenceFor(hooks_.pushRegion);
        hooks_.pushRegion(name.c_str());
        numOpenRegions_++;
    }

    void popRegion() override {
        const std::scoped_lock lock(mutex_);
        if (numOpenRegions_ == 0) return;
        numOpenRegions_--;
        fenceFor(hooks_.popRegion);
        hooks_.popRegion();
    }

    void allocated(const Allocation& allocation) override {
        const std::scoped_lock lock(mutex_);
        allocations_[allocation.address] = allocation;
        tell(hooks_.allocate, allocation);
    }

    void freeing(const void* address) noexcept override {
        const std::scoped_lock lock(mutex_);
        if (const auto known = allocations_.extract(address)) tell(hooks_.deallocate, known.mapped());
    }

    void marked(const void* address, Device side) override { tell(hooks_.modified, address, side); }
    void synced(const void* address, Device side) override { tell(hooks_.synced, address, side); }

    /// Tools hide the fences that have this name.
    void fence() noexcept {
        const std::scoped_lock lock(mutex_);
        std::uint64_t id = 0;
        hooks_.fence.begin("quest: Kokkos Profile Tool Fence", deviceId(usesGpu_ ? Device::gpu : Device::cpu, 1, 0),
                           &id);
        try {
            if (usesGpu_) gpu::waitForDevice();
        } catch (const std::exception& error) {
            // An exception cannot pass through the tool's code. The library's next GPU call meets the error again.
            warn(error.what());
        }
        hooks_.fence.end(id);
    }

private:
    template <typename Hook>
    void fenceFor(const Hook& hook) {
        if (settings_.requiresFences && hook.exists()) fence();
    }

    static void tell(const Hooks::Memory& hook, const Allocation& memory) {
        hook(nameOf(memory.space), memory.label, memory.address, memory.bytes);
    }

    void tell(const Hooks::DualView& hook, const void* address, Device side) {
        const std::scoped_lock lock(mutex_);
        hook(holderOf(address).label, address, side == Device::gpu);
    }

    /// Every allocation on the device is recorded, so an unknown address is in host memory.
    [[nodiscard]] Allocation holderOf(const void* address) const {
        if (auto next = allocations_.upper_bound(address); next != allocations_.begin()) {
            const Allocation& memory = (--next)->second;
            if (std::less<>()(address,
                              static_cast<const void*>(static_cast<const std::byte*>(memory.address) + memory.bytes)))
                return memory;
        }
        return {Space::host, "quest::hostMemory"};
    }

    void passArguments() {
#ifdef __GLIBC__
        words_.emplace_back(program_invocation_name);
#else
        words_.emplace_back("quest");
#endif
        std::istringstream text(variable("KOKKOS_TOOLS_ARGS"));
        for (std::string word; text >> word;) words_.push_back(word);
        for (std::string& word : words_) arguments_.push_back(word.data());
        arguments_.push_back(nullptr);
        hooks_.parseArguments(static_cast<int>(words_.size()), arguments_.data());
    }

    Hooks hooks_;
    Caliper caliper_;
    bool usesGpu_;
    Settings settings_;
    std::vector<std::string> words_;  ///< The tool may keep pointers to its arguments.
    std::vector<char*> arguments_;

    std::recursive_mutex mutex_;
    std::vector<std::uint64_t> openIds_;
    int numOpenRegions_ = 0;
    std::map<const void*, Allocation> allocations_;
};

/// Never destroyed, since the tool may call back until the process ends.
Tool* tool = nullptr;

}  // namespace

bool attachTool(bool usesGpu) {
    const char* const name = variable("KOKKOS_TOOLS_LIBS").empty() ? "KOKKOS_PROFILE_LIBRARY" : "KOKKOS_TOOLS_LIBS";
    const std::string list = variable(name);
    const std::string path = list.substr(0, list.find(';'));
    if (path.empty()) return false;
    void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
    if (library == nullptr) {
        warn(fmt::format("The run goes on without the tool in {}: {}.", name, dlerror()));
        return false;
    }
    tool = new Tool(library, usesGpu);
    tool->start({[](std::uint32_t /*device*/) { tool->fence(); }});
    addObserver(*tool);
    return true;
}

void detachTool() {
    if (tool == nullptr) return;
    removeObserver(*tool);
    tool->stop();
}

}  // namespace quest::kokkos
