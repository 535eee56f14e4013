/** @file
 * Makes a Program: its code, constants, cells, jumps, gate calls and declarations. Nothing else writes to one.
 *
 * It has two clients, the OpenQASM parser and the Builder of builder.hpp. Each checks its own input, since only it can
 * word the message. This class refuses only what passes a limit, and the client adds the position.
 */
#pragma once

#include <optional>
#include <utility>

#include "circuit/program.hpp"

namespace quest::circuit {

/// Where a variable is kept.
struct Cell {
    std::uint32_t address = 0;
    bool isLocal = false;  ///< Whether the address is counted from the running routine's frame.
};

class ProgramBuilder {
public:
    /// The sizes of the code and the constants at one moment, so that what is emitted later can be discarded.
    struct Mark {
        std::size_t code;
        std::size_t constants;
    };

    /// The sizes of all that a statement outside every routine can add to.
    struct Sizes {
        Mark mark;
        std::size_t types, angles, qubits, sites, gates, channels, preparations, readoutErrors, snapshots;
        std::size_t inputs, registers, loops;
        std::int64_t globals;
    };

    explicit ProgramBuilder(Sources sources, const Limits& limits = {});

    [[nodiscard]] const Program& program() const { return program_; }
    [[nodiscard]] Sources& sources() { return program_.sources; }

    /// Ends the code, and finds the qubits that it may disturb.
    [[nodiscard]] Program finish(Location end) &&;

    // Code.
    [[nodiscard]] std::uint32_t here() const { return static_cast<std::uint32_t>(program_.code.size()); }
    std::uint32_t emit(Opcode opcode, Location location, std::size_t a = 0, std::size_t b = 0, std::size_t c = 0);
    void emitOnCell(Opcode opcode, Location location, Cell cell);
    void landHere(std::uint32_t jump) { program_.code[jump].b = here(); }

    /// Makes the jump at `placeholder` run the code from `start` on, and then go on after itself.
    void linkTo(std::uint32_t placeholder, std::uint32_t start);

    [[nodiscard]] Mark mark() const { return {program_.code.size(), program_.constants.size()}; }
    void cutBackTo(const Mark& mark);
    [[nodiscard]] Sizes sizes() const;
    void cutBackTo(const Sizes& sizes);

    // Constants. Code that is constant is one `constant` instruction, which names the last constant.
    std::uint32_t addConstant(Value value);
    void emitConstant(Value value, Location location);
    Value takeConstant();
    void emitConversion(Opcode opcode, Location location, const Type& type);

    /// Takes back the last instruction and the constants that are its operands, and returns its result.
    Value takeComputed();

    /// The `constant` at `position` is a place, whose value will only be compared with `other`. If that is a wide
    /// register, this makes the instruction give a few bits that compare alike, and returns true.
    bool abridge(std::uint32_t position, const Value& other);

    // Declarations.
    Cell allocate(const Type& type);
    int declareQubits(std::int64_t count, Location location);
    void declareBits(std::string name, Cell cell, std::int64_t size);
    std::uint32_t declareInput(std::string name, const Type& type);
    void noteInclude(std::string path) { program_.includePaths.push_back(std::move(path)); }
    void noteDelayStatement() { program_.hasDelayStatement = true; }
    void setHasMeasurement(bool hasMeasurement) { program_.hasMeasurement = hasMeasurement; }
    void setBases(std::vector<MeasurementBasis> bases) { program_.bases = std::move(bases); }

    // Routines, which do not nest. The code that surrounds a routine jumps over it.
    std::uint32_t beginSubroutine(Location location);
    int beginGateDefinition(Gate gate, Location location);
    void endRoutine();

    // Loops. The condition of a while loop stands between its `top` and the call that begins it.
    void beginWhile(std::uint32_t top, Location condition, Location location);

    /// Takes a range or a list from the stack. Each turn starts with an item on the stack.
    void beginFor(Location location);
    [[nodiscard]] bool isInLoop() const { return loops_.size() > numHiddenLoops_; }
    void emitLoopExit(bool isBreak, Location location);
    void endLoop();

    /// Code that will be discarded must not jump out of the loops around it. showLoops() takes what this returns.
    std::size_t hideLoops() { return std::exchange(numHiddenLoops_, loops_.size()); }
    void showLoops(std::size_t numHidden) { numHiddenLoops_ = numHidden; }

    // Quantum instructions.
    int addGate(Gate gate);
    void emitFixedGate(int gate, std::span<const double> angles, std::span<const int> qubits, Location location);

    /// Applies a gate to the exponents, angles and operands on the stack. If those are all constant, the operands are
    /// checked now, and a plain call becomes one `fixedGate`.
    void emitGate(GateSite site, Location location, bool isConstant);

    void emitChannel(std::shared_ptr<const Channel> channel, std::span<const int> qubits, Location location);
    void emitPreparation(std::shared_ptr<const Preparation> state, std::span<const int> qubits, Location location);
    void emitReadoutError(std::shared_ptr<const ReadoutError> error, Location location);
    void emitSnapshot(SnapshotRequest request, Location location);

private:
    struct Loop {
        std::uint32_t top = 0;
        Opcode backEdge = Opcode::jump;
        Location location = 0;
        std::vector<std::uint32_t> breaks{};
        std::vector<std::uint32_t> continues{};
    };

    void countExpansion(int gate, bool hasPower);
    void emitOnQubits(Opcode opcode, Location location, std::size_t a, std::size_t b, std::span<const int> qubits);
    void findDisturbedQubits();

    Program program_;
    std::vector<Loop> loops_;
    std::size_t numHiddenLoops_ = 0;
    std::optional<std::uint32_t> jumpOverRoutine_;
    std::optional<int> currentGate_;
    std::vector<std::pair<std::uint32_t, std::uint32_t>> gateBodies_;  ///< The first instruction and the end of each.
};

}  // namespace quest::circuit
