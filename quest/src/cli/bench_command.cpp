/** @file
 * Times tasks through the public API until syncQuESTEnv returns. A further run, under the profile, counts their work.
 */
#include <fmt/format.h>

#include <chrono>
#include <cmath>

#include "cli/commands.hpp"
#include "cli/json.hpp"
#include "cli/launcher.hpp"
#include "cli/sweep.hpp"
#include "cli/tasks.hpp"

namespace quest::cli {

namespace {

constexpr auto rateColumns = std::array{
    column("name", "workload"),
    column("qubits", "qubits", "{:.0f}"),
    column("gates", "gates", "{:.0f}"),
    column("device", "device"),
    column("firstSeconds", "first_ms", "{:.3f}", 1e3),
    column("seconds", "best_ms", "{:.3f}", 1e3),
    column("kernels", "kernels", "{:.0f}"),
    column("bytesMoved", "GB", "{:.3f}", 1e-9),
    column("flops", "GFLOP", "{:.3f}", 1e-9),
    column("bytesPerSecond", "GB/s", "{:.1f}", 1e-9),
    column("flopsPerSecond", "GFLOP/s", "{:.1f}", 1e-9),
    column("rooflineShare", "roofline", "{:.0f}%", 100),
    column("bound", "bound"),
    column("probeReal", "probe_real", "{:.10e}"),
    column("probeImag", "probe_imag", "{:.10e}"),
};

constexpr auto latencyColumns = std::array{
    column("name", "workload"),
    column("qubits", "qubits", "{:.0f}"),
    column("device", "device"),
    column("latencyMicroseconds", "latency_us", "{:.0f}"),
    column("eagerKernels", "eager_kernels", "{:.0f}"),
    column("deferredKernels", "deferred_kernels", "{:.0f}"),
    column("eagerSeconds", "eager_ms", "{:.3f}", 1e3),
    column("deferredSeconds", "deferred_ms", "{:.3f}", 1e3),
};

/// A count has a fraction only if it is a mean over ranks.
Json countOf(double count) { return count == std::trunc(count) ? Json(std::llround(count)) : Json(count); }

struct Timing {
    double first = 0;
    double best = 0;
    std::optional<double> result;
};

/// One task on a register of its own.
class Trial {
public:
    Trial(const Task& task, const BenchArguments& arguments)
        : task_(task),
          arguments_(arguments),
          qureg_((arguments.isSingle ? createSinglePrecisionQureg : createCustomQureg)(
              task.numQubits, arguments.isNoisy ? 1 : 0, -1, arguments.useGpuAccel, -1)),
          queueBytes_(getQuESTNumericSetting("queue_bytes")) {}

    Json rates(bool isEager) {
        chooseExecution(isEager);
        const Timing timing = time();
        const QuESTProfileEntry work = countWork();
        const qcomp probe = timing.result ? qcomp(static_cast<qreal>(*timing.result)) : probeAmplitude();
        return {{"name", task_.name},
                {"qubits", task_.numQubits},
                {"gates", countOf(task_.gates ? static_cast<double>(task_.gates->gates.size()) : work.numGates)},
                {"device", device()},
                {"firstSeconds", timing.first},
                {"seconds", timing.best},
                {"kernels", countOf(work.numKernels)},
                {"bytesMoved", countOf(work.bytesMoved)},
                {"flops", countOf(work.flops)},
                {"bytesPerSecond", work.bytesMoved / timing.best},
                {"flopsPerSecond", work.flops / timing.best},
                {"rooflineShare", work.rooflineShare * work.seconds / timing.best},
                {"bound", work.bound},
                {"probeReal", static_cast<double>(probe.real())},
                {"probeImag", static_cast<double>(probe.imag())}};
    }

    Json atLatency(int microseconds) {
        setQuESTNumericSetting("simulated_launch_latency_us", microseconds);
        const auto measure = [&](bool isEager) {
            chooseExecution(isEager);
            const double seconds = time().best;
            return std::pair{seconds, countOf(countWork().numKernels)};
        };
        const auto [eagerSeconds, eagerKernels] = measure(true);
        const auto [deferredSeconds, deferredKernels] = measure(false);
        return {{"name", task_.name},           {"qubits", task_.numQubits},
                {"device", device()},           {"latencyMicroseconds", microseconds},
                {"eagerKernels", eagerKernels}, {"deferredKernels", deferredKernels},
                {"eagerSeconds", eagerSeconds}, {"deferredSeconds", deferredSeconds}};
    }

    void finish() const {
        destroyQureg(qureg_);
        setQuESTNumericSetting("queue_bytes", queueBytes_);
    }

private:
    [[nodiscard]] const char* device() const { return qureg_.isGpuAccelerated != 0 ? "gpu" : "cpu"; }

    /// applyCircuit always queues, so a file runs eagerly through a queue that holds one gate.
    void chooseExecution(bool isEager) const {
        setQuESTSetting("execution", isEager ? "eager" : "deferred");
        setQuESTNumericSetting("queue_bytes", isEager && task_.isFile ? 1 : queueBytes_);
    }

