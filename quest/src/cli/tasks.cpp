#include "cli/tasks.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <numeric>
#include <random>
#include <string_view>

#include "cli/overwrites.hpp"

namespace quest::cli {

namespace {

void prepareEntangledState(Qureg qureg) {
    GateList circuit;
    for (int q = 0; q < qureg.numQubits; q++) circuit.add({"u3", 1, 3, {q}, {1 + 0.03 * q, 0.1 * q}});
    for (int q = 0; q + 1 < qureg.numQubits; q++) circuit.add({"cz", 2, 0, {q, q + 1}, {}});
    initZeroState(qureg);
    circuit.applyTo(qureg);
}

Task builtInCircuit(const std::string& name, const GateList& gates, bool isNoisy) {
    const auto run = [gates, errorRate = static_cast<qreal>(isNoisy ? 1e-3 : 0)](Qureg qureg) {
        gates.applyTo(qureg, errorRate);
        return std::nullopt;
    };
    return {name, gates.numQubits, gates, false, prepareEntangledState, run};
}

Task fileCircuit(const std::string& path, const BenchArguments& arguments, FilesInUse& files) {
    if (access(path.c_str(), F_OK) != 0) {
        std::string names;
        for (const std::string& name : workloadNames()) names += name + ", ";
        throw BadInput(fmt::format("'{}' is neither a file nor one of {}energy and shots.", path, names));
    }
    if (arguments.isNoisy)
        throw BadInput("--noisy is for the built-in workloads. For a file, use 'quest run --noise --profile'.");
    const Circuit circuit = createCircuitFromFile(path.c_str());
    files.addCircuit(path, circuit);
    for (const auto& [name, value] : arguments.parameters) setCircuitParamFromStr(circuit, name.c_str(), value.c_str());
    const auto run = [circuit](Qureg qureg) {
        applyCircuit(qureg, circuit);
        return std::nullopt;
    };
    return {path, getCircuitNumQubits(circuit), {}, true, prepareEntangledState, run};
}

Task energy(int numQubits, const BenchArguments& arguments) {
    // A sum can be made only once the environment has started.
    const auto sum = std::make_shared<PauliStrSum>();
    const auto prepare = [sum, &arguments](Qureg qureg) {
        if (sum->numTerms == 0)
            *sum = arguments.observableFile ? createPauliStrSumFromTextFile(*arguments.observableFile)
                                            : molecularSum(qureg.numQubits, arguments.numTerms);
        initRandomPureState(qureg);
    };
    return {"energy", numQubits, {},
            false,    prepare,   [sum](Qureg qureg) { return static_cast<double>(calcExpecPauliStrSum(qureg, *sum)); }};
}

Task shots(int numQubits, qindex numShots) {
    std::vector<int> qubits(numQubits);
    std::iota(qubits.begin(), qubits.end(), 0);
    const auto run = [qubits, numShots](Qureg qureg) {
        const ShotCounts counts = sampleQureg(qureg, qubits.data(), qureg.numQubits, numShots);
        destroyShotCounts(counts);
        return static_cast<double>(counts.numOutcomes);
    };
    return {"shots", numQubits, {}, false, initRandomPureState, run};
}

/// A fermionic excitation under Jordan-Wigner: a letter on each site, and Z between the two sites of each pair.
PauliStr excitation(int numQubits, const std::vector<int>& sites, std::string_view letters) {
    std::string paulis(numQubits, 'I');
    for (std::size_t k = 0; k < sites.size(); k++) {
        if (k % 2 == 1) std::fill(paulis.begin() + sites[k - 1] + 1, paulis.begin() + sites[k], 'Z');
        paulis[sites[k]] = letters[k];
    }
    return getPauliStr(std::string(paulis.rbegin(), paulis.rend()));
}

}  // namespace

std::vector<Task> tasksOf(const BenchArguments& arguments) {
    // Launch latency matters only when kernels are brief, so its sweep has a smaller default size.
    const int numQubits = arguments.numQubits.value_or(arguments.sweepsLatency ? 14 : 20);
    FilesInUse files;
    files.addInput("--observable", arguments.observableFile);
    std::vector<Task> tasks;
    for (const std::string& name : arguments.names.empty() ? workloadNames() : arguments.names) {
        if (std::ranges::count(workloadNames(), name) != 0)
            tasks.push_back(
                builtInCircuit(name, loadWorkload(name.c_str(), numQubits, arguments.seed), arguments.isNoisy));
        else if (name == "energy")
            tasks.push_back(energy(numQubits, arguments));
        else if (name == "shots")
            tasks.push_back(shots(numQubits, arguments.numShots));
        else
            tasks.push_back(fileCircuit(name, arguments, files));
    }
    return tasks;
}

PauliStrSum molecularSum(int numQubits, std::size_t numTerms) {
    std::vector<int> qubits(numQubits);
    std::iota(qubits.begin(), qubits.end(), 0);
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

}  // namespace quest::cli
