/** @file
 * Takes a machine through every shot at once. Measured bits become formulas, and where the program branches on one,
 * the machine runs each side in turn, until the two meet again.
 *
 * A bit that one side stores becomes a formula of the condition. Any other variable that one side stores may be read
 * only on that side. What cannot be followed in this way, such as a loop on an outcome, makes the machine throw.
 */
#pragma once

#include <map>

#include "circuit/classical/symbolic_bits.hpp"
#include "circuit/machine.hpp"

namespace quest::circuit {

class BranchTracer {
public:
    /// The machine must be at its start. Both arguments must outlive the tracer.
    BranchTracer(Machine& machine, BitLogic& logic) : machine_(machine), logic_(logic) { machine.tracer_ = this; }
    BranchTracer(const BranchTracer&) = delete;
    BranchTracer& operator=(const BranchTracer&) = delete;
    ~BranchTracer() { machine_.tracer_ = nullptr; }

    /// Holds in the shots that reach the machine's present event.
    [[nodiscard]] Literal condition() const { return branches_.empty() ? always : branches_.back().condition; }

    /// Every measurement must be given its formula when its event is met.
    void supply(int measurement, Literal outcome);

    /// The formula of a value of kind `bit` or `measuredBit`.
    [[nodiscard]] Literal literalOf(const Value& bit) const;

    /// For the machine, before each step. Returns false if the machine should take the step itself.
    bool takeStep();

private:
    struct Branch {
        Literal condition = always;       ///< Of the side that is running.
        Literal otherCondition = always;  ///< Of the side that is waiting.
        std::vector<Value> otherStack{};
        std::uint32_t start = 0;
        std::uint32_t end = 0;
        std::size_t depth = 0;  ///< The number of frames.
        int side = 0;
        bool isSecondSide = false;
    };

    bool leaveSide();
    int openSide();
    void branchOn(const Instruction& instruction);
    void checkFlow(const Instruction& instruction);
    bool computeSymbolically(const Instruction& instruction);
    SymbolicBits resultOf(const Instruction& instruction, std::span<const Value> operands);

    void observe(Value& value) const;
    void abridge(const Instruction& instruction);
    void store(const Value& place, const Value& value);
    void storeBit(std::int64_t address, Literal bit);
    void clear(std::int64_t address);
    void noteWritten(std::int64_t address);
    void requireReadable(const Value& place) const;
    void requireReadable(std::int64_t address, std::int64_t numCells) const;
    [[nodiscard]] SymbolicBits bitsOf(const Value& value) const;

    Machine& machine_;
    BitLogic& logic_;
    std::vector<Literal> outcomes_;
    std::vector<Branch> branches_;
    std::vector<bool> isSideOpen_;
    std::map<std::int64_t, int> sideOfCell_;  ///< For each cell that holds what only some shots stored.
};

}  // namespace quest::circuit
