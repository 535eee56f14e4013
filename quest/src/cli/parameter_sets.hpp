/** @file
 * `quest run --params`, which runs a circuit for each set of values in a table and prints a row of results for each.
 */
#pragma once

#include "cli/arguments.hpp"
#include "cli/values_table.hpp"
#include "quest/include/batches.h"

namespace quest::cli {

class ParameterSets {
public:
    /// `text` is that of the arguments' file of sets. This needs no environment. Throws BadInput.
    ParameterSets(const RunArguments& arguments, Circuit circuit, CircuitOptions options, std::string_view text);

    ParameterSets(const ParameterSets&) = delete;
    ParameterSets& operator=(const ParameterSets&) = delete;
    ~ParameterSets();

    [[nodiscard]] bool areWorthGpu() const;

    /// Prints nothing until every set has run.
    void runAndPrint();

private:
    [[nodiscard]] qindex numSets() const { return std::ssize(table_.rows); }
    [[nodiscard]] std::span<const double> rowOf(const std::vector<double>& numbers, qindex set) const;
    [[nodiscard]] std::vector<std::string> outcomes() const;
    void run();
    void printCsv() const;
    void printJson() const;

    const RunArguments& arguments_;
    Circuit circuit_;
    CircuitOptions options_;
    std::vector<std::string> variables_;
    ValuesTable table_;
    std::vector<int> qubits_;                  ///< Of the probabilities.
    std::vector<SparsePauliSum> observables_;  ///< Empty if there is just one, which the options hold.

    // Each is empty unless it is wanted.
    std::vector<double> energies_;
    std::vector<double> jacobians_;
    std::vector<double> probabilities_;
    std::vector<ShotCounts> counts_;
};

}  // namespace quest::cli
