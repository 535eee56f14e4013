/** @file
 * Writes a flat circuit, and puts off every decision until a step or an output needs it. Bits are given as formulas.
 *
 * A measurement waits past the steps that are diagonal in its qubit, and is left for sampling if nothing ever needs it.
 * A reset waits until its qubit is used again.
 */
#pragma once

#include <map>

#include "circuit/basis_tracker.hpp"
#include "circuit/step_table.hpp"

namespace quest::circuit {

class FlatWriter {
public:
    /// `keepsState` is as in FlattenOptions. Gates are positions in the table, which must outlive the writer.
    explicit FlatWriter(StepTable& table, bool keepsState = false) : table_(table), keepsState_(keepsState) {}

    [[nodiscard]] BitLogic& logic() { return logic_; }
    [[nodiscard]] std::int64_t numSteps() const { return std::ssize(circuit_.steps); }
    [[nodiscard]] int numQubits() const { return circuit_.numQubits; }

    /// The instruction that the next steps come from.
    void setLocation(Location location) { location_ = location; }

    /// The new qubit is at |0>.
    int addQubit();

    /// Whether resetting the qubit would need no decision of its own.
    [[nodiscard]] bool isInBasisState(int qubit) const { return basis_.isKnown(qubit) && !qubits_[qubit].awaitsReset; }

    void addGate(int gate, std::span<const int> qubits, Literal condition);
    void addChannel(const Channel& channel, std::span<const int> qubits, Literal condition);
    void flip(int qubit, Literal condition);
    void reset(int qubit, Literal condition);

    /// These two give 0 where the condition fails.
    Literal measure(int qubit, Literal condition);
    Literal chance(double probability, Literal condition);

    /// What is reported for a bit under readout error.
    Literal misread(Literal bit, FlipProbabilities flips);

    void countUses(std::size_t rule, Literal condition, Index count) { ruleUses_[{condition, rule}] += count; }

    /// The result lacks the table's gates and channels.
    FlatCircuit finish(std::span<const Literal> outputs) &&;

private:
    struct Qubit {
        Literal undrawn = never;  ///< A measurement that is waiting, unless it is `never`.
        bool awaitsReset = false;
        Location location = 0;         ///< Of what is waiting.
        std::int64_t measuredAt = -1;  ///< Its last step, if that is a measurement with no condition.
    };

    /// What a variable stands for.
    struct Source {
        enum class Kind : std::uint8_t { measurement, chance, misreading };

        Kind kind = Kind::measurement;
        int qubit = 0;
        Literal input = never;    ///< A chance's condition, or the bit that is misread.
        Literal formula = never;  ///< Of a misreading, in terms of chances.
        FlipProbabilities probabilities{};
        Location location = 0;
    };

    Literal addVariable(const Source& source);
    [[nodiscard]] std::optional<Source> undrawnSourceOf(Literal literal);
    int& decisionAt(Literal literal);
    int decisionOf(Literal literal);
    int conditionOf(Literal literal) { return literal == always ? -1 : decisionOf(literal); }
    std::optional<Literal> decide(Literal literal);
    std::optional<Literal> decideVariable(Literal literal, const Source& source);
    int addDecision(FlatStep step);
    void prepareOperands(std::span<const int> qubits, const StepShape& shape);
    void collapse(int qubit);
    FlatOutput outputOf(Literal bit);

    StepTable& table_;
    bool keepsState_;
    BitLogic logic_;
    FlatCircuit circuit_;
    Location location_ = 0;
    std::vector<Qubit> qubits_;
    BasisTracker basis_;  ///< A qubit that awaits a reset counts as |0>.
    std::vector<Source> sources_;
    std::vector<int> decisions_;  ///< For each literal, or -1.
    std::vector<Literal> wanted_;
    std::map<std::pair<Literal, std::size_t>, Index> ruleUses_;
    int notGate_ = -1;
};

}  // namespace quest::circuit
