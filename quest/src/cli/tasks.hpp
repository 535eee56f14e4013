/** @file
 * What `quest bench` times: a built-in circuit, a user's file, an energy or a batch of shots.
 */
#pragma once

#include <functional>

#include "cli/arguments.hpp"
#include "cli/gate_list.hpp"

namespace quest::cli {

struct Task {
    std::string name;
    int numQubits = 0;
    std::optional<GateList> gates;  ///< Only a built-in circuit has them.
    bool isFile = false;

    /// Starts from a dense state, so that nothing gains from sparsity.
    std::function<void(Qureg)> prepare;

    /// Returns its result, if it has one besides the state.
    std::function<std::optional<double>(Qureg)> run;
};

/// Reads every file, and needs no environment. Throws BadInput.
std::vector<Task> tasksOf(const BenchArguments& arguments);

/// The Hamiltonian of the energy workload. It is shaped like a molecule's: every Z and ZZ, one single excitation for
/// each qubit, and then double excitations.
PauliStrSum molecularSum(int numQubits, std::size_t numTerms);

}  // namespace quest::cli
