/** @file
 * A parsed or built circuit: code for the stack machine of circuit/machine.hpp.
 *
 * A program never changes, so one parse serves every shot and every set of parameters. It grows with the text and not
 * with the number of gates that the text expands to.
 */
#pragma once

#include <cstdint>
#include <unordered_map>

#include "circuit/classical/memory.hpp"
#include "circuit/operands.hpp"
#include "core/operations/small_matrices.hpp"
#include "io/sources.hpp"

namespace quest::circuit {

/// The limits that stop a runaway circuit. docs/limits.md states them.
struct Limits {
    std::int64_t sourceBytes = std::int64_t{2} << 30;  ///< The size of a file and all that it includes.
    int includeDepth = 32;
    int includes = 1024;
    int nesting = 200;                    ///< The depth of blocks, brackets and operators, counted together.
    int qubits = 4096;                    ///< Declared qubits. Only those that gates act on are simulated.
    std::int64_t variableSize = 1 << 22;  ///< The elements of all live variables, or of one value.
    int callDepth = 1000;
    std::int64_t whileIterations = 1'000'000;  ///< In one shot.
    std::int64_t steps = 100'000'000;          ///< In one shot, beyond one pass over the file.
    std::int64_t recordedGates = 10'000'000;   ///< In a circuit that is differentiated.
};

/// Each comment gives the use of the operands a, b and c, and the change to the stack.
enum class Opcode : std::uint8_t {
    // These replace b operands by a result and change nothing else, so the parser applies them to constants.
    unary,        ///< Operator a.       x -> y
    binary,       ///< Operator a.       x y -> z
    function,     ///< Function a.       arguments -> result
    convert,      ///< Type a.           x -> y
    expect,       ///< Type a.           Qubits or an array, passed by reference -> the same, checked
    select,       ///<                   whole selectors -> part
    concatenate,  ///<                   x y -> list
    makeList,     ///<                   values -> list
    makeRange,    ///<                   start [step] end -> range
    sizeOf,       ///<                   whole dimension -> size

    constant,       ///< Constant a.     -> value
    input,          ///< Input a.        -> value
    reference,      ///< Cell a.         -> place
    alias,          ///< Cell a.         -> what `bind` put there
    bind,           ///< Cell a.         anything ->
    clear,          ///< Cell a.
    load,           ///<                 place -> value
    observe,        ///<                 value -> the same, with its measurements drawn
    store,          ///<                 place value ->
    storeReversed,  ///<                 value place ->
    abridge,        ///< b bits from cell a on.  -> the first c of them, and then whether any other is set
    duplicate,      ///<                 x -> x x
    discard,        ///<                 x ->

    jump,         ///< To b.
    jumpIfFalse,  ///< To b.             condition ->
    jumpIfTrue,   ///< To b.             condition ->
    repeat,       ///< To b, as one iteration of a while loop.
    iterate,      ///< Cell a holds the items and the next cell a count.   -> item, or a jump to b
    call,         ///< Routine a.        arguments -> result
    leave,
    lackResult,  ///< The end of a subroutine that should have returned a value.
    halt,

    fixedGate,  ///< Gate a, with angles from b on and qubits from c on.
    gate,       ///< Site a.             exponents, angles, operands ->
    measure,    ///<                     qubits -> bits
    reset,      ///<                     qubits ->

    // These act on b qubits, from c on.
    channel,      ///< Channel a.
    preparation,  ///< Preparation a.

    snapshot,      ///< Snapshot a.
    readoutError,  ///< Readout error a.    list of bits, whose measurements need not be drawn -> list of bits
};

struct Instruction {
    Opcode opcode = Opcode::halt;
    bool isLocal = false;  ///< Whether a cell is counted from the running routine's frame.
    Location location = 0;
    std::uint32_t a = 0;
    std::uint32_t b = 0;
    std::uint32_t c = 0;
};

/// The body of a subroutine or a gate.
struct Routine {
    std::uint32_t entry = 0;
    Memory frame{};  ///< Its variables, zeroed. A gate's parameters come first.
};

/// A gate is built in, or defined by a body or by a matrix. A built-in gate has the same position in Program::gates as
/// in builtinGates().
struct Gate {
    std::string name;
    int numParameters = 0;
    int numQubits = 0;
    int routine = -1;  ///< In the body, qubit k stands for the gate's operand k.
    Matrix matrix{};
    std::shared_ptr<const NativeGate> native{};
    std::int64_t expandedSize = 1;  ///< The built-in gates in the body, ignoring loops and powers. It saturates.
};

/// The built-in gates, and then a program's own. Programs that have none of their own share one list.
class GateList {
public:
    const Gate& operator[](std::size_t position) const { return all()[position]; }
    [[nodiscard]] std::size_t size() const { return all().size(); }
    [[nodiscard]] auto begin() const { return all().begin(); }
    [[nodiscard]] auto end() const { return all().end(); }
    [[nodiscard]] auto rbegin() const { return all().rbegin(); }
    [[nodiscard]] auto rend() const { return all().rend(); }

