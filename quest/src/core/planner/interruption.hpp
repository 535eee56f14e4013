/** @file
 * Lets the program stop a long flush between two passes.
 */
#pragma once

#include <atomic>

namespace quest {

inline std::atomic<bool (*)()> interruptHandler{nullptr};

inline bool isInterrupted() {
    const auto handler = interruptHandler.load();
    return handler != nullptr && handler();
}

}  // namespace quest
