/** @file
 * A Qureg that refuses to be read once a change was left part way.
 *
 * That is noted here, and not in Python, where a KeyboardInterrupt could come between the change and the note. All but
 * `description`, `applyGate` and the destructor need a LibraryCall.
 */
#pragma once

#include <atomic>
#include <optional>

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

    /// Throws if a change was left part way.
    [[nodiscard]] const Qureg& get() const;

    template <typename Body>
    auto change(const Body& body) {
        const Qureg& qureg = get();
        try {
            return body(qureg);
        } catch (const Interrupted&) {
            isPartWay_ = true;
            throw;
        }
    }

    template <typename Body>
    void overwrite(const Body& body) {
        try {
            body(qureg_);
        } catch (const Interrupted&) {
            isPartWay_ = true;
            throw;
        }
        isPartWay_ = false;
    }

    void apply(const OwnedCircuit& circuit, const OwnedOptions& options);

    /// Applies a circuit that stands for one gate call.
    void applyGates(const OwnedCircuit& circuit);

    template <typename Body>
    void applyGate(const Body& body) {
        const BriefCall call(numPins_ > 0 || qureg_.isDistributed != 0);
        changeByGates(body);
    }

    /// Finishes the register's work.
    void synchronize();

    [[nodiscard]] bool isSinglePrecision() const;

    /// From `pin` until as many calls of `unpin`, the memory shows the state after every call.
    QuregStorage pin();
    void unpin();

private:
    /// A view cannot refuse to be read, so the gates of one call are finished before a signal is handled.
    template <typename Body>
    void changeByGates(const Body& body) {
        std::optional<Uninterrupted> toTheEnd;
        if (numPins_ > 0) toTheEnd.emplace();
        change(body);
    }

    Qureg qureg_;
    std::atomic<bool> isPartWay_ = false;
    std::atomic<int> numPins_ = 0;
};

}  // namespace quest::python
