/** @file
 * The exceptions that users are told about, and interruption. The API adds the name of the user's call to a message.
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

/// A failure of a device, its driver or the network. It leaves the register in use in an undefined state.
class DeviceError : public Error {
public:
    using Error::Error;
};

/// Returns true when the user's program wants a long call to stop between two kernels. Work on a distributed register
/// must never poll it, since one rank could stop while the others went on.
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
