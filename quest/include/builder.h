/** @file
 * Builds a circuit from data, with no text. docs/circuits.md is the guide.
 * This is an addition to QuEST's API, and quest.h does not include it.
 *
 * A builder needs no environment, and one thread may use it at a time. Each call checks and copies its arguments. A
 * refused call leaves the builder as it was, and getCircuitFault() describes the refusal.
 *
 * Instructions are numbered from 0 in the order of their addition. Each gate is one, and so is each call that begins or
 * ends a block, but a declaration or an expression is not. In a list of qubits, the first is the lowest bit
 * of a matrix's row or an amplitude's index. Matrices are stored by rows.
 */
#ifndef QUEST_BUILDER_H
#define QUEST_BUILDER_H

#include "quest/include/circuit.h"

/// A circuit that is being built. Copies of the struct name the same builder.
typedef struct {
    qindex handle;
} CircuitBuilder;

/// A checked channel. It belongs to no circuit, so many can use it, and it may be destroyed while they do.
typedef struct {
    qindex handle;
} CircuitChannel;

/// The number of one of a builder's expressions. They are numbered from 1, so 0 stands for none.
typedef qindex CircuitExpr;

/// An angle is `expr` if that is not 0, and otherwise the constant `value`.
typedef struct {
    double value;
    CircuitExpr expr;
} CircuitAngle;

/// Turns a gate U into a controlled power of U. Wherever a pointer to this is taken, null stands for U itself. Always
/// set `power`, since 0 gives the identity. A matrix of more than 4 targets takes only whole powers.
typedef struct {
    const int* controls;
    const int* states;  ///< The value, 0 or 1, that each control must have. Null stands for all ones.
    int numControls;
    CircuitAngle power;  ///< 1 for U, and -1 for its inverse. A fraction gives the principal power.
} CircuitModifiers;

/// The type of an expression. An unsigned integer has a width, and wraps at it.
typedef enum { CIRCUIT_TYPE_BOOL = 0, CIRCUIT_TYPE_UINT = 1, CIRCUIT_TYPE_REAL = 2 } CircuitType;

QUEST_BEGIN_C_LINKAGE

/** @name Builders */

/// An empty circuit on `numQubits` qubits, which start at |0>.
CircuitBuilder createCircuitBuilder(int numQubits);

/// An independent copy, in which expressions keep their numbers.
CircuitBuilder createCloneCircuitBuilder(CircuitBuilder builder);

/// Frees a builder. The circuits that were made from it stay.
void destroyCircuitBuilder(CircuitBuilder builder);

/// The circuit so far, which later additions do not change. Every block must have been ended.
Circuit createCircuitFromBuilder(CircuitBuilder builder);

/// The number that the next instruction will have.
qindex getCircuitBuilderNumInstructions(CircuitBuilder builder);

/** @name Declarations */

/// Adds a register of `numBits` bits to each shot's outcome, and returns the number of its first. Bits are numbered
/// from 0 across all registers, and start at 0. A circuit that has no bits and no snapshot measures every qubit.
qindex addCircuitBits(CircuitBuilder builder, const char* name, qindex numBits);

/// Declares a real parameter, whose value comes with each run.
CircuitExpr addCircuitParam(CircuitBuilder builder, const char* name);

/// Declares an array of real parameters. It returns the first one's expression, and the others follow in order.
CircuitExpr addCircuitParamArray(CircuitBuilder builder, const char* name, qindex size);

/// Declares a variable that addCircuitStore() can change. It starts at zero. Only an integer uses `width`.
CircuitExpr addCircuitVariable(CircuitBuilder builder, CircuitType type, int width);

/** @name Expressions
 * An expression is evaluated where an instruction uses it. It may be used many times, and nested to any depth.
 */

/// A constant. An integer has `width` bits, of any number, in words of 64 with the lowest first.
CircuitExpr getCircuitExprOfBool(CircuitBuilder builder, bool value);
CircuitExpr getCircuitExprOfReal(CircuitBuilder builder, double value);
CircuitExpr getCircuitExprOfUint(CircuitBuilder builder, const unsigned long long* words, int width);

