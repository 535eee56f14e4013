/** @file
 * The failures that users are told about. A front end adds the name of the user's call.
 */
#pragma once

#include <atomic>
#include <stdexcept>

namespace quest {

class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A refused request, thrown before anything has changed. The message gives the value and the remedy.
class InputError : public Error {
public:
    using Error::Error;
};

/// A failure of a device, its driver or the network. The register that met it has no defined state.
class DeviceError : public Error {
public:
    using Error::Error;
};

// Lets the program stop a long call between two kernels. Work on a distributed register must never ask, since one rank
// could stop while the others went on.

inline std::atomic<bool (*)()> interruptHandler{nullptr};

inline bool isInterrupted() {
    const auto handler = interruptHandler.load();
    return handler != nullptr && handler();
}

class Interruption : public Error {
public:
    Interruption() : Error("The call was interrupted.") {}
};

inline void throwIfInterrupted() {
    if (isInterrupted()) throw Interruption();
}

}  // namespace quest
