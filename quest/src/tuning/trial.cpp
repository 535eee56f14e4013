#include "tuning/trial.hpp"

#include <chrono>
#include <cmath>

#include "core/backend/ranks.hpp"
#include "core/base/checks.hpp"
#include "core/base/generator.hpp"
#include "core/runtime/settings.hpp"
#include "core/state/amplitudes.hpp"
#include "core/state/expectations.hpp"
#include "core/state/initialisations.hpp"
#include "tuning/in_force.hpp"

namespace quest::tuning {

namespace {

Index nanosecondsNow() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

/// Returns the size of a typical amplitude, and then some scattered amplitudes. A whole copy might not fit in memory.
std::vector<Complex> fingerprintOf(Register& target) {
    constexpr Mask numProbes = 32;
    constexpr Mask stride = 0x9E3779B97F4A7C15;
    std::vector<Complex> values{std::sqrt(state::innerProduct(target, target) / static_cast<Real>(target.numAmps()))};
    for (Mask k = 1; k <= numProbes; k++)
        values.push_back(
            state::amplitudeAt(target, static_cast<Index>(k * stride >> (64 - target.spec().numVectorQubits()))));
    return values;
}

bool agree(const std::vector<Complex>& expected, const std::vector<Complex>& found, Precision precision) {
    const Real tolerance = precision == Precision::fp32 ? 1e-2 : 1e-8;
    for (std::size_t k = 0; k < expected.size(); k++) {
        // The comparison is written so that NaN fails it.
        const bool isClose =
            std::abs(found[k] - expected[k]) <= tolerance * (std::abs(expected[0]) + std::abs(expected[k]));
        if (!isClose) return false;
    }
    return true;
}

/// The block-size settings of the kernels that any rank has launched since the last call.
std::vector<Setting> takeLaunchedKernels() {
    std::array<bool, settings::table.size()> wasLaunched{};
    for (const settings::Row& row : settings::table) {
        wasLaunched[settings::indexOf(row.setting)] = row.isOfKernel() && settings::lastBlockSize(row.setting) != 0;
        settings::noteBlockSize(row.setting, 0);
    }
    ranks::merge(wasLaunched.data(), sizeof wasLaunched);
    std::vector<Setting> kernels;
    for (const settings::Row& row : settings::table)
        if (wasLaunched[settings::indexOf(row.setting)]) kernels.push_back(row.setting);
    return kernels;
}

}  // namespace

Stopwatch::Stopwatch() : start_(nanosecondsNow()) {}

double Stopwatch::seconds() const {
    return 1e-9 * static_cast<double>(std::max<Index>(1, -ranks::minimum(start_ - nanosecondsNow())));
}

Trial::Trial(Workload& workload, const RegisterSpec& spec)
    : workload_(workload), spec_(spec), rewindGenerator_(generator::bookmark()) {
    workload.create(spec);
}

settings::Tuned Trial::keyed(const settings::Layer& values) const {
    return {spec_.device, settings::TunedSize{spec_.precision, spec_.numLocalBits()}, values};
}

double Trial::time(const settings::Layer& values) {
    const Experiment experiment(keyed(values));
    rewindGenerator_();
    state::setRandomPure(workload_.target(), 1);
    workload_.target().synchronise();
    takeLaunchedKernels();

    const Stopwatch stopwatch;
    workload_.run();
    workload_.target().synchronise();
    const double seconds = stopwatch.seconds();

    if (expected_.empty()) kernels_ = takeLaunchedKernels();
    check(values);
    return seconds;
}

void Trial::check(const settings::Layer& values) {
    const std::vector<Complex> found = fingerprintOf(workload_.target());
    if (expected_.empty()) expected_ = found;
    ranks::agree([&] {
        checkAlways(std::isfinite(std::abs(expected_[0])),
                    "The workload leaves a state that is not finite, so no run can be checked.");
        checkAlways(
            agree(expected_, found, spec_.precision),
            "The workload gave another state than on its first run, under '{}'. Nothing was tuned. Make it do the same "
            "each time; if it does, please report this as a fault in the library.",
            describeValues(values));
    });
}

}  // namespace quest::tuning
