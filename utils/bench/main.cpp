/** @file
 * quest_bench: times circuits through the plain C API, one call a gate, from a dense state until syncQuESTEnv returns.
 */
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <chrono>
#include <cstdio>

#include "circuit.hpp"

namespace bench {

namespace {

struct Options {
    std::vector<std::string> circuits = workloadNames();
    std::vector<std::string> settings;
    int numQubits = 20;
    std::uint32_t seed = 1;
    int numRuns = 3;
    bool isNoisy = false;
    bool isSingle = false;
    bool printsQasm = false;
};

void declareOptions(CLI::App& app, Options& options) {
    app.add_option("circuits", options.circuits, "Workloads by name, or OpenQASM files such as --qasm writes");
    app.add_option("-n,--qubits", options.numQubits, "The size of the workloads")->check(CLI::Range(4, 62));
    app.add_option("--seed", options.seed, "The seed of the workloads' angles and pairings");
    app.add_option("--runs", options.numRuns, "How often to run each circuit")->check(CLI::Range(1, 1000000));
    app.add_option("--set", options.settings, "A setting, as NAME=VALUE")->allow_extra_args(false)->default_str("");
    app.add_flag("--noisy", options.isNoisy, "Use a density matrix, depolarised after each two-qubit gate");
    app.add_flag("--single", options.isSingle, "Use a single-precision register");
    app.add_flag("--qasm", options.printsQasm, "Print the circuits instead of running them");
}

void applySetting(const std::string& assignment) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos) throw std::runtime_error("--set takes NAME=VALUE, not '" + assignment + "'");
    setQuESTSetting(assignment.substr(0, equals).c_str(), assignment.substr(equals + 1).c_str());
}

Qureg createRegister(int numQubits, const Options& options) {
    constexpr int automatic = -1;
    if (options.isSingle)
        return createSinglePrecisionQureg(numQubits, options.isNoisy ? 1 : 0, automatic, automatic, automatic);
    return options.isNoisy ? createDensityQureg(numQubits) : createQureg(numQubits);
}

/// An entangled state with no zeros, so that no simulator gains from sparsity.
void prepareDenseState(Qureg qureg) {
    Circuit circuit;
    for (int q = 0; q < qureg.numQubits; q++) circuit.add("u3", {q}, {1 + 0.03 * q, 0.1 * q});
    for (int q = 0; q + 1 < qureg.numQubits; q++) circuit.add("cz", {q, q + 1});
    initZeroState(qureg);
    for (const auto& [kind, qubits, angles] : circuit.gates) kind->apply(qureg, qubits, angles);
    syncQuESTEnv();
}

double millisecondsToRun(const Circuit& circuit, Qureg qureg) {
    constexpr auto errorRate = static_cast<qreal>(1e-3);
    const auto start = std::chrono::steady_clock::now();
    for (const auto& [kind, qubits, angles] : circuit.gates) {
        kind->apply(qureg, qubits, angles);
        if (qureg.isDensityMatrix != 0 && kind->numQubits == 2) {
            mixDepolarising(qureg, qubits[0], errorRate);
            mixDepolarising(qureg, qubits[1], errorRate);
        }
    }
    syncQuESTEnv();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

/// One amplitude at an irregular index, by which runs and simulators are compared.
qcomp probeAmplitude(Qureg qureg) {
    const qindex index = qindex{0x2B5AD6B5AD6B5} % (qindex{1} << qureg.numQubits);
    return qureg.isDensityMatrix != 0 ? getDensityQuregAmp(qureg, index, index / 2) : getQuregAmp(qureg, index);
}

void measure(const std::string& name, const Circuit& circuit, const Options& options) {
    const Qureg qureg = createRegister(circuit.numQubits, options);
    std::vector<double> times(options.numRuns);
    for (double& time : times) {
        prepareDenseState(qureg);
        time = millisecondsToRun(circuit, qureg);
    }
    const qcomp probe = probeAmplitude(qureg);
    fmt::print("{:<12} {:>6} {:>6} {:>6} {:>11.3f} {:>11.3f} {:>17.10e} {:>17.10e}\n", name, circuit.numQubits,
               circuit.gates.size(), qureg.isGpuAccelerated != 0 ? "gpu" : "cpu", times.front(),
               std::ranges::min(times), probe.real(), probe.imag());
    std::fflush(stdout);
    destroyQureg(qureg);
}

void run(const Options& options) {
    std::vector<Circuit> circuits;
    for (const std::string& name : options.circuits) {
        auto workload = generateWorkload(name, options.numQubits, options.seed);
        circuits.push_back(workload ? std::move(*workload) : readQasm(name));
    }
    if (options.printsQasm) {
        std::ranges::for_each(circuits, printQasm);
        return;
    }
    initQuESTEnv();
    std::ranges::for_each(options.settings, applySetting);
    fmt::print("{:<12} {:>6} {:>6} {:>6} {:>11} {:>11} {:>17} {:>17}\n", "circuit", "qubits", "gates", "device",
               "first_ms", "best_ms", "probe_real", "probe_imag");
    for (std::size_t i = 0; i < circuits.size(); i++) measure(options.circuits[i], circuits[i], options);
    finalizeQuESTEnv();
}

}  // namespace

}  // namespace bench

int main(int argc, char** argv) {
    CLI::App app("Times circuits through the C API, one call a gate, planning and restoring qubit order included.");
    app.option_defaults()->always_capture_default();
    bench::Options options;
    bench::declareOptions(app, options);
    CLI11_PARSE(app, argc, argv);
    try {
        bench::run(options);
    } catch (const std::runtime_error& error) {
        fmt::print(stderr, "quest_bench: {}\n", error.what());
        return 1;
    }
}
