/** @file
 * The angles that a circuit's cones take as their variables, for several sets at a time, and the chain rule that leads
 * from them back to the circuit's own variables.
 */
#pragma once

#include "simulate/batches/formula_tape.hpp"

namespace quest::circuit::cones {

/// Works out a tape's formulas on the host.
class Angles {
public:
    /// The tape must outlive this object.
    Angles(const FormulaTape& tape, Index numVariables);

    /// The numbers that each set needs.
    [[nodiscard]] Index rowSize() const { return numVariables_ + std::ssize(tape_.steps()); }

    /// `values` has a row for each set. All the slopes start at 0.
    void assign(const double* values, Index numSets, bool hasSlopes);

    /// Fills a row for each set. A set for which some formula is not finite gets zeros.
    void read(std::span<const Node> nodes, std::vector<double>& angles) const;
    void addSlopes(std::span<const Node> nodes, std::span<const double> slopes);

    /// Writes a row for each set.
    void backPropagate(double* gradients);

    /// Whether the set's formulas are all finite, and after backPropagate their derivatives too.
    [[nodiscard]] bool isFinite(Index set) const { return isFinite_[set] != 0; }

private:
    const FormulaTape& tape_;
    Index numVariables_;
    Index numSets_ = 0;
    std::vector<double> numbers_;
    std::vector<double> slopes_;
    std::vector<char> isFinite_;
};

}  // namespace quest::circuit::cones
