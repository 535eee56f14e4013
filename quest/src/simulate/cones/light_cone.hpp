/** @file
 * Finds the steps that an observable depends on. A step that commutes with the observable, as it is at that point on
 * the way back, is left out. Any longer list of the circuit's steps gives the same expectation, so cones can be joined.
 */
#pragma once

#include "simulate/cones/effects.hpp"

namespace quest::circuit::cones {

struct LightCone {
    std::vector<int> qubits;  ///< Ascending. The observable's other qubits stay at |0>.
    std::vector<int> blocks;  ///< Ascending, as ConeFinder numbers them.
};

/// The time for one cone grows with the steps on that cone's qubits, and not with the circuit.
class ConeFinder {
public:
    struct Factor {
        int qubit = 0;
        Letters letters = 0;
    };

    /// The steps must outlive this object.
    ConeFinder(std::span<const Step> steps, int numQubits);

    /// A qubit may have several factors, for the cone of several terms together.
    LightCone find(std::span<const Factor> observable);

    /// The positions of a cone's steps, in an order in which they may be applied.
    [[nodiscard]] std::vector<int> stepsOf(const LightCone& cone) const;

    [[nodiscard]] const Effect& effectOf(int step) const { return *effectOfStep_[step]; }

    /// The blocks that all searches so far have looked at.
    [[nodiscard]] Index numVisits() const { return numVisits_; }

private:
    struct Operand {
        int qubit = 0;
        int previous = -1;  ///< The block before this one on the qubit.
        Letters letters = 0;
    };

    /// One step, or a diagonal that is written as diagonal blocks between two equal CNOTs.
    struct Block {
        const Effect* effect = nullptr;
        Index firstOperand = 0;
        int numOperands = 0;
        int firstStep = 0;  ///< `nextStep_` leads on to `lastStep`.
        int lastStep = 0;
        bool isDiagonal = false;
    };

    [[nodiscard]] std::span<const Operand> operandsOf(int block) const;
    [[nodiscard]] int before(int block, int qubit) const;
    void addStep(int step);
    void addBlock(Block block, std::span<const Factor> factors);
    bool closeDiagonal(int cnot);
    [[nodiscard]] std::vector<int> blocksSinceCnot(int control, int target) const;
    void carryThrough(int block, LightCone& cone);

    std::span<const Step> steps_;
    Effects effects_;
    std::vector<const Effect*> effectOfStep_;
    std::vector<int> nextStep_;
    std::vector<Block> blocks_;
    std::vector<Operand> operands_;
    std::vector<int> lastBlock_;  ///< For each qubit, or -1.
    std::vector<Factor> factors_;

    // For each qubit. They are all 0 between searches.
    std::vector<Letters> letters_;
    std::vector<bool> isInCone_;
    Index numVisits_ = 0;
};

}  // namespace quest::circuit::cones
