#include "tuning/tuner.hpp"

#include <algorithm>
#include <cmath>

#include "core/backend/ranks.hpp"
#include "core/base/checks.hpp"
#include "core/state/capacity.hpp"
#include "core/state/environment.hpp"
#include "tuning/batch_trial.hpp"
#include "tuning/in_force.hpp"
#include "tuning/saving.hpp"
#include "tuning/search.hpp"

namespace quest::tuning {

namespace {

using settings::Layer;

/// Tuned values also apply to stores up to two bits smaller or larger, so these sizes leave no gap.
constexpr int firstBits = 16;
constexpr int stepBits = 5;
constexpr int lastBits = 26;
constexpr int minStepBits = 3;

/// A search needs about this many runs to find anything.
constexpr double runsForSearch = 50;

constexpr double shareForBatches = 0.15;

struct Cancelled : std::exception {};

class Tuner final : public Subject {
public:
    Tuner(const Request& request, Workload& workload) : request_(request), workload_(workload) {}

    void run(const std::string& model) {
        for (std::optional spec = firstSpec(); spec; spec = specAfter(*spec)) {
            Trial trial(workload_, *spec);
            trial_ = &trial;
            const Layer defaults = defaultsOn(spec->device);
            Finding finding = searchOn(*spec, defaults);
            if (hasBatches(*spec)) searchForBatches(*spec, finding);
            trial_ = nullptr;
            entries.push_back({model, trial.keyed(finding.values), finding.secondsBefore, finding.secondsAfter});
            results.push_back({*spec, finding, describeChanges(finding.values)});
        }
        report(1);
    }

    [[nodiscard]] RegisterSpec firstSpec() const {
        return specOf(request_.numQubits != 0 ? request_.numQubits : firstBits / bitsPerQubit());
    }

    double time(const Layer& values) override {
        report(std::min(1.0, stopwatch_.seconds() / request_.seconds));
        return batchTrial_ != nullptr ? batchTrial_->time(trial_->keyed(values)) : trial_->time(values);
    }

    double numRunsLeft() override { return (deadline_ - stopwatch_.seconds()) / runSeconds_; }

    void reached(double fraction) override {
        if (batchTrial_ != nullptr) return;
        // Of several sizes, the largest takes most of the time.
        constexpr std::array starts{0.0, 0.05, 0.2, 1.0};
        const std::size_t size = std::min(results.size(), starts.size() - 2);
        report(request_.numQubits != 0 ? fraction : std::lerp(starts[size], starts[size + 1], fraction));
    }

    std::vector<Entry> entries;
    std::vector<Result> results;

private:
    static std::string describeChanges(Layer values) {
        for (const settings::Row& row : settings::table) {
            auto& value = values[settings::indexOf(row.setting)];
            if (value == settings::get(row.setting)) value.reset();
        }
        return describeValues(values);
    }

    [[nodiscard]] int bitsPerQubit() const { return request_.isDensityMatrix ? 2 : 1; }

    [[nodiscard]] RegisterSpec specOf(int numQubits) const {
        const int useGpu =
            request_.useGpu == automatic ? int{environment::current().isGpuAccelerated} : request_.useGpu;
        return environment::deploy(numQubits, request_.isDensityMatrix, {0, useGpu, -1}, request_.precision);
    }

    [[nodiscard]] bool isLast(const RegisterSpec& spec) const {
        return request_.numQubits != 0 || results.size() >= 2 || spec.numLocalBits() + minStepBits > lastBits;
    }

    /// The next size, made smaller if it would not fit the memory or the time that is left.
    [[nodiscard]] std::optional<RegisterSpec> specAfter(const RegisterSpec& spec) const {
        if (request_.numQubits != 0 || results.size() > 2) return {};
        // A GPU is not yet full at the smaller size, so a further bit does not double its time.
        const double growth = spec.device == Device::gpu ? 1.6 : 2;
        const double secondsForRun = (request_.seconds - stopwatch_.seconds()) / runsForSearch;
        const int numBits = spec.numLocalBits();
        const int maxBits = std::min(lastBits, maxQubitsOnAllRanks(spec) * bitsPerQubit() - 1);
        for (int step = stepBits + stepBits % bitsPerQubit(); step >= minStepBits; step -= bitsPerQubit())
            if (numBits + step <= maxBits && runSeconds_ * std::pow(growth, step) <= secondsForRun)
                return specOf((numBits + step) / bitsPerQubit());
        return {};
    }

