/** @file
 * Every kind of CPU store that this machine can run, and their comparison with the oracle.
 */
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "core/backend/store.hpp"
#include "support/scoped_setting.hpp"
#include "support/stores.hpp"

namespace quest::test {

struct StoreVariant {
    std::string name;
    Precision precision;
    std::function<std::unique_ptr<Store>(const StoreSpec&)> make;

    [[nodiscard]] std::unique_ptr<Store> holding(const oracle::Vector& amps, bool isMultithreaded = false) const;
};

/// Each instruction set that the machine has, and emulated vectors of 128 and 512 bits, in each precision.
const std::vector<StoreVariant>& storeVariants();

/// Requires that `change` takes every variant from `before` to `after`, both on one thread and on three.
void requireOnEveryVariant(const oracle::Vector& before, const std::function<void(Store&)>& change,
                           const oracle::Vector& after);

}  // namespace quest::test
