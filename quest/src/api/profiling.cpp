#include "quest/include/profiling.h"

#include <algorithm>

#include "api/support/boundary.hpp"
#include "api/support/check_arguments.hpp"
#include "api/support/handles.hpp"
#include "core/runtime/events.hpp"
#include "core/state/environment.hpp"
#include "profiling/catalogue.hpp"
#include "profiling/observers.hpp"
#include "profiling/session.hpp"

using namespace quest;
using namespace quest::api;

namespace {

void reachRegionEdge() {
    environment::requireLive();
    if (observers::areRegionsWatched()) flushAll();
}

std::shared_ptr<const profile::Profile> lastProfile() {
    auto last = profile::last();
    checkAlways(last != nullptr, "No profile has been stopped. Call startQuESTProfile and stopQuESTProfile first.");
    return last;
}

std::optional<profile::Output> outputOf(const char* destination) {
    environment::requireLive();
    return profile::checkOutput(nonNull(destination, "destination"), "The profile's destination");
}

QuESTProfileEntry publicEntryOf(const profile::Entry& entry) {
    const Totals& totals = entry.totals;
    return {.name = entry.name.c_str(),
            .kind = entry.kindName(),
            .device = entry.deviceName(),
            .bound = entry.bound(),
            .numCalls = totals.calls,
            .numKernels = totals.kernels,
            .numGates = totals.gates,
            .seconds = totals.seconds,
            .minSeconds = entry.minSeconds,
            .maxSeconds = entry.maxSeconds,
            .bytesMoved = totals.bytesMoved(),
            .flops = totals.flops,
            .rooflineShare = entry.rooflineShare(),
            .reserved = {}};
}

template <typename List>
const auto& itemOf(const List& list, int index) {
    checkAlways(!list.empty(), "The index is {}, but there are no entries.", index);
    checkIndex(index, std::ssize(list), "index");
    return list[index];
}

const catalogue::Kernel& kernelNamed(const char* name) {
    const catalogue::Kernel* const kernel = catalogue::find(nonNull(name, "kernel"));
    if (kernel == nullptr) refuse("There is no kernel named '{}'. getQuESTKernelName gives the names.", name);
    return *kernel;
}

const catalogue::Attribute& attributeNamed(const char* name) {
    const auto all = catalogue::attributes();
    const auto found =
        std::ranges::find(all, std::string_view(nonNull(name, "attribute")), &catalogue::Attribute::name);
    checkAlways(found != all.end(), "There is no attribute named '{}'. getQuESTKernelAttributeName gives the names.",
                name);
    return *found;
}

Totals launchesOf(const catalogue::Kernel& kernel) {
    Totals launches;
    if (const auto last = profile::last())
        for (const profile::Entry& entry : last->entries)
            if (entry.kind == profile::Kind::kernel && entry.name == kernel.name) launches.add(entry.totals);
    return launches;
}

const char* valueOf(const catalogue::Kernel& kernel, const catalogue::Attribute& attribute) {
    if (attribute.text != nullptr) return kernel.*attribute.text;
    const Totals launches = launchesOf(kernel);
    if (attribute.number == nullptr && launches.calls == 0) return nullptr;
    thread_local std::string text;
    text = fmt::format("{}", attribute.number != nullptr ? kernel.*attribute.number : attribute.ofLaunches(launches));
    return text.c_str();
}

}  // namespace

void pushQuESTRegion(const char* name) {
    call(__func__, [&] {
        checkAlways(*nonNull(name, "name") != '\0', "The region's name is empty. Give it one.");
        reachRegionEdge();
        events::pushRegion(name);
    });
}

void popQuESTRegion() {
    call(__func__, [] {
        reachRegionEdge();
        events::popRegion();
    });
}

void startQuESTProfile() {
    call(__func__, [] {
        const bool usesGpu = environment::current().isGpuAccelerated;
        synchroniseAll();
        profile::start(usesGpu);
    });
}

void stopQuESTProfile() {
    call(__func__, [] {
        environment::requireLive();
        synchroniseAll();
        profile::stop();
    });
}

void saveQuESTProfile(const char* destination) {
    call(__func__, [&] {
        const auto output = outputOf(destination);
        if (!output)
            refuse("The profile's destination is '{}'. Make it 1, or a file such as profile.html.", destination);
        profile::write(*lastProfile(), *output);
    });
}

void setQuESTProfileOutput(const char* destination) {
    call(__func__, [&] {
        auto output = outputOf(destination);
        profile::recordUntilEnd(std::move(output), environment::current().isGpuAccelerated);
    });
}

int getQuESTNumProfileEntries() {
    return call(__func__, [] { return static_cast<int>(lastProfile()->entries.size()); });
}

QuESTProfileEntry getQuESTProfileEntry(int index) {
    return call(__func__, [&] { return publicEntryOf(itemOf(lastProfile()->entries, index)); });
}

QuESTProfileEntry getQuESTProfileTotal() {
    return call(__func__, [] { return publicEntryOf(lastProfile()->total); });
}

int getQuESTNumKernels() { return static_cast<int>(catalogue::kernels().size()); }

const char* getQuESTKernelName(int index) {
    return call(__func__, [&] { return itemOf(catalogue::kernels(), index).name; });
}

const char* getQuESTKernelHelp(const char* kernel) {
    return call(__func__, [&] { return kernelNamed(kernel).help; });
}

int getQuESTNumKernelAttributes() { return static_cast<int>(catalogue::attributes().size()); }

const char* getQuESTKernelAttributeName(int index) {
    return call(__func__, [&] { return itemOf(catalogue::attributes(), index).name; });
}

const char* getQuESTKernelAttribute(const char* kernel, const char* attribute) {
    return call(__func__, [&] {
        const catalogue::Kernel& named = kernelNamed(kernel);
        return valueOf(named, attributeNamed(attribute));
    });
}
