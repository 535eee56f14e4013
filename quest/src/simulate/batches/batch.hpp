/** @file
 * Runs a program for many sets of values. batches.h describes the arrays.
 *
 * A batch is divided into queries, each of which finds one kind of result for every set. A query is itself a Batch,
 * which writes to its arrays as it goes.
 */
#pragma once

#include "circuit/variables.hpp"
#include "simulate/options.hpp"

namespace quest::circuit {

using Observables = std::vector<std::shared_ptr<const SparseSum>>;

struct Batch {
    const Program& program;
    const Variables& variables;
    const InputValues& inputs;

    Index numSets = 1;
    bool isOnDevice = false;
    bool mayWriteEarly = false;
    Observables observables{};
    std::vector<int> qubits{};  ///< Of the probabilities.

    const double* values = nullptr;  ///< If null, every set has those of `inputs`.
    const double* initialStates = nullptr;
    const double* weights = nullptr;
    const unsigned long long* seeds = nullptr;

    double* energies = nullptr;
    double* errors = nullptr;
    double* gradients = nullptr;
    double* jacobians = nullptr;
    double* probabilities = nullptr;
    double* states = nullptr;
    double* densityMatrices = nullptr;
    Counts* counts = nullptr;  ///< These may be written early in any case.
};

/// As runQuery in query.hpp, to which it may pass parts of the query.
using QueryRunner = std::optional<RunResult> (*)(const Batch& query, const RunOptions& options);

/// The options' values and observable are not used. The result describes the last set, but its time is the total.
RunResult runBatch(const Batch& batch, RunOptions options, QueryRunner runner);

}  // namespace quest::circuit
