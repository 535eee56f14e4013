/** @file
 * The failures that users are told about. A front end adds the name of the user's call.
 */
#pragma once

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

}  // namespace quest
