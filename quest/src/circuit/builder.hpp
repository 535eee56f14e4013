/** @file
 * Builds a circuit from data: what quest/include/builder.h describes, in the library's own types.
 *
 * The methods that change the circuit throw CircuitError, and may leave it half changed. So they are called within
 * change(), which undoes a refused call. A location is an instruction's number.
 */
#pragma once

#include "circuit/builder_expressions.hpp"
#include "circuit/machine.hpp"

namespace quest::circuit {

/// No gate of the table takes more.
inline constexpr std::size_t maxTableAngles = 4;

struct Angle {
    double value = 0;
    ExprId expression = 0;  ///< If not 0, it replaces the value.
};

struct GateModifiers {
    std::span<const int> controls{};
    std::span<const int> states{};  ///< Empty stands for all ones.
    Angle power{1};
};

class Builder {
public:
    explicit Builder(int numQubits);

    [[nodiscard]] Index numInstructions() const { return numInstructions_; }
    [[nodiscard]] const Program& program() const { return code_.program(); }

    /// The circuit so far.
    [[nodiscard]] Program finish() const;

    /// Runs `body`, and undoes all that it did if it throws. A refusal of an instruction is given its number.
    template <typename Body>
    auto change(bool isInstruction, const Body& body) {
        const Sizes before = sizes();
        try {
            return body(*this);
        } catch (...) {
            undoAndRethrow(before, isInstruction);
        }
    }

    // builder.cpp: declarations, and the instructions that are neither gates nor control.
    Index addBits(std::string name, Index count);
    ExprId addParameter(std::string name);
    ExprId addParameters(std::string name, Index count);
    void addChannel(std::shared_ptr<const Channel> channel, std::span<const int> qubits);
    void addReadoutError(std::span<const long long> bits, const double* probabilities);
    void addPreparation(std::span<const int> qubits, const NativeComplex* elements, bool isDensityMatrix);
    void addMeasurement(std::span<const int> qubits, std::span<const long long> bits);
    void addReset(std::span<const int> qubits);
    Index addSnapshot(SnapshotRequest request);

    // builder_gates.cpp
    void addGate(int gate, std::span<const int> qubits, std::span<const Angle> angles, const GateModifiers& modifiers);
    void addMatrices(NativeGate::Kind kind, std::string name, std::span<const int> targets,
                     std::span<const int> selectors, const NativeComplex* elements, const GateModifiers& modifiers);
    void addPauliRotation(const char* paulis, std::span<const int> qubits, Angle angle, const GateModifiers& modifiers);
    void addExcitation(std::span<const int> qubits, Angle angle, const GateModifiers& modifiers);
    void addGatesOf(const Program& source, const InputValues& inputs, std::span<const int> qubits, bool isInverse);

    // builder_control.cpp: expressions and classical control.
    ExprId addVariable(ExprType type) { return expressions_.addVariable(code_, type); }
    ExprId expressionOfBool(bool value);
    ExprId expressionOfReal(double value);
    ExprId expressionOfInteger(std::span<const unsigned long long> words, ExprType type);
    ExprId expressionOfBit(Index bit) { return expressions_.addBit(addressOf(bit)); }
    ExprId expressionOfBits(std::span<const long long> bits);
    ExprId expressionOfOperation(std::string_view spelling, ExprId first, ExprId second);
    ExprId expressionOfCast(ExprId operand, ExprType type) { return expressions_.addCast(operand, type); }
    void addStore(ExprId place, ExprId value);
    void beginIf(ExprId condition);
    void beginElse();
    void beginWhile(ExprId condition);
    void beginFor(ExprId variable, const long long* values, Index count);
    void addLoopExit(bool isBreak);
    void endBlock();

private:
    struct Block {
        enum class Kind : std::uint8_t { ifBody, elseBody, loop };

        Kind kind = Kind::loop;
        Location opening = 0;
        std::uint32_t skip = 0;  ///< The jump over the body of an `if` or an `else`.
    };

    struct Sizes {
        ProgramBuilder::Sizes code;
        Expressions::Sizes expressions;
        std::size_t bits;
        Location instructions;
    };

    [[nodiscard]] Sizes sizes() const;
    [[noreturn]] void undoAndRethrow(const Sizes& before, bool isInstruction);

    /// The location of the instruction that is being added. Its method ends by counting it.
    [[nodiscard]] Location current() const { return numInstructions_; }

    void checkQubits(std::span<const int> qubits) const;
    [[nodiscard]] std::uint32_t addressOf(Index bit) const;
    [[nodiscard]] Value referencesTo(std::span<const long long> bits) const;
    std::uint32_t declareInput(std::string name, const Type& type);

    void emitAngle(Angle angle);
    void addRotation(NativeGate native, std::span<const int> qubits, Angle angle, const GateModifiers& modifiers);
    void addEvent(const Event& event, int gate);

    ProgramBuilder code_{Sources{}};
    Expressions expressions_;
    Location numInstructions_ = 0;
    std::vector<std::uint32_t> addressOfBit_;
    std::vector<Block> blocks_;
    std::unordered_map<std::string, int> gateOfRotation_;  ///< By its Pauli letters, or an excitation's name.
};

/// Copies 2^numIndexBits finite numbers, after checking that so many can exist.
std::vector<Complex> copiedElements(const NativeComplex* elements, std::size_t numIndexBits);

}  // namespace quest::circuit
