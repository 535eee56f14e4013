/** @file
 * Turns a user's Qureg into its Register.
 *
 * Each register has its own lock, so that syncQuESTEnv can reach it while other threads use theirs.
 */
#pragma once

#include <span>
#include <vector>

#include "api/support/handle_table.hpp"
#include "core/state/register.hpp"
#include "quest/include/qureg.h"

namespace quest::api {

/// Gives the register a handle, which owns it until `destroy`.
/// This locks the new register, so the caller must hold no other.
Qureg publish(std::unique_ptr<Register> owned);

void destroy(const Qureg& qureg);

/// Visits every live register, holding its lock.
void forEachRegister(const std::function<void(Register&)>& visit);

/// Synchronises every live register.
void synchroniseAll();

/// Submits every live register's queued gates, without waiting.
void flushAll();

/// A register, held for one call. Throws InputError if the Qureg was altered, destroyed or never created.
class Locked {
public:
    explicit Locked(const Qureg& qureg);

    Register& operator*() const { return *register_; }
    Register* operator->() const { return register_.get(); }

private:
    struct EndCall {
        void operator()(Register* target) const noexcept {
            if (target->isViewedOnGpu()) waitQuietly();
        }
    };

    static void waitQuietly() noexcept;

    SlotLock lock_;
    std::unique_ptr<Register, EndCall> register_;  ///< The table owns it.
};

/// Several registers, which may repeat, locked so that two threads cannot wait on each other.
class LockedTogether {
public:
    explicit LockedTogether(std::span<const Qureg> quregs);
    LockedTogether(const Qureg& first, const Qureg& second) : LockedTogether(std::array{first, second}) {}

    Register& operator[](std::size_t k) const { return *held_[k]; }

private:
    std::vector<Locked> held_;
};

}  // namespace quest::api
