#include <algorithm>
#include <cmath>

#include "api/support/boundary.hpp"
#include "api/support/circuit_objects.hpp"
#include "api/support/pauli_sums.hpp"
#include "io/input_file.hpp"
#include "io/pauli_text.hpp"
#include "io/shared_file.hpp"

namespace {

using namespace quest;
using namespace quest::circuit;

template <typename Change>
void change(const char* function, CircuitOptions options, const Change& body) {
    api::call(function, [&] { body(*liveOptions().find(options.handle)); });
}

std::shared_ptr<const NoiseModel> noiseOf(std::string name, std::string text) {
    return std::make_shared<const NoiseModel>(parseNoiseModel(std::move(name), std::move(text)));
}

std::vector<PauliTerm> checkedObservable(std::vector<PauliTerm> terms) {
    constexpr Real tolerance = 1e-9;
    for (std::size_t k = 0; k < terms.size(); k++) {
        const std::complex<double> weight(terms[k].weight);
        checkAlways(std::isfinite(weight.real()) &&
                        std::abs(weight.imag()) <= tolerance * std::max(1.0, std::abs(weight.real())),
                    "An observable's coefficients must be real and finite, but term {} has {}{:+}i.", k + 1,
                    weight.real(), weight.imag());
    }
    return terms;
}

}  // namespace

CircuitOptions createCircuitOptions() {
    return api::call(__func__, [] { return CircuitOptions{liveOptions().create()}; });
}

void destroyCircuitOptions(CircuitOptions options) {
    api::call(__func__, [&] { liveOptions().destroy(options.handle); });
}

void setCircuitShots(CircuitOptions options, qindex numShots) {
    change(__func__, options, [&](RunOptions& run) {
        checkNumShots(numShots);
        run.numShots = numShots;
    });
}

void setCircuitSeed(CircuitOptions options, unsigned long long seed) {
    change(__func__, options, [&](RunOptions& run) { run.seed = seed; });
}

void setCircuitGpuAccel(CircuitOptions options, int useGpuAccel) {
    change(__func__, options, [&](RunOptions& run) {
        checkAlways(useGpuAccel >= -1 && useGpuAccel <= 1, "The flag must be 1, 0 or -1, but is {}.", useGpuAccel);
        run.device = useGpuAccel < 0 ? std::nullopt : std::optional(useGpuAccel == 1 ? Device::gpu : Device::cpu);
    });
}

void setCircuitDistribution(CircuitOptions options, int useDistrib) {
    change(__func__, options, [&](RunOptions& run) {
        checkAlways(useDistrib >= -1 && useDistrib <= 1, "The flag must be 1, 0 or -1, but is {}.", useDistrib);
        run.distribution = useDistrib;
    });
}

void setCircuitCollective(CircuitOptions options, bool isCollective) {
    change(__func__, options, [&](RunOptions& run) { run.isCollective = isCollective; });
}

void setCircuitPrecision(CircuitOptions options, int numRealBits) {
    change(__func__, options, [&](RunOptions& run) {
        checkAlways(numRealBits == 32 || numRealBits == 64, "The precision must be 32 or 64 bits, but is {}.",
                    numRealBits);
        run.precision = numRealBits == 32 ? Precision::fp32 : Precision::fp64;
    });
}

void setCircuitMethod(CircuitOptions options, CircuitMethod method) {
    change(__func__, options, [&](RunOptions& run) {
        const int number = method;
        checkAlways(number >= CIRCUIT_METHOD_AUTO && number <= CIRCUIT_METHOD_TRAJECTORIES,
                    "{} is not a CircuitMethod.", number);
        run.method = std::array{Method::automatic, Method::densityMatrix, Method::trajectories}.at(number);
    });
}

void setCircuitNoiseFromFile(CircuitOptions options, const char* fn) {
    change(__func__, options, [&](RunOptions& run) {
        run.noise = fn == nullptr ? nullptr : noiseOf(fn, files::readAll(fn, maxNoiseBytes));
    });
}

void setCircuitNoiseFromStr(CircuitOptions options, const char* json) {
    change(__func__, options,
           [&](RunOptions& run) { run.noise = json == nullptr ? nullptr : noiseOf("<noise>", json); });
}

void setCircuitObservable(CircuitOptions options, PauliStrSum sum) {
    change(__func__, options, [&](RunOptions& run) { run.observable = checkedObservable(api::termsOf(sum)); });
}

void setCircuitObservableFromFile(CircuitOptions options, const char* fn) {
    change(__func__, options, [&](RunOptions& run) {
        if (fn == nullptr)
            run.observable.reset();
        else
            run.observable = checkedObservable(paulis::parseFile(fn, paulis::Form::either));
    });
}

void setCircuitStateFile(CircuitOptions options, const char* fn) {
    change(__func__, options, [&](RunOptions& run) {
        if (fn != nullptr) const files::SharedFile trial(fn, false);
        run.statePath = fn != nullptr ? fn : "";
    });
}

void setCircuitProgressHandler(CircuitOptions options, CircuitProgressHandler handler, void* context) {
    change(__func__, options, [&](RunOptions& run) {
        run.onProgress = [handler, context](RunPhase phase, double fraction) {
            return handler(phase == RunPhase::simulating ? CIRCUIT_STAGE_SIMULATING : CIRCUIT_STAGE_WRITING_STATE,
                           fraction, context);
        };
        if (handler == nullptr) run.onProgress = nullptr;
    });
}
