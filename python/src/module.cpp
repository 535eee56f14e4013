// The module itself: errors, signals, the environment, settings and the profile.
#include <atomic>
#include <chrono>
#include <cstring>
#include <utility>

#include "core.hpp"
#include "quest/include/bindings.h"
#include "quest/include/distribution.h"

namespace quest::python {

namespace {

std::atomic<unsigned long> mainThread = 0;
thread_local bool wasInterrupted = false;

/// Only the main thread runs signal handlers. It asks seldom, as a busy thread may keep it waiting for the GIL.
bool checkSignals() {
    using Clock = std::chrono::steady_clock;
    constexpr std::chrono::milliseconds interval(100);
    static Clock::time_point lastCheck;
    if (PyThread_get_thread_ident() != mainThread || Clock::now() - lastCheck < interval) return false;
    const nb::gil_scoped_acquire gil;
    wasInterrupted = PyErr_CheckSignals() != 0;
    lastCheck = Clock::now();
    return wasInterrupted;
}

void throwFailure(const char* /*function*/, const char* message) {
    if (std::exchange(wasInterrupted, false)) throw Interrupted();
    throw Refusal(message);
}

void translate(const std::exception_ptr& failure, void* errorType) {
    try {
        std::rethrow_exception(failure);
    } catch (const Interrupted&) {
        return;
    } catch (const Refusal& refusal) {
        // A message may quote a line of a file that is not UTF-8.
        const auto size = static_cast<Py_ssize_t>(std::strlen(refusal.what()));
        const nb::object message = nb::steal(PyUnicode_DecodeUTF8(refusal.what(), size, "backslashreplace"));
        if (message) PyErr_SetObject(static_cast<PyObject*>(errorType), message.ptr());
    }
}

void bindFailures(nb::module_& module) {
    PyObject* const errorType = PyErr_NewExceptionWithDoc(
        "warpquest.Error", "A request that the simulator refused or could not carry out.", PyExc_ValueError, nullptr);
    if (errorType == nullptr) throw nb::python_error();
    module.attr("Error") = nb::handle(errorType);
    nb::register_exception_translator(translate, errorType);
    setQuESTEarlyErrorHandler(throwFailure);
    setQuESTInterruptHandler(checkSignals);
    module.def("set_main_thread", [](unsigned long thread) { mainThread = thread; });
}

void bindEnvironment(nb::module_& module) {
    module.attr("version") = WARPQUEST_VERSION_STRING;
    module.def("is_under_launcher", isQuESTUnderLauncher);
    module.def("is_started", [] { return isQuESTEnvInit() != 0; });
    module.def("start", initCustomMpiQuESTEnv, Unlocked());
    module.def("stop", finalizeQuESTEnv, Unlocked());
    module.def("synchronize", syncQuESTEnv, Unlocked());
    module.def("seed", [](std::vector<unsigned> seeds) { setQuESTSeeds(std::move(seeds)); }, Unlocked());
    module.def("seed_from_entropy", setQuESTSeedsToDefault, Unlocked());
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
    bindFailures(module);
    bindEnvironment(module);
    bindSettings(module);
    bindProfile(module);
    bindCircuits(module);
    bindRegisters(module);
}
