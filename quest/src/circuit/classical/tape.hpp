/** @file
 * Records how a program's numbers depend on its variables, so that back-propagation applies the chain rule to them all
 * at once.
 *
 * A value that depends on a variable carries the number of its node. Nodes 1 to n are the variables themselves.
 */
#pragma once

#include <span>

#include "circuit/classical/operators.hpp"

namespace quest::circuit {

/// Whether any of the values, or of their elements, has a node.
bool isAnyTraced(std::span<const Value> values);

class Tape {
public:
    explicit Tape(std::int64_t numVariables) : numVariables_(numVariables), nodes_(numVariables + 1) {}
    Tape(const Tape&) = delete;
    Tape& operator=(const Tape&) = delete;
    virtual ~Tape() = default;

    /// Both overloads give `result` a node if an operand has one, and refuse a step that has no derivative.
    virtual void record(Operator operation, std::span<const Value> operands, Value& result);
    virtual void record(const Function& function, std::span<const Value> arguments, Value& result);

    /// Adds to the partial derivative of the final result with respect to a node.
    void addSlope(Node node, double slope) { nodes_[node].slope += slope; }

    /// A node through which alone this one depends on the variables, and this one's derivative by it.
    [[nodiscard]] std::pair<Node, double> sourceOf(Node node) const;

    /// Writes the derivative of the final result by each variable. It can be called once.
    void backPropagate(std::span<double> gradient);

private:
    struct Entry {
        std::array<Node, 2> operands{};
        Slopes byOperand{};
        bool isReal = true;
        std::complex<double> slope{};  ///< A change dz of the node changes the final result by Re(slope dz).
    };

    void append(std::span<const Value> operands, Slopes slopes, Value& result);

    std::int64_t numVariables_;
    std::vector<Entry> nodes_;
};

}  // namespace quest::circuit