    void append(Gate gate);
    Gate& added(std::size_t position) { return own_[position]; }
    void truncate(std::size_t size) { own_.resize(std::min(size, own_.size())); }

private:
    static const std::vector<Gate>& builtins();
    [[nodiscard]] const std::vector<Gate>& all() const { return own_.empty() ? *builtins_ : own_; }

    const std::vector<Gate>* builtins_ = &builtins();
    std::vector<Gate> own_;  ///< Empty, or a copy of the built-in gates with others after it.
};

enum class Modifier : std::uint8_t { control, negativeControl, inverse, power };

/// A use of a gate that has modifiers, whole qubit registers, or operands that are known only at run time.
struct GateSite {
    int gate = 0;
    int numOperands = 0;
    std::vector<Modifier> modifiers{};  ///< As written, with one entry for each control.
};

struct Input {
    std::string name;
    Type type;
};

struct BitRegister {
    std::string name;
    std::int64_t address = 0;
    std::int64_t size = 0;
};

/// Qubits from `first` on were declared at `location`; a physical qubit is declared by its first use.
struct QubitDeclaration {
    int first = 0;
    Location location = 0;
};

/// The terminal measurements of these qubits are in another basis than Z.
struct MeasurementBasis {
    std::vector<int> qubits;
    Matrix rotation;  ///< Rotates that basis to the Z basis. The first qubit is its lowest bit.
    Location location = 0;
};

struct Program {
    Sources sources;
    std::vector<std::string> includePaths;  ///< Without the built-in libraries.
    Limits limits;

    std::vector<Instruction> code;
    std::vector<Value> constants;
    std::vector<Type> types;
    std::vector<double> angles;
    std::vector<int> qubits;
    std::vector<GateSite> sites;
    GateList gates;
    std::vector<Routine> routines;
    std::vector<std::shared_ptr<const Channel>> channels;
    std::vector<std::shared_ptr<const Preparation>> preparations;
    std::vector<std::shared_ptr<const ReadoutError>> readoutErrors;
    std::vector<SnapshotRequest> snapshots;
    Memory globals;

    std::vector<Input> inputs;
    std::unordered_map<std::string, std::uint32_t> inputOfName;
    std::vector<BitRegister> registers;
    std::vector<QubitDeclaration> declarations;
    int numQubits = 0;
    std::vector<bool> mayBeDisturbed;  ///< For each qubit, whether any run could apply a gate to it.
    bool hasMeasurement = false;       ///< A built circuit that has bits counts as measuring, so that it reports them.
    bool hasDelayStatement = false;
    std::vector<MeasurementBasis> bases;  ///< No two share a qubit.
};

/// A circuit without measurements, or without bits to keep them in, measures every qubit, unless it has a snapshot.
inline bool measuresEveryQubit(const Program& program) {
    return program.numQubits > 0 && program.snapshots.empty() && (!program.hasMeasurement || program.registers.empty());
}

/// A hash of the text or, for a built program, of its contents. The time is linear in either.
std::uint64_t fingerprintOf(const Program& program);

class Tape;

/// Applies one of the opcodes that depend on the stack alone.
void compute(const Instruction& instruction, std::vector<Value>& stack, const Memory& memory, const Program& program,
             Tape* tape = nullptr);

/// The qubits of each application of a gate. Operands that are qubit registers are stepped through together.
std::vector<std::vector<int>> broadcast(std::span<const Value> operands, const Memory& memory);

void checkDistinct(std::span<const int> qubits);

/// A gate's parameter or exponent, which must be finite.
double toFiniteReal(const Value& value);

}  // namespace quest::circuit
