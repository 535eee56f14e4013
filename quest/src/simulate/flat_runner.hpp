/** @file
 * Takes a state vector through a flat circuit, and stops at each draw. It draws as core/backend/shot_batch.hpp
 * describes, so a ShotRunner gives a shot the same history.
 */
#pragma once

#include "circuit/flat_circuit.hpp"
#include "simulate/shots/waves.hpp"
#include "simulate/trajectory.hpp"

namespace quest::circuit {

/// A step on the qubits of a register.
struct PlacedStep {
    const FlatStep* step = nullptr;
    std::vector<int> places{};

    /// A gate that is one operation; or a narrow Kraus channel's first branch, as it acts without a read.
    std::optional<Operation> operation{};
};

/// The work that all shots would otherwise repeat.
struct PlacedCircuit {
    /// The circuit's qubit q is the register's qubit places[q], as in RunContext. Both must outlive this.
    PlacedCircuit(const FlatCircuit& circuit, std::span<const int> qubitPlaces);

    /// The event of a gate step, on the circuit's qubits.
    [[nodiscard]] Event eventOf(const FlatStep& step) const;

    const FlatCircuit& flat;
    std::span<const int> places;
    std::vector<PlacedStep> steps;
};

/// A runner can be copied, and the copy continues from the same draw, given a copy of the register's state. Its
/// functions are those of TrajectoryRunner.
class FlatRunner {
public:
    explicit FlatRunner(const PlacedCircuit& circuit) : circuit_(&circuit) {}

    Stop advance(Register& state, Index pauseAt);
    void weighBranches(Register& state, std::vector<Real>& probabilities, std::vector<Real>& weights) const;
    void take(Register& state, const Decision& decision);
    void setSkipping(bool isSkipping) { isSkipping_ = isSkipping; }

    [[nodiscard]] std::uint64_t drawNumber() const { return quest::drawNumber(std::ssize(decisions_), isReading_); }
    [[nodiscard]] Index numOperations() const { return numOperations_; }
    [[nodiscard]] Location location() const { return current().step->location; }
    [[nodiscard]] bool isNormalised() const { return isNormalised_; }

    /// Those made so far.
    [[nodiscard]] std::span<const ShotDecision> decisions() const { return decisions_; }

    /// At a draw: where the shots that take this branch leave the others.
    [[nodiscard]] Departure departureTo(int branch) const;

private:
    [[nodiscard]] const PlacedStep& current() const { return circuit_->steps[position_]; }
    [[nodiscard]] bool holds(int decision) const { return decisions_[decision].branch() != 0; }
    [[nodiscard]] bool callsForRead(int branch) const;
    void applyGateStep(Register& state);
    void applyChannelBranch(Register& state, const Decision& decision);
    void apply(Register& state, Operation operation);

    const PlacedCircuit* circuit_;
    std::size_t position_ = 0;
    std::vector<ShotDecision> decisions_;
    Index numOperations_ = 0;
    bool isReading_ = false;  ///< Whether the present fork is at its second draw.
    bool isNormalised_ = true;
    bool isSkipping_ = false;
};

}  // namespace quest::circuit
