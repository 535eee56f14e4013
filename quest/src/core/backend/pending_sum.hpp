/** @file
 * The result of a reduction that a device may still be working on. It does not depend on the store that started it.
 */
#pragma once

#include "core/base/types.hpp"

namespace quest {

class PendingSum {
public:
    virtual ~PendingSum() = default;

    [[nodiscard]] virtual bool isReady() const = 0;

    /// Waits for this sum, but not for later work.
    virtual Complex collect() = 0;
};

class ReadySum final : public PendingSum {
public:
    explicit ReadySum(Complex value) : value_(value) {}

    [[nodiscard]] bool isReady() const override { return true; }
    Complex collect() override { return value_; }

private:
    Complex value_;
};

}  // namespace quest