/// One bit as a bool, or several as an integer whose lowest bit is the first. Both can be stored to.
CircuitExpr getCircuitExprOfBit(CircuitBuilder builder, qindex bit);
CircuitExpr getCircuitExprOfBits(CircuitBuilder builder, const qindex* bits, int numBits);

/// Applies an operator or a function, spelt as in OpenQASM 3, to one operand (`second` is 0) or to two.
///
/// | Operands | Operations |
/// |---|---|
/// | Reals | `+ - * / **`, comparisons, `abs sin cos tan arcsin arccos arctan exp log sqrt`, and `-` of one |
/// | Integers | `+ - * / & \| ^ ~ << >>`, comparisons |
/// | Bools | `! && \|\| & \| ^ ~ == !=` |
/// | An integer and an index | `[]`, which gives one bit as a bool. It can be stored to if the integer can |
///
/// An integer result has the wider operand's width, or that of a shift's first. An integer is converted where a real or
/// a bool is wanted.
CircuitExpr getCircuitExprOfOperation(CircuitBuilder builder, const char* operation, CircuitExpr first,
                                      CircuitExpr second);

/// Converts to another type or width.
CircuitExpr getCircuitExprOfCast(CircuitBuilder builder, CircuitExpr operand, CircuitType type, int width);

/** @name Gates */

/// Adds one gate of the table, by its number there. `qubits` and `angles` have as many entries as that gate takes.
void addCircuitGate(CircuitBuilder builder, int gate, const int* qubits, const CircuitAngle* angles,
                    const CircuitModifiers* modifiers);

/// Adds many gates of the table, or none if one is refused. Their qubits and angles follow each other in two arrays,
/// whose sizes are given. `exprs` is null, or has an entry for each angle that replaces it unless it is 0.
void addCircuitGates(CircuitBuilder builder, const int* gates, qindex numGates, const int* qubits, qindex numQubits,
                     const double* angles, const CircuitExpr* exprs, qindex numAngles);

/// Adds a unitary matrix of any width, which is applied as it is. Noise rules know it by `name`, or as "unitary" if
/// that is null.
void addCircuitMatrix(CircuitBuilder builder, const int* targets, int numTargets, const qcomp* matrix,
                      const CircuitModifiers* modifiers, const char* name);

/// Adds a diagonal unitary of any width, given by its 2^numTargets elements.
void addCircuitDiagonal(CircuitBuilder builder, const int* targets, int numTargets, const qcomp* elements,
                        const CircuitModifiers* modifiers);

/// Adds 2^numSelectors unitary matrices, one after another. The one whose number the selectors spell acts on the
/// targets.
void addCircuitMultiplexer(CircuitBuilder builder, const int* targets, int numTargets, const int* selectors,
                           int numSelectors, const qcomp* matrices, const CircuitModifiers* modifiers);

/// Adds exp(-i angle P / 2), where P has the letter `paulis[k]`, one of IXYZ, on `qubits[k]`.
void addCircuitPauliRotation(CircuitBuilder builder, const char* paulis, const int* qubits, int numQubits,
                             CircuitAngle angle, const CircuitModifiers* modifiers);

/// Adds a single excitation on 2 qubits or a double one on 4. Let A be the basis state in which only the second half
/// of the qubits is 1, and B that in which only the first half is. With c and s the cosine and sine of angle / 2, A
/// becomes c A + s B, and B becomes c B - s A. Other basis states stay.
void addCircuitExcitation(CircuitBuilder builder, const int* qubits, int numQubits, CircuitAngle angle,
                          const CircuitModifiers* modifiers);

/// Adds the gates of a finished circuit, or their inverse, with its qubit k on `qubits[k]`. They are expanded with the
/// values that its parameters have now. A circuit that has anything but gates and terminal measurements is refused.
void addCircuitGatesOf(CircuitBuilder builder, Circuit circuit, const int* qubits, bool isInverse);

/** @name Channels */

/// A channel of `numOperators` Kraus matrices, one after another, which must preserve the trace.
CircuitChannel createKrausChannel(int numQubits, const qcomp* operators, qindex numOperators);

