#include "tuning/in_force.hpp"

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "core/backend/backends.hpp"
#include "core/backend/ranks.hpp"
#include "core/base/checks.hpp"
#include "core/base/output.hpp"
#include "core/runtime/setting_values.hpp"
#include "io/input_file.hpp"

namespace quest::tuning {

namespace {

/// The bytes of the file that the CMake option names, then a null.
constexpr auto compiledText = std::to_array<char>({
#include "tuning/compiled_profile.inc"
    '\0'});

constexpr const char* noProfile = "none";

struct InForce {
    std::mutex mutex;
    GpuUse gpu = GpuUse::absent;
    std::string origin = noProfile;
    std::vector<Entry> entries;
};

/// Never destroyed, so that a program may use the library from its own static destructors.
InForce& inForce() {
    static InForce& instance = *new InForce;
    return instance;
}

std::vector<settings::Tuned> valuesOf(const std::vector<Entry>& entries) {
    std::vector<settings::Tuned> values(entries.size());
    std::ranges::transform(entries, values.begin(), &Entry::tuned);
    return values;
}

void install(std::vector<Entry> entries, std::string name) {
    const std::scoped_lock lock(inForce().mutex);
    settings::setTuned(valuesOf(entries));
    inForce().entries = std::move(entries);
    inForce().origin = std::move(name);
}

void warnOfSkipping(const std::string& name, const Entry& example, const std::string& ownModel) {
    warn(fmt::format("The tuning profile '{}' is skipped: it is for '{}', but {}. Run 'quest tune' here, or set {}={}.",
                     name, example.model,
                     ownModel.empty() ? "this job has no such device" : fmt::format("this is '{}'", ownModel),
                     profileVariable, noProfile));
}

std::string readOnRoot(const std::string& path) {
    std::string text;
    ranks::agree([&] {
        if (ranks::isRoot()) text = files::readAll(path, maxProfileBytes);
    });
    return ranks::fromRoot(std::move(text));
}

/// Returns false, and changes nothing, if no entry is for this machine.
bool tryToInstall(std::string_view text, const std::string& name, bool mayWarn = true) {
    const std::vector<Entry> all = parseProfile(text, name);
    const std::array models{commonModel(Device::cpu), commonModel(Device::gpu)};
    const auto ownModel = [&](const Entry& entry) { return models[static_cast<int>(entry.tuned.device)]; };
    std::vector<Entry> own = all;
    std::erase_if(own, [&](const Entry& entry) { return entry.model != ownModel(entry); });
    if (!own.empty() || all.empty()) {
        ranks::agree([&] { install(std::move(own), name); });
        return true;
    }
    // Which GPU a machine has is unknown unless its driver is started.
    const bool mayBeOwn = inForce().gpu == GpuUse::declined && std::ranges::any_of(all, [](const Entry& entry) {
                              return entry.tuned.device == Device::gpu;
                          });
    if (mayWarn && !mayBeOwn) warnOfSkipping(name, all.front(), ownModel(all.front()));
    return false;
}

}  // namespace

void start(GpuUse gpu) {
    inForce().gpu = gpu;
    const char* const variable = std::getenv(profileVariable);
    try {
        load(variable != nullptr ? settings::trim(variable) : "");
    } catch (const InputError& error) {
        refuse("{}: {}", profileVariable, error.what());
    }
}

void load(std::string_view request) {
    const std::string path = ranks::fromRoot(std::string(request));
    if (!settings::equalIgnoringCase(path, noProfile)) {
        if (!path.empty() && tryToInstall(readOnRoot(path), path)) return;
        const std::string_view compiled = compiledText.data();
        if (!compiled.empty() && tryToInstall(compiled, "compiled", path.empty())) return;
    }
    install({}, noProfile);
}

std::string commonModel(Device device) {
    if (device == Device::gpu && inForce().gpu != GpuUse::used) return "";
    const std::string own = device == Device::gpu ? gpu::device().name : cpu::name();
    return ranks::any(own != ranks::fromRoot(own)) ? "" : own;
}

const char* origin() {
    const std::scoped_lock lock(inForce().mutex);
    return inForce().origin.c_str();
}

std::vector<Entry> entriesInForce() {
    const std::scoped_lock lock(inForce().mutex);
    return inForce().entries;
}

void adopt(std::span<const Entry> found) {
    std::vector<Entry> entries = entriesInForce();
    merge(entries, found);
    install(std::move(entries), "tuneQuEST");
}

Experiment::Experiment(const settings::Tuned& tuned) {
    std::vector<settings::Tuned> values = valuesOf(entriesInForce());
    values.push_back(tuned);
    settings::setTuned(std::move(values));
}

Experiment::~Experiment() { settings::setTuned(valuesOf(entriesInForce())); }

}  // namespace quest::tuning
