/** @file
 * `quest run --params`, which runs a circuit for each set of values in a table and prints a row of results for each.
 */
#pragma once

#include "cli/arguments.hpp"
#include "cli/values_table.hpp"

namespace quest::cli {

class ParameterSets {
public:
    /// `text` is that of the arguments' file of sets. This needs no environment. Throws BadInput.
    ParameterSets(const RunArguments& arguments, Circuit circuit, CircuitOptions options, std::string_view text);

    [[nodiscard]] bool areWorthGpu() const;

    /// Prints nothing until every set has run.
    void runAndPrint();

private:
    [[nodiscard]] qindex numSets() const { return std::ssize(table_.rows); }
    [[nodiscard]] std::span<const double> rowOf(const std::vector<double>& numbers, qindex set) const;
    void findEnergies();
    void findCounts();
    void printCsv() const;
    void printJson() const;

    const RunArguments& arguments_;
    Circuit circuit_;
    CircuitOptions options_;
    std::vector<std::string> variables_;
    ValuesTable table_;

    std::vector<double> energies_;
    std::vector<double> gradients_;
    std::vector<std::vector<std::pair<std::string, qindex>>> counts_;
};

}  // namespace quest::cli
