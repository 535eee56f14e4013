/** @file
 * How a Python thread enters the library: the GIL, errors, signals, and the interpreter's exit.
 */
#pragma once

#include <nanobind/nanobind.h>

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>

namespace quest::python {

namespace nb = nanobind;

/// The call was stopped by a signal whose handler raised, or by the interpreter's exit.
struct Interrupted : std::exception {};

/// Reaches Python as warpquest.Error.
struct Refusal : std::runtime_error {
    explicit Refusal(const std::string& message) : std::runtime_error(message), cause(message) {}

    /// These are as in CircuitFault.
    int code = 0;
    long long instruction = -1;
    std::runtime_error cause;  ///< Unlike a string, it can be copied without throwing.
};

/// Releases the GIL, and makes the interpreter's exit wait. Every call that locks a register needs one, since a call
/// that holds that lock may want the GIL for signals.
class LibraryCall {
public:
    LibraryCall();
    LibraryCall(const LibraryCall&) = delete;
    LibraryCall& operator=(const LibraryCall&) = delete;
    ~LibraryCall();

    /// Throws if the interpreter is exiting on another thread, or if this is a signal's handler within another call.
    static void checkAllowed();

private:
    friend void cleanUp(const std::function<void()>& body) noexcept;
    struct Unchecked {};
    explicit LibraryCall(Unchecked tag);

    PyThreadState* thread_;
};

using Unlocked = nb::call_guard<LibraryCall>;

/// For a call that usually only queues a gate. It keeps the GIL, since to win that back from a busy thread takes far
/// longer, and becomes a LibraryCall as soon as it proves long or might have to wait for a lock.
class BriefCall {
public:
    explicit BriefCall(bool isLong);
    BriefCall(const BriefCall&) = delete;
    BriefCall& operator=(const BriefCall&) = delete;
    ~BriefCall();

    /// Releases the GIL if this thread's call still holds it.
    static void lengthen();

private:
    std::optional<LibraryCall> call_;
};

/// Calls the library for a destructor. Once the interpreter is exiting, the work is left to the operating system.
void cleanUp(const std::function<void()>& body) noexcept;

/// Runs the user's Python code from within this thread's LibraryCall. That code cannot use the library in its turn.
void callBack(const std::function<void()>& body);

/// While one lives, this thread's calls run to their end.
class Uninterrupted {
public:
    Uninterrupted();
    Uninterrupted(const Uninterrupted&) = delete;
    Uninterrupted& operator=(const Uninterrupted&) = delete;
    ~Uninterrupted();
};

void bindCalls(nb::module_& module);

}  // namespace quest::python
