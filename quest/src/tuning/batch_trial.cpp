#include "tuning/batch_trial.hpp"

#include <algorithm>
#include <cmath>

#include "core/backend/backends.hpp"
#include "core/backend/ranks.hpp"
#include "core/base/checks.hpp"
#include "core/runtime/settings.hpp"
#include "tuning/in_force.hpp"
#include "tuning/trial.hpp"
#include "tuning/workloads.hpp"

namespace quest::tuning {

BatchTrial::BatchTrial(int numQubits) {
    // Three layers of the ansatz. Each rotation is a variable in a set, and each CX is followed by a bit flip in a
    // shot.
    constexpr double flipProbability = 0.01;
    const std::vector<WorkloadGate> gates = generateWorkload("ansatz", numQubits, 1);
    const std::vector<Operation> operations = workloadOperations("ansatz", numQubits, 1);
    BatchCircuit sets{numQubits, false, 0, {}, {}, {{{{1, 0}}, {{0, 3}}}}};
    ShotCircuit shots{numQubits, 0, {}, {}, sets.observables.front(), true};
    shots.forks = {{{1 - flipProbability, flipProbability, 0},
                    {Operation::pauli({}, 0, std::sqrt(1 - flipProbability)),
                     Operation::pauli({1, 0}, 0, std::sqrt(flipProbability))},
                    {}}};
    for (int k = 0; k < 3 * (3 * numQubits - 1); k++) {
        const Mask qubit = bit(gates[k].qubits[0]);
        shots.steps.push_back({.gate = operations[k]});
        if (gates[k].kind->numParameters > 0) {
            sets.gates.push_back({true, {{gates[k].kind->name == "ry" ? qubit : 0, qubit}, {}, sets.numVariables++}});
            continue;
        }
        sets.gates.push_back({.fixed = operations[k]});
        shots.steps.push_back({.kind = ShotStep::Kind::fork, .qubits = {gates[k].qubits[1]}});
        shots.numDecisions++;
    }
    energies_ = gpu::makeBatchRunner(sets, {});
    gradients_ = gpu::makeBatchRunner(sets, {.wantsGradients = true});
    shots_ = gpu::makeShotRunner(shots);
    ranks::agree([&] {
        checkAlways(energies_ && gradients_ && shots_,
                    "The GPU has too little free memory to tune batches of {} qubits.", numQubits);
    });

    // Each multiprocessor gets a whole number of rounds, whether it holds two blocks or three.
    constexpr int qubitsOfLongRound = 14;
    numMembers_ = (Index{6} * gpu::device().numMultiprocessors) << std::max(0, qubitsOfLongRound - numQubits);
    numMembers_ = std::min(numMembers_, powerOfTwo(16));
    values_.resize(numMembers_ * sets.numVariables);
    for (std::size_t k = 0; k < values_.size(); k++) values_[k] = std::sin(static_cast<double>(k));
    for (Index k = 0; k < numMembers_; k++) members_.groups.push_back({k, 1});
    members_.numGiven.resize(numMembers_);
    members_.sampleKeys.resize(numMembers_);
    members_.decisions.resize(numMembers_ * shots.numDecisions);
}

double BatchTrial::time(const settings::Tuned& values) {
    const Experiment experiment(values);
    std::vector<double> found((2 * numMembers_) + values_.size());
    ShotMembers members = members_;
    ShotResults results;
    const Stopwatch stopwatch;
    energies_->run({.numMembers = numMembers_, .values = values_.data(), .energies = found.data()});
    gradients_->run({.numMembers = numMembers_,
                     .values = values_.data(),
                     .energies = &found[numMembers_],
                     .gradients = &found[2 * numMembers_]});
    shots_->run(members, results);
    const double seconds = stopwatch.seconds();

    found.insert(found.end(), results.expectations.begin(), results.expectations.end());
    if (expected_.empty()) expected_ = found;
    ranks::agree([&] {
        checkAlways(std::ranges::equal(found, expected_, [](double a, double b) { return std::abs(a - b) < 1e-10; }),
                    "A batch gave other results than on its first run, under '{}'. Nothing was tuned. Please report "
                    "this as a fault in the library.",
                    describeValues(values.values));
    });
    return seconds;
}

std::vector<Setting> BatchTrial::kernels() {
    return {settings::blockSizeSettingOf("quest::batchEnergies"), settings::blockSizeSettingOf("quest::batchGradients"),
            settings::blockSizeSettingOf("quest::batchShots")};
}

}  // namespace quest::tuning