/// Applies string k with probability `probabilities[k]`, and otherwise nothing. The strings follow each other in
/// `paulis`, each with `numQubits` letters of IXYZ, the first for the channel's first qubit.
CircuitChannel createPauliChannel(int numQubits, const char* paulis, const double* probabilities, qindex numStrings);

/// The exponential of the sum of rates[k] (P rho P - rho), with the strings P given as above.
CircuitChannel createPauliLindbladChannel(int numQubits, const char* paulis, const double* rates, qindex numStrings);

/// Frees a channel.
void destroyCircuitChannel(CircuitChannel channel);

/// Adds a channel, on as many qubits as it has.
void addCircuitChannel(CircuitBuilder builder, CircuitChannel channel, const int* qubits, int numQubits);

/// Replaces the number t that these bits spell by r, with probability `probabilities[(t << numBits) + r]`.
void addCircuitReadoutError(CircuitBuilder builder, const qindex* bits, int numBits, const double* probabilities);

/** @name Preparation and measurement */

/// Resets the qubits, and puts them in the state of 2^numQubits amplitudes, which must be normalised.
void addCircuitStateVector(CircuitBuilder builder, const int* qubits, int numQubits, const qcomp* amps);

/// The same for a density matrix. The circuit is then simulated on a density matrix.
void addCircuitDensityMatrix(CircuitBuilder builder, const int* qubits, int numQubits, const qcomp* matrix);

/// Measures `qubits[k]` into `bits[k]`.
void addCircuitMeasurement(CircuitBuilder builder, const int* qubits, const qindex* bits, int numQubits);

/// Resets the qubits to |0>.
void addCircuitReset(CircuitBuilder builder, const int* qubits, int numQubits);

/** @name Classical control
 * A `begin` call opens a block, which holds the instructions up to the matching endCircuitBlock().
 */

/// Gives a variable, bits, or one bit of either, the value of an expression.
void addCircuitStore(CircuitBuilder builder, CircuitExpr place, CircuitExpr value);

/// The block runs if the condition is not zero.
void beginCircuitIf(CircuitBuilder builder, CircuitExpr condition);

/// Ends the block of an `if`, and opens one that runs otherwise.
void beginCircuitElse(CircuitBuilder builder);

/// The block runs for as long as the condition is not zero.
void beginCircuitWhile(CircuitBuilder builder, CircuitExpr condition);

/// The block runs once for each of the values, which is first stored to `variable` unless that is 0. Null stands for
/// the values 0 to numValues - 1.
void beginCircuitFor(CircuitBuilder builder, CircuitExpr variable, const qindex* values, qindex numValues);

/// Leaves the innermost loop, or goes on to its next turn.
void addCircuitBreak(CircuitBuilder builder);
void addCircuitContinue(CircuitBuilder builder);

/// Ends the innermost block.
void endCircuitBlock(CircuitBuilder builder);

/** @name Faults */

/// Why a call on a builder or a circuit was refused. Later releases may add codes.
typedef enum {
    CIRCUIT_FAULT_OTHER = 0,    ///< None of the rest.
    CIRCUIT_FAULT_OPERAND = 1,  ///< A qubit, a bit or an expression does not exist, repeats or has the wrong type.
    CIRCUIT_FAULT_NUMBER = 2,   ///< An angle is not finite, or numbers do not form a unitary, a channel or a state.
    CIRCUIT_FAULT_BLOCK = 3,    ///< Blocks do not match.
    CIRCUIT_FAULT_LIMIT = 4,    ///< A limit of docs/limits.md was passed.
    CIRCUIT_FAULT_MEMORY = 5,   ///< The state does not fit.
    CIRCUIT_FAULT_METHOD = 6    ///< The method of simulation, or a gradient, cannot serve the instruction.
} CircuitFaultCode;

/// A refusal, for a client that words its own messages.
typedef struct {
    CircuitFaultCode code;
    qindex instruction;  ///< The number of the instruction to blame, or -1.
    const char* cause;   ///< The message without that number. It lasts until this thread's next refusal.
    qindex reserved[4];
} CircuitFault;

/// Describes this thread's latest refusal. An error handler may call it.
CircuitFault getCircuitFault(void);

QUEST_END_C_LINKAGE

#endif