    Finding searchOn(const RegisterSpec& spec, const Layer& defaults) {
        const double start = stopwatch_.seconds();
        double seconds = time(defaults);
        runSeconds_ = stopwatch_.seconds() - start;
        // The first run also touched the memory and loaded the kernels.
        if (const double again = start + runSeconds_; again + runSeconds_ < request_.seconds) {
            seconds = time(defaults);
            runSeconds_ = stopwatch_.seconds() - again;
        }
        const double share = std::max((request_.seconds - start) / 4, 2 * runsForSearch * runSeconds_);
        deadline_ = isLast(spec) ? request_.seconds : std::min(request_.seconds, start + share);
        if (hasBatches(spec)) deadline_ -= shareForBatches * (deadline_ - start);
        return search(*this, defaults, seconds, axesFor(spec, defaults));
    }

    [[nodiscard]] bool hasBatches(const RegisterSpec& spec) const {
        return request_.includesBatches && spec.device == Device::gpu && spec.precision == Precision::fp64 &&
               !spec.isDensityMatrix && spec.numQubits <= BatchTrial::maxQubits;
    }

    /// Batches are timed apart, since they would outweigh one register. Only their own kernels' settings vary.
    void searchForBatches(const RegisterSpec& spec, Finding& finding) {
        const double secondsOfRegister = runSeconds_;
        deadline_ = std::min(request_.seconds, stopwatch_.seconds() + (shareForBatches * request_.seconds));
        BatchTrial trial(spec.numQubits);
        batchTrial_ = &trial;
        time(finding.values);  // This loads the kernels.
        runSeconds_ = time(finding.values);
        const Finding found =
            search(*this, finding.values, runSeconds_, blockSizeAxes(gpu::device(), BatchTrial::kernels()));
        batchTrial_ = nullptr;
        runSeconds_ = secondsOfRegister;
        finding.values = found.values;
        finding.numCandidates += found.numCandidates;
        finding.isComplete = finding.isComplete && found.isComplete;
    }

    [[nodiscard]] std::vector<Axis> axesFor(const RegisterSpec& spec, const Layer& defaults) const {
        if (spec.device == Device::gpu) return axesOnGpu(spec.numLocalBits(), gpu::device(), trial_->kernels());
        const Experiment experiment(trial_->keyed(defaults));
        const Store& store = workload_.target().flushed();
        return axesOnCpu(spec.numLocalBits(), static_cast<int>(ranks::minimum(store.tileShape().numBits)),
                         static_cast<int>(ranks::minimum(cpu::numThreads(store.spec()))));
    }

    void report(double fraction) {
        progress_ = std::max(progress_, fraction);
        if (ranks::any(request_.onProgress && !request_.onProgress(progress_))) throw Cancelled();
    }

    const Request& request_;
    Workload& workload_;
    Stopwatch stopwatch_;
    Trial* trial_ = nullptr;
    BatchTrial* batchTrial_ = nullptr;
    double runSeconds_ = 0;  ///< This includes preparing and checking the state.
    double deadline_ = 0;
    double progress_ = 0;
};

}  // namespace

std::vector<Result> tune(const Request& request, Workload& workload) {
    const auto onRoot = [&](const auto& body) {
        ranks::agree([&] {
            if (request.outputPath && ranks::isRoot()) body(*request.outputPath);
        });
    };
    Tuner tuner(request, workload);
    const std::string model = commonModel(tuner.firstSpec().device);
    checkAlways(!model.empty(), "The ranks have different devices. Tune each kind in a job of its own.");
    onRoot(checkCanSave);
    try {
        tuner.run(model);
    } catch (const Cancelled&) {
        return {};
    }
    onRoot([&](const std::string& path) { save(path, tuner.entries); });
    adopt(tuner.entries);
    return std::move(tuner.results);
}

}  // namespace quest::tuning
