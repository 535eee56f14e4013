/** @file
 * The options of a run: the table of those that can be set from text, and the typed setters.
 */
#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <cmath>

#include "api/support/boundary.hpp"
#include "api/support/builder_objects.hpp"
#include "api/support/circuit_objects.hpp"
#include "api/support/pauli_sums.hpp"
#include "core/runtime/setting_values.hpp"
#include "io/input_file.hpp"
#include "io/pauli_text.hpp"
#include "io/shared_file.hpp"
#include "quest/include/checkpoints.h"
#include "quest/include/gradients.h"
#include "quest/include/snapshots.h"
#include "simulate/journal.hpp"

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

std::shared_ptr<const SparseSum> observableOf(SparseSum sum) {
    return checkedObservable(std::make_shared<const SparseSum>(std::move(sum)));
}

/// The text that the user gave for an option. Its refusals begin with the option's name, as circuit.h promises.
struct OptionText {
    std::string_view name;
    std::string_view text;

    /// Reads a decimal number, which may have an exponent, as in 1e6.
    template <typename Integer>
    [[nodiscard]] Integer wholeNumber(Integer min, Integer max) const {
        const char* const begin = text.data();
        const char* const end = begin + text.size();
        Integer value = 0;
        int exponent = 0;
        std::from_chars_result read = std::from_chars(begin, end, value);
        if (read.ec == std::errc() && read.ptr != end && (*read.ptr == 'e' || *read.ptr == 'E'))
            read = std::from_chars(read.ptr + 1, end, exponent);
        bool isValid = read.ec == std::errc() && read.ptr == end && exponent >= 0;
        for (; isValid && exponent > 0 && value != 0; exponent--) isValid = !__builtin_mul_overflow(value, 10, &value);
        checkAlways(isValid && value >= min && value <= max,
                    "{} takes a whole number from {} to {}, but was given '{}'.", name, min, max, text);
        return value;
    }

    [[nodiscard]] double seconds() const {
        double value = 0;
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
        checkAlways(error == std::errc() && end == text.data() + text.size() && std::isfinite(value) && value >= 0,
                    "{} takes a number of seconds such as 3600, but was given '{}'.", name, text);
        return value;
    }

    /// Finds the value of a word, in any letter case.
    template <typename Choice>
    [[nodiscard]] Choice choice(std::initializer_list<std::pair<std::string_view, Choice>> choices) const {
        std::string words;
        for (const auto& [word, value] : choices) {
            if (settings::equalIgnoringCase(text, word)) return value;
            words.append(words.empty() ? "" : "|").append(word);
        }
        refuse("{} takes {}, but was given '{}'.", name, words, text);
    }
};

struct TextOption {
    std::string_view name;
    void (*set)(RunOptions& run, OptionText text);
};

/// The flags of `quest run` and the keywords of Python's `Circuit.run` have these names, and are read here.
constexpr auto textOptions = std::to_array<TextOption>({
    {"shots",
     [](RunOptions& run, OptionText text) { run.numShots = text.wholeNumber<Index>(1, RunOptions::maxShots); }},
    {"seed", [](RunOptions& run, OptionText text) { run.seed = text.wholeNumber<std::uint64_t>(0, UINT64_MAX); }},
    {"device",
     [](RunOptions& run, OptionText text) {
         run.device =
             text.choice<std::optional<Device>>({{"auto", std::nullopt}, {"cpu", Device::cpu}, {"gpu", Device::gpu}});
     }},
    {"distribute", [](RunOptions& run,
                      OptionText text) { run.distribution = text.choice<int>({{"auto", -1}, {"on", 1}, {"off", 0}}); }},
    {"precision",
     [](RunOptions& run, OptionText text) {
         run.precision = text.choice<Precision>({{"single", Precision::fp32}, {"double", Precision::fp64}});
     }},
    {"method",
     [](RunOptions& run, OptionText text) {
         run.method = text.choice<Method>(
             {{"auto", Method::automatic}, {"density", Method::densityMatrix}, {"trajectories", Method::trajectories}});
     }},
    {"threads", [](RunOptions& run, OptionText text) { run.maxThreads = text.wholeNumber<int>(1, INT_MAX); }},
    {"patience",
     [](RunOptions& run, OptionText text) {
         const int seconds = text.wholeNumber<int>(0, INT_MAX);
         run.patience = seconds > 0 ? std::optional(seconds) : std::nullopt;
     }},
    {"checkpoint-interval", [](RunOptions& run, OptionText text) { run.timing.interval = text.seconds(); }},
    {"checkpoint-gates",
     [](RunOptions& run, OptionText text) { run.timing.operationsPerPause = text.wholeNumber<Index>(1, INT_MAX); }},
    {"time-limit", [](RunOptions& run, OptionText text) { run.timing.timeLimit = text.seconds(); }},
});

}  // namespace

CircuitOptions createCircuitOptions() {
    return api::call(__func__, [] { return CircuitOptions{liveOptions().create()}; });
}

void destroyCircuitOptions(CircuitOptions options) {
    api::call(__func__, [&] { liveOptions().destroy(options.handle); });
}

void setCircuitOption(CircuitOptions options, const char* name, const char* value) {
    change(__func__, options, [&](RunOptions& run) {
        checkAlways(name != nullptr && value != nullptr, "The option's name and value must not be null.");
        std::string names;
        for (const TextOption& option : textOptions) {
            if (option.name == name) return option.set(run, {name, value});
            names.append(names.empty() ? "" : ", ").append(option.name);
        }
        refuse("There is no option '{}'. The options are {}.", name, names);
    });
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
    change(__func__, options, [&](RunOptions& run) { run.observable = observableOf(toSparseSum(api::termsOf(sum))); });
}

void setCircuitSparseObservable(CircuitOptions options, SparsePauliSum sum) {
    change(__func__, options, [&](RunOptions& run) { run.observable = checkedObservable(sparseSumOf(sum)); });
}

void setCircuitObservableFromFile(CircuitOptions options, const char* fn) {
    change(__func__, options, [&](RunOptions& run) {
        if (fn == nullptr)
            run.observable.reset();
        else
            run.observable = observableOf(paulis::parseSparseFile(fn, paulis::Form::either));
    });
}

void setCircuitValues(CircuitOptions options, const double* values, qindex numValues) {
    change(__func__, options, [&](RunOptions& run) {
        if (values == nullptr) return run.values.reset();
        checkAlways(numValues >= 0, "The number of values must not be negative, but is {}.", numValues);
        for (qindex k = 0; k < numValues; k++)
            checkAlways(std::isfinite(values[k]), "Values must be finite, but value {} is {}, numbered from 0.", k,
                        values[k]);
        run.values = std::vector<double>(values, values + numValues);
    });
}

void setCircuitShotRecord(CircuitOptions options, bool isRecorded) {
    change(__func__, options, [&](RunOptions& run) { run.recordsShots = isRecorded; });
}

void setCircuitStateFile(CircuitOptions options, const char* fn) {
    change(__func__, options, [&](RunOptions& run) {
        if (fn != nullptr) const files::SharedFile trial(fn, false);
        run.statePath = fn != nullptr ? fn : "";
    });
}

void setCircuitCheckpointFile(CircuitOptions options, const char* fn) {
    change(__func__, options,
           [&](RunOptions& run) { run.checkpoint = fn != nullptr ? std::make_shared<Journal>(fn) : nullptr; });
}

void removeCircuitCheckpointFile(CircuitOptions options) {
    change(__func__, options, [](RunOptions& run) {
        if (run.checkpoint) run.checkpoint->remove();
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
