/** @file
 * Lets processes, on any nodes, take turns to read a file and replace it.
 *
 * The system's locks are not enough: some cluster file systems have none, and others have locks that hold only within
 * a node. So the writer also creates PATH.writer, which only one can do at a time. The lock on PATH.lock still serves
 * where it works, since the system frees it when a job is killed, which shows that this node's PATH.writer is stale.
 */
#pragma once

#include <chrono>
#include <string>

namespace quest::files {

class WritersLock {
public:
    /// Waits for its turn. Throws InputError if a writer that may be alive keeps the turn for longer than `patience`.
    explicit WritersLock(const std::string& path, std::chrono::milliseconds patience = std::chrono::seconds(30));

    WritersLock(const WritersLock&) = delete;
    WritersLock& operator=(const WritersLock&) = delete;
    ~WritersLock();

private:
    /// The system's lock, on a file of its own, since each writer replaces the main one.
    class SystemLock {
    public:
        explicit SystemLock(std::string path);
        SystemLock(const SystemLock&) = delete;
        SystemLock& operator=(const SystemLock&) = delete;
        ~SystemLock();

        [[nodiscard]] bool isHeld() const { return isHeld_; }

    private:
        bool tryToTake();

        std::string path_;
        int descriptor_ = -1;
        bool isHeld_ = false;
    };

    SystemLock lock_;
    std::string markerPath_;
};

}  // namespace quest::files
