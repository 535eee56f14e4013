/** @file
 * A Qureg and its pending gate calls, which go to the library in batches so that many calls share one parse.
 *
 * The batch is kept here, and not in Python, where a KeyboardInterrupt could come between a change to the state and
 * the matching change to the batch. All but `description`, `addGates` and the destructor need a LibraryCall.
 */
#pragma once

#include <atomic>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "core.hpp"
#include "quest/include/bindings.h"

namespace quest::python {

class Register {
public:
    explicit Register(Qureg qureg) : qureg_(qureg) {}
    Register(const Register&) = delete;
    Register& operator=(const Register&) = delete;
    ~Register();

    [[nodiscard]] const Qureg& description() const { return qureg_; }

    /// Takes OpenQASM on the register `qr`, and the definition of a gate in it, if any. Returns whether to submit now.
    [[nodiscard]] bool addGates(const std::vector<std::string>& statements, const std::string& definition);

    /// Hands the library the batch.
    void submit();

    /// The Qureg with every gate submitted. Throws if a change was left part way.
    [[nodiscard]] Qureg get();

    template <typename Body>
    auto change(const Body& body) {
        const Qureg qureg = get();
        try {
            return body(qureg);
        } catch (const Interrupted&) {
            isPartWay_ = true;
            throw;
        }
    }

    template <typename Body>
    void overwrite(const Body& body) {
        const std::scoped_lock lock(submitting_);
        try {
            body(qureg_);
        } catch (const Interrupted&) {
            isPartWay_ = true;
            throw;
        }
        takeBatch();
        isPartWay_ = false;
    }

    void apply(const OwnedCircuit& circuit);

    /// Finishes the register's work.
    void synchronize();

    [[nodiscard]] bool isSinglePrecision() const;

    /// From `pin` until as many calls of `unpin`, the memory shows the state after every call.
    QuregStorage pin();
    void unpin();

private:
    struct Batch {
        std::set<std::string> definitions;
        std::string statements;
        std::size_t numStatements = 0;
    };

    Batch takeBatch();
    void checkWhole() const;

    Qureg qureg_;
    std::atomic<bool> isPartWay_ = false;
    std::atomic<int> numPins_ = 0;

    /// A profile or a region may submit the batch from another thread. `submitting_` keeps batches in order, and no
    /// thread waits for it while holding the GIL. `editing_` guards the batch, and is never held for long.
    std::mutex submitting_;
    std::mutex editing_;
    Batch batch_;
};

}  // namespace quest::python
