#include "quest/include/tuning.h"

#include <cmath>
#include <mutex>
#include <utility>

#include "api/support/boundary.hpp"
#include "api/support/check_arguments.hpp"
#include "api/support/handles.hpp"
#include "core/base/checks.hpp"
#include "core/state/environment.hpp"
#include "tuning/in_force.hpp"
#include "tuning/tuner.hpp"
#include "tuning/workloads.hpp"

using namespace quest;

namespace {

constexpr double defaultSeconds = 30;

/// Runs the user's function or the built-in workloads. The register has a handle, since that function takes a Qureg.
class PublishedWorkload final : public tuning::Workload {
public:
    explicit PublishedWorkload(const QuESTTuningOptions& options) : options_(options) {}
    PublishedWorkload(const PublishedWorkload&) = delete;
    PublishedWorkload& operator=(const PublishedWorkload&) = delete;
    ~PublishedWorkload() override { release(); }

    void create(const RegisterSpec& spec) override {
        release();
        qureg_ = api::publish(std::make_unique<Register>(spec));
        circuits_.clear();
        if (options_.workload != nullptr) return;
        for (const char* name : tuning::workloadNames())
            circuits_.push_back(tuning::workloadOperations(name, spec.numQubits, 1));
    }

    Register& target() override { return *api::Locked(qureg_); }

    void run() override {
        if (options_.workload != nullptr) options_.workload(qureg_, options_.context);
        for (const std::vector<Operation>& circuit : circuits_) {
            const api::Locked locked(qureg_);
            locked->fuse([&] {
                for (const Operation& operation : circuit) locked->apply(operation);
            });
            locked->synchronise();
        }
    }

private:
    void release() noexcept {
        try {
            api::destroy(std::exchange(qureg_, {}));
        } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): there is none, or the workload destroyed it.
        }
    }

    const QuESTTuningOptions& options_;
    Qureg qureg_{};
    std::vector<std::vector<Operation>> circuits_;
};

tuning::Request requestOf(const QuESTTuningOptions& options) {
    checkAlways(std::isfinite(options.seconds) && options.seconds > 0,
                "The budget is {} seconds, but must be a positive number. Start from getQuESTTuningOptions().",
                options.seconds);
    const int minQubits = options.workload != nullptr ? 1 : tuning::minWorkloadQubits;
    checkAlways(options.numQubits == 0 || options.numQubits >= minQubits,
                "numQubits is {}. Make it at least {}, or 0 for several sizes.", options.numQubits, minQubits);
    checkAlways(options.isDensityMatrix == 0 || options.isDensityMatrix == 1,
                "isDensityMatrix is {}. Make it 0 for a state vector, or 1 for a density matrix.",
                options.isDensityMatrix);

    tuning::Request request;
    request.seconds = options.seconds;
    request.numQubits = options.numQubits;
    request.isDensityMatrix = options.isDensityMatrix != 0;
    request.includesBatches = options.workload == nullptr;
    request.useGpu = options.useGpuAccel;
    if (options.isSinglePrecision) request.precision = Precision::fp32;
    if (options.outputFile != nullptr) request.outputPath = options.outputFile;
    if (options.onProgress != nullptr)
        request.onProgress = [&options](double fraction) { return options.onProgress(fraction, options.context); };
    return request;
}

struct History {
    std::mutex mutex;
    bool isTuning = false;
    std::vector<tuning::Result> results;
};

History& history() {
    static History& instance = *new History;
    return instance;
}

/// Allows one tuning at a time, since two would overrule each other's candidates.
class SoleTuning {
public:
    SoleTuning() {
        const std::scoped_lock lock(history().mutex);
        checkAlways(!std::exchange(history().isTuning, true),
                    "Tuning is already under way. Wait until it has returned.");
    }
    SoleTuning(const SoleTuning&) = delete;
    SoleTuning& operator=(const SoleTuning&) = delete;
    ~SoleTuning() {
        const std::scoped_lock lock(history().mutex);
        history().isTuning = false;
    }
};

}  // namespace

QuESTTuningOptions getQuESTTuningOptions() {
    QuESTTuningOptions options{};
    options.seconds = defaultSeconds;
    options.useGpuAccel = -1;
    return options;
}

int tuneQuEST(QuESTTuningOptions options) {
    return api::call(__func__, [&] {
        environment::requireLive();
        const tuning::Request request = requestOf(options);
        const SoleTuning sole;
        api::synchroniseAll();
        PublishedWorkload workload(options);
        std::vector<tuning::Result> results = tuning::tune(request, workload);

        const std::scoped_lock lock(history().mutex);
        history().results = std::move(results);
        return static_cast<int>(history().results.size());
    });
}

QuESTTuningResult getQuESTTuningResult(int index) {
    return api::call(__func__, [&] {
        const std::scoped_lock lock(history().mutex);
        checkAlways(index >= 0 && index < std::ssize(history().results),
                    "The index is {}, but the last tuning has {} results, numbered from 0.", index,
                    history().results.size());
        const auto& [spec, finding, changes] = history().results[index];
        return QuESTTuningResult{
            spec.numLocalBits(),   spec.device == Device::gpu, finding.isComplete, finding.numCandidates,
            finding.secondsBefore, finding.secondsAfter,       changes.c_str(),    {}};
    });
}

void loadQuESTTuningProfile(const char* fn) {
    api::call(__func__, [&] {
        environment::requireLive();
        tuning::load(api::nonNull(fn, "fn"));
    });
}

const char* getQuESTTuningProfile() {
    return api::call(__func__, [&] {
        environment::requireLive();
        return tuning::origin();
    });
}

int getQuESTNumWorkloads() { return api::lengthOf(tuning::workloadNames()); }

const char* getQuESTWorkloadName(int index) {
    return api::call(__func__, [&] {
        const std::vector<const char*> names = tuning::workloadNames();
        api::checkIndex(index, std::ssize(names), "index");
        return names[index];
    });
}

int getQuESTWorkloadGates(QuESTWorkloadGate* gates, int maxNumGates, const char* name, int numQubits, unsigned seed) {
    return api::call(__func__, [&] {
        const auto generated = tuning::generateWorkload(api::nonNull(name, "name"), numQubits, seed);
        for (int k = 0; k < std::min(maxNumGates, api::lengthOf(generated)); k++) {
            const auto& [kind, qubits, angles] = generated[k];
            // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the table's names are string literals.
            api::nonNull(gates, "gates")[k] = {kind->name.data(),
                                               kind->numQubits(),
                                               kind->numParameters,
                                               {qubits[0], qubits[1], qubits[2]},
                                               {angles[0], angles[1], angles[2]}};
        }
        return api::lengthOf(generated);
    });
}
