#include "calls.hpp"

#include <atomic>
#include <chrono>
#include <cstring>
#include <thread>
#include <utility>

#include "quest/include/bindings.h"
#include "quest/include/builder.h"
#include "quest/include/quest.h"

namespace quest::python {

namespace {

using Clock = std::chrono::steady_clock;

std::atomic<unsigned long> mainThread = 0;

/// The thread that runs the exit handlers, or 0 before then.
std::atomic<unsigned long> exitingThread = 0;

/// The threads that have released the GIL for a call, and have not got it back. Python ends a thread that asks for the
/// GIL late in the exit by unwinding its stack, which would abort the process here.
std::atomic<int> numThreadsInCalls = 0;

/// The exit has stopped waiting for those threads, so they must never return.
std::atomic<bool> areCallsAbandoned = false;

thread_local bool wasInterrupted = false;
thread_local bool isInHandler = false;
thread_local bool isFinalizing = false;
thread_local int numUninterrupted = 0;
thread_local BriefCall* briefCall = nullptr;

bool isOutlivingInterpreter() { return exitingThread != 0 && exitingThread != PyThread_get_thread_ident(); }

/// Only the main thread runs signal handlers. It checks for signals seldom, as it may have to wait for the GIL.
bool shouldStop() {
    constexpr std::chrono::milliseconds interval(100);
    static Clock::time_point lastCheck;
    if (isFinalizing || isOutlivingInterpreter()) return true;
    BriefCall::lengthen();
    if (PyThread_get_thread_ident() != mainThread || numUninterrupted > 0 || isInHandler ||
        Clock::now() - lastCheck < interval)
        return false;
    const nb::gil_scoped_acquire gil;
    if (!gil) return false;
    isInHandler = true;
    wasInterrupted = PyErr_CheckSignals() != 0;
    isInHandler = false;
    lastCheck = Clock::now();
    return wasInterrupted;
}

void throwFailure(const char* /*function*/, const char* message) {
    if (std::exchange(wasInterrupted, false) || isOutlivingInterpreter()) throw Interrupted();
    const CircuitFault fault = getCircuitFault();
    Refusal refusal(message);
    refusal.code = fault.code;
    refusal.instruction = fault.instruction;
    if (fault.cause != nullptr) refusal.cause = std::runtime_error(fault.cause);
    throw Refusal(refusal);
}

/// A message may quote a line of a file that is not UTF-8.
nb::object decoded(const char* text) {
    PyObject* const result = PyUnicode_DecodeUTF8(text, static_cast<Py_ssize_t>(std::strlen(text)), "backslashreplace");
    if (result == nullptr) throw nb::python_error();
    return nb::steal(result);
}

void translate(const std::exception_ptr& failure, void* errorType) {
    try {
        std::rethrow_exception(failure);
    } catch (const Interrupted&) {
        // A signal's handler has already set its exception. Otherwise SystemExit ends a daemon thread silently.
        if (PyErr_Occurred() == nullptr) PyErr_SetNone(PyExc_SystemExit);
    } catch (const Refusal& refusal) {
        const nb::handle type(static_cast<PyObject*>(errorType));
        const nb::object error = type(decoded(refusal.what()));
        error.attr("code") = refusal.code;
        error.attr("instruction") = refusal.instruction;
        error.attr("cause") = decoded(refusal.cause.what());
        PyErr_SetObject(type.ptr(), error.ptr());
    }
}

/// Returns whether the other threads have left their calls. One that waits for a pipe, say, may never do so.
bool awaitOtherThreads() {
    constexpr std::chrono::seconds patience(10);
    // A rank that exits without finalising MPI fails the job, so it waits as long as it must.
    const bool isRank = isQuESTEnvInit() != 0 && getQuESTEnv().numNodes > 1;
    const Clock::time_point deadline = isRank ? Clock::time_point::max() : Clock::now() + patience;
    const nb::gil_scoped_release unlocked;
    while (numThreadsInCalls > 0 && Clock::now() < deadline) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    areCallsAbandoned = numThreadsInCalls > 0;
    return !areCallsAbandoned;
}

/// Interrupts the calls of daemon threads, and refuses them any more.
void stop() {
    exitingThread = PyThread_get_thread_ident();
    if (!awaitOtherThreads() || isQuESTEnvInit() == 0) return;
    // Gates that are still queued have no reader, so their flush is interrupted.
    isFinalizing = true;
    try {
        finalizeQuESTEnv();
    } catch (...) {
        isFinalizing = false;
        throw;
    }
    isFinalizing = false;
}

PyThreadState* enter() {
    numThreadsInCalls++;
    return PyEval_SaveThread();
}

}  // namespace

void LibraryCall::checkAllowed() {
    if (isOutlivingInterpreter()) throw Interrupted();
    if (isInHandler)
        throw Refusal(
            "A progress function or a signal's handler cannot use the simulator while the call that it interrupted is "
            "part way. Have the "
            "handler raise an exception or set a flag, and do the work afterwards.");
}

LibraryCall::LibraryCall() {
    checkAllowed();
    thread_ = enter();
}

LibraryCall::LibraryCall(Unchecked /*tag*/) : thread_(enter()) {}

LibraryCall::~LibraryCall() {
    while (areCallsAbandoned && isOutlivingInterpreter()) std::this_thread::sleep_for(std::chrono::hours(1));
    PyEval_RestoreThread(thread_);
    numThreadsInCalls--;
}

BriefCall::BriefCall(bool isLong) {
    LibraryCall::checkAllowed();
    // Only a thread in a call can hold a register's lock, and none can enter one while this thread has the GIL.
    if (isLong || numThreadsInCalls > 0)
        call_.emplace();
    else
        briefCall = this;
}

BriefCall::~BriefCall() { briefCall = nullptr; }

void BriefCall::lengthen() {
    if (briefCall != nullptr) std::exchange(briefCall, nullptr)->call_.emplace();
}

void cleanUp(const std::function<void()>& body) noexcept {
    if (exitingThread != 0) return;
    const LibraryCall call(LibraryCall::Unchecked{});
    const Uninterrupted toTheEnd;
    try {
        body();
    } catch (const std::exception&) {
        // A forked worker is refused its parent's registers on a GPU, and a destructor has no caller to tell.
        return;
    }
}

void callBack(const std::function<void()>& body) {
    if (isOutlivingInterpreter()) throw Interrupted();
    const nb::gil_scoped_acquire gil;
    isInHandler = true;
    try {
        body();
    } catch (...) {
        isInHandler = false;
        throw;
    }
    isInHandler = false;
}

Uninterrupted::Uninterrupted() { numUninterrupted++; }

Uninterrupted::~Uninterrupted() { numUninterrupted--; }

void bindCalls(nb::module_& module) {
    PyObject* const errorType = PyErr_NewExceptionWithDoc(
        "warpquest.Error", "A request that the simulator refused or could not carry out.", PyExc_ValueError, nullptr);
    if (errorType == nullptr) throw nb::python_error();
    module.attr("Error") = nb::handle(errorType);
    nb::setattr(errorType, "code", nb::int_(0));
    nb::setattr(errorType, "instruction", nb::int_(-1));
    nb::setattr(errorType, "cause", nb::str(""));
    nb::register_exception_translator(translate, errorType);
    setQuESTEarlyErrorHandler(throwFailure);
    setQuESTInterruptHandler(shouldStop);
    module.def("set_main_thread", [](unsigned long thread) { mainThread = thread; });
    module.def("forget_other_threads", [] {
        mainThread = PyThread_get_thread_ident();
        numThreadsInCalls = isInHandler ? 1 : 0;
    });
    module.def("stop", stop);
}

}  // namespace quest::python