    void prepare() const {
        unsigned seed = arguments_.seed;
        setQuESTSeeds(&seed, 1);
        task_.prepare(qureg_);
        syncQuESTEnv();
    }

    [[nodiscard]] Timing time() const {
        Timing timing;
        for (int run = 0; run < arguments_.numRuns; run++) {
            prepare();
            const auto start = std::chrono::steady_clock::now();
            timing.result = task_.run(qureg_);
            syncQuESTEnv();
            const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
            if (run == 0) timing.first = timing.best = seconds;
            timing.best = std::min(timing.best, seconds);
        }
        return timing;
    }

    [[nodiscard]] QuESTProfileEntry countWork() const {
        prepare();
        startQuESTProfile();
        task_.run(qureg_);
        stopQuESTProfile();
        return getQuESTProfileTotal();
    }

    /// One amplitude at an irregular index, by which runs and simulators are compared.
    [[nodiscard]] qcomp probeAmplitude() const {
        const qindex index = qindex{0x2B5AD6B5AD6B5} % (qindex{1} << qureg_.numQubits);
        return qureg_.isDensityMatrix != 0 ? getDensityQuregAmp(qureg_, index, index / 2) : getQuregAmp(qureg_, index);
    }

    const Task& task_;
    const BenchArguments& arguments_;
    Qureg qureg_;
    qindex queueBytes_;
};

void printCircuits(const std::vector<Task>& tasks) {
    for (const Task& task : tasks) {
        if (!task.gates)
            throw BadInput(fmt::format("--qasm prints the built-in circuits, and '{}' is not one.", task.name));
        printQasm(*task.gates);
    }
}

/// One record for each combination, on a new register, since some settings choose where that goes.
Json timeUnderEach(const std::vector<Combination>& combinations, const Task& task, const BenchArguments& arguments) {
    Json records = Json::array();
    double best = std::numeric_limits<double>::infinity();
    for (const Combination& combination : combinations) {
        for (const auto& [name, value] : combination) setQuESTSetting(name.c_str(), value.c_str());
        Trial trial(task, arguments);
        records.push_back(trial.rates(getQuESTSetting("execution") == std::string_view("eager")));
        trial.finish();
        for (const auto& [name, value] : combination) records.back()[name] = value;
        best = std::min(best, records.back()["seconds"].get<double>());
    }
    if (!arguments.sweeps.empty())
        for (Json& record : records) record["overBest"] = record["seconds"].get<double>() / best;
    return records;
}

Json timeAtLatencies(const Task& task, const BenchArguments& arguments) {
    Json records = Json::array();
    Trial trial(task, arguments);
    for (const int microseconds : {0, 1, 2, 5, 10, 20, 50, 100}) records.push_back(trial.atLatency(microseconds));
    trial.finish();
    return records;
}

std::vector<QuESTTableColumn> columnsOf(const BenchArguments& arguments) {
    if (arguments.sweepsLatency) return {latencyColumns.begin(), latencyColumns.end()};
    std::vector<QuESTTableColumn> columns;
    for (const QuESTTableColumn& each : rateColumns) {
        columns.push_back(each);
        if (each.key == std::string_view("device"))
            for (const auto& sweep : arguments.sweeps)
                columns.push_back(column(sweep.first.c_str(), sweep.first.c_str()));
        if (each.key == std::string_view("seconds") && !arguments.sweeps.empty())
            columns.push_back(column("overBest", "over_best", "{:.3f}"));
    }
    return columns;
}

void print(const Json& records, const BenchArguments& arguments) {
    if (arguments.isJson)
        fmt::print("{}\n", textOf({{"version", WARPQUEST_VERSION_STRING}, {"results", records}}));
    else if (arguments.isCsv)
        fmt::print("{}", formatQuESTCsv(textOf(records).c_str()));
    else
        fmt::print("{}", tableOf(records, columnsOf(arguments)));
}

}  // namespace

void benchCommand(const BenchArguments& arguments) {
    // MPI starts before any file is read, so that only one rank reports a fault in it.
    if (!arguments.printsQasm && joinsJob()) initCustomQuESTEnv(1, arguments.useGpuAccel, -1);
    const std::vector<Task> tasks = tasksOf(arguments);
    if (arguments.printsQasm) {
        printCircuits(tasks);
        return;
    }
    if (isQuESTEnvInit() == 0) initCustomQuESTEnv(0, arguments.useGpuAccel, -1);
    for (const auto& [name, value] : arguments.settings) setQuESTSetting(name.c_str(), value.c_str());
    const std::vector<Combination> combinations = combinationsOf(arguments.sweeps);

    Json records = Json::array();
    for (const Task& task : tasks)
        for (const Json& record :
             arguments.sweepsLatency ? timeAtLatencies(task, arguments) : timeUnderEach(combinations, task, arguments))
            records.push_back(record);
    if (getQuESTEnv().rank == 0) print(records, arguments);
    finalizeQuESTEnv();
}

}  // namespace quest::cli
