/** @file
 * Marks the threads that do part of another thread's call. The user's handlers run only on the thread that made it.
 */
#pragma once

#include <utility>

namespace quest {

class HelperThread {
public:
    explicit HelperThread(bool isHelper) : wasHelper_(std::exchange(flag(), flag() || isHelper)) {}
    HelperThread(const HelperThread&) = delete;
    HelperThread& operator=(const HelperThread&) = delete;
    ~HelperThread() { flag() = wasHelper_; }

    static bool isCurrent() { return flag(); }

private:
    static bool& flag() {
        thread_local bool value = false;
        return value;
    }

    bool wasHelper_;
};

}  // namespace quest
