/** @file
 * Registers on every device and precision, and their translation to and from the oracle.
 */
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/backend/state_kernels.hpp"
#include "core/state/register.hpp"
#include "support/matchers.hpp"
#include "support/random.hpp"
#include "support/scoped_setting.hpp"

namespace quest::test::state {

struct Place {
    Device device = Device::cpu;
    Precision precision = nativePrecision;
    bool isMultithreaded = false;

    [[nodiscard]] oracle::Real tolerance() const {
        return precision == Precision::fp32 ? singleTolerance : nativeTolerance;
    }
    [[nodiscard]] std::unique_ptr<Register> make(int numQubits, bool isDensityMatrix = false) const;

    /// A register that holds `state`, with its qubits on shuffled index bits if operations are deferred.
    [[nodiscard]] std::unique_ptr<Register> holding(const oracle::State& state) const;
};

/// Runs `check` on each device and precision, with operations deferred.
void forEachPlace(const std::function<void(const Place&)>& check);

/// Runs `check` under thread counts, or block sizes and grid caps, that divide work in different ways.
void forEachDivisionOfWork(const Place& place, const std::function<void()>& check);

oracle::Vector amplitudesOf(Register& state);

PauliTerm toTerm(const oracle::PauliTerm& term);
std::vector<PauliTerm> toTerms(const oracle::PauliSum& sum);

/// An array as a user's matrix has it: on the host, and perhaps on the GPU too.
class UserArray {
public:
    UserArray(const oracle::Vector& values, Device device);
    [[nodiscard]] Elements elements() const { return {host_.data(), static_cast<NativeComplex*>(device_.get())}; }

private:
    std::vector<NativeComplex> host_;
    std::unique_ptr<void, void (*)(void*) noexcept> device_;
};

}  // namespace quest::test::state
