/** @file
 * quest_bench_readout: times an energy and a batch of shots in a random dense state, through the C API.
 */
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <chrono>
#include <functional>
#include <numeric>
#include <random>

#include "quest.h"
#include "quest/include/circuit.h"

namespace {

struct Options {
    int numQubits = 20;
    int numRuns = 3;
    bool isSingle = false;
    std::size_t numTerms = 2000;
    std::string hamiltonianFile;
    qindex numShots = 1000000;
};

/// A fermionic excitation under Jordan-Wigner: a letter on each site, and Z between the two sites of each pair.
PauliStr excitation(int numQubits, const std::vector<int>& sites, std::string_view letters) {
    std::string paulis(numQubits, 'I');
    for (std::size_t k = 0; k < sites.size(); k++) {
        if (k % 2 == 1) std::fill(paulis.begin() + sites[k - 1] + 1, paulis.begin() + sites[k], 'Z');
        paulis[sites[k]] = letters[k];
    }
    return getPauliStr(std::string(paulis.rbegin(), paulis.rend()));
}

/// Shaped like a molecule's: every Z and ZZ, one single excitation a qubit, and then double excitations.
PauliStrSum molecularSum(const std::vector<int>& qubits, std::size_t numTerms) {
    const int numQubits = static_cast<int>(qubits.size());
    std::mt19937_64 engine(1);
    std::vector<PauliStr> strings;
    for (const int q : qubits) {
        strings.push_back(getPauliStr("Z", {q}));
        for (int p = 0; p < q; p++) strings.push_back(getPauliStr("ZZ", {p, q}));
    }
    const auto excite = [&](std::initializer_list<std::string_view> spellings) {
        std::vector<int> sites;
        std::sample(qubits.begin(), qubits.end(), std::back_inserter(sites), spellings.begin()->size(), engine);
        for (const std::string_view letters : spellings) strings.push_back(excitation(numQubits, sites, letters));
    };
    for (int k = 0; k < numQubits; k++) excite({"XX", "YY"});
    while (strings.size() < numTerms) excite({"XXYY", "XYYX", "YXXY", "YYXX"});
    strings.resize(numTerms);

    std::uniform_real_distribution<qreal> weight(-1, 1);
    std::vector<qcomp> weights(numTerms);
    for (qcomp& value : weights) value = weight(engine);
    return createPauliStrSum(strings, weights);
}

/// `task` returns a figure by which runs can be compared.
void measure(std::string_view name, Qureg qureg, int numRuns, const std::function<double()>& task) {
    std::vector<double> times(numRuns);
    double result = 0;
    for (double& time : times) {
        syncQuESTEnv();
        const auto start = std::chrono::steady_clock::now();
        result = task();
        time = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    }
    fmt::print("{:<8} {:>6} {:>6} {:>11} {:>11} {:>17}\n", "task", "qubits", "device", "first_ms", "best_ms", "result");
    fmt::print("{:<8} {:>6} {:>6} {:>11.3f} {:>11.3f} {:>17.10g}\n", name, qureg.numQubits,
               qureg.isGpuAccelerated != 0 ? "gpu" : "cpu", times.front(), std::ranges::min(times), result);
}

void run(const Options& options, bool timesEnergy) {
    constexpr int automatic = -1;
    initQuESTEnv();
    unsigned seed = 1;
    setQuESTSeeds(&seed, 1);
    const Qureg qureg = options.isSingle
                            ? createSinglePrecisionQureg(options.numQubits, 0, automatic, automatic, automatic)
                            : createQureg(options.numQubits);
    initRandomPureState(qureg);
    std::vector<int> qubits(options.numQubits);
    std::iota(qubits.begin(), qubits.end(), 0);

    if (timesEnergy) {
        const PauliStrSum sum = options.hamiltonianFile.empty() ? molecularSum(qubits, options.numTerms)
                                                                : createPauliStrSumFromFile(options.hamiltonianFile);
        measure("energy", qureg, options.numRuns, [&] { return calcExpecPauliStrSum(qureg, sum); });
        destroyPauliStrSum(sum);
    } else {
        measure("shots", qureg, options.numRuns, [&] {
            const ShotCounts counts = sampleQureg(qureg, qubits.data(), options.numQubits, options.numShots);
            destroyShotCounts(counts);
            return static_cast<double>(counts.numOutcomes);
        });
    }
    destroyQureg(qureg);
    finalizeQuESTEnv();
}

}  // namespace

int main(int argc, char** argv) {
    CLI::App app("Times the reading of results from a random dense state, host work and copies included.");
    app.option_defaults()->always_capture_default();
    app.require_subcommand(1)->fallthrough();
    Options options;
    app.add_option("-n,--qubits", options.numQubits, "The size of the register")->check(CLI::Range(4, 62));
    app.add_option("--runs", options.numRuns, "How often to repeat the task")->check(CLI::Range(1, 1000000));
    app.add_flag("--single", options.isSingle, "Use a single-precision register");
    CLI::App* energy = app.add_subcommand("energy", "The expectation of a Pauli sum");
    energy->add_option("--terms", options.numTerms, "The size of a sum shaped like a molecule's")
        ->check(CLI::Range(1, 100000000));
    energy->add_option("--file", options.hamiltonianFile, "A Pauli sum to use instead")->excludes("--terms");
    app.add_subcommand("shots", "Shots of every qubit; the result is the number of distinct outcomes")
        ->add_option("--shots", options.numShots, "How many to draw")
        ->check(CLI::PositiveNumber);
    CLI11_PARSE(app, argc, argv);
    run(options, energy->parsed());
}
