/** @file
 * Lets the program stop a long call between two kernels. Work on a distributed register must never ask, since one rank
 * could stop while the others went on.
 */
#pragma once

#include <atomic>

#include "core/base/errors.hpp"

namespace quest {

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
