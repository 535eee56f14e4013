// The module itself: the environment, settings and the profile.
#include "core.hpp"
#include "quest/include/checkpoints.h"
#include "quest/include/distribution.h"

namespace quest::python {

namespace {

void bindEnvironment(nb::module_& module) {
    module.attr("version") = WARPQUEST_VERSION_STRING;
    module.def("is_under_launcher", isQuESTUnderLauncher);
    module.def("is_started", [] { return isQuESTEnvInit() != 0; });
    module.def("start", initCustomMpiQuESTEnv, Unlocked());
    module.def(
        "seed",
        [](const std::vector<unsigned>& seeds) { setQuESTSeedsOfRank(seeds.data(), static_cast<int>(seeds.size())); },
        Unlocked());
    module.def("seed_from_entropy", setQuESTSeedsToDefault, Unlocked());
    module.def("random_state", getQuESTRandomState);
    module.def("set_random_state", setQuESTRandomState, Unlocked());
    module.def("environment", [] {
        const QuESTEnv env = getQuESTEnv();
        return nb::make_tuple(env.isGpuAccelerated, env.isMultithreaded, env.rank, env.numNodes);
    });
}

void bindSettings(nb::module_& module) {
    module.def("num_settings", getQuESTNumSettings);
    module.def("setting_name", getQuESTSettingName);
    module.def("setting_help", getQuESTSettingHelp);
    module.def("setting_source", getQuESTSettingSource);
    module.def("get_setting", getQuESTSetting);
    module.def("set_setting", setQuESTSetting);
    module.def("reset_setting", resetQuESTSetting);
}

nb::tuple fieldsOf(const QuESTProfileEntry& entry) {
    return nb::make_tuple(entry.name, entry.kind, entry.device, entry.bound, entry.numCalls, entry.numKernels,
                          entry.numGates, entry.seconds, entry.bytesMoved, entry.flops, entry.rooflineShare);
}

void bindProfile(nb::module_& module) {
    module.def("start_profile", startQuESTProfile, Unlocked());
    module.def("stop_profile", stopQuESTProfile, Unlocked());
    module.def("push_region", pushQuESTRegion, Unlocked());
    module.def("pop_region", popQuESTRegion, Unlocked());
    module.def("save_profile", [](const nb::bytes& path) { saveQuESTProfile(path.c_str()); });
    module.def("num_profile_entries", getQuESTNumProfileEntries);
    module.def("profile_entry", [](int index) { return fieldsOf(getQuESTProfileEntry(index)); });
    module.def("profile_total", [] { return fieldsOf(getQuESTProfileTotal()); });
}

}  // namespace

}  // namespace quest::python

NB_MODULE(_core, module) {
    using namespace quest::python;
    // Notebooks and daemon threads keep objects alive at exit, which is no fault.
    nb::set_leak_warnings(false);
    bindCalls(module);
    bindEnvironment(module);
    bindSettings(module);
    bindProfile(module);
    bindSums(module);
    bindBuilders(module);
    bindCircuits(module);
    bindBatches(module);
    bindRegisters(module);
}
