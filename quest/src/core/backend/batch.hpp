/** @file
 * One small circuit, to be run for many sets of values at once. Each set is a member of the batch.
 *
 * The circuit's structure is planned once. Its angles are formulas of the variables, which the device works out for
 * each member, and a member's state stays on chip from its preparation to its result. Device code includes this, so it
 * is C++17.
 */
#pragma once

#include <memory>
#include <vector>

#include "core/operations/operation.hpp"

namespace quest {

/// One step of the formulas. Numbers 0 to numVariables - 1 are the variables, and step k gives number numVariables + k.
struct FormulaStep {
    enum class Kind : std::uint8_t {
        constant,
        affine,  ///< scale * first + offset
        add,
        subtract,
        multiply,
        divide,
        power,
        abs,
        sin,
        cos,
        tan,
        arcsin,
        arccos,
        arctan,
        exp,
        log,
        sqrt,
    };

    Kind kind = Kind::constant;
    int first = 0;  ///< The operands are earlier numbers.
    int second = 0;
    double scale = 1;
    double offset = 0;  ///< Also the value of a constant.
};

/// Where the controls hold, exp(-i angle P / 2), with angle = scale * (the number `number`) + offset. P may be the
/// identity, which gives a phase.
struct VariableRotation {
    PauliMasks string;
    Controls controls;
    int number = 0;
    double scale = 1;
    double offset = 0;
};

/// A rotation, or an operation that is the same for all members. Only that of a density matrix need not be unitary.
struct BatchGate {
    bool isVariable = false;
    VariableRotation rotation{};
    Operation fixed{};
};

/// A density matrix of n qubits is a vector of 2n, with the row in the low bits. Its gates act on that vector, and its
/// observables and outputs are in terms of the n qubits. For a gradient, each of its operations must have an inverse.
struct BatchCircuit {
    int numQubits = 0;  ///< Of the vector.
    bool isDensityMatrix = false;
    int numVariables = 0;
    std::vector<FormulaStep> formulas;
    std::vector<BatchGate> gates;
    std::vector<std::vector<PauliTerm>> observables;  ///< With real weights. There may be none.
};

/// What is wanted of each member besides its energies.
struct BatchSpec {
    Precision precision = Precision::fp64;  ///< The least that is asked for. A runner may compute in more.
    bool isMultithreaded = false;
    bool hasInitialStates = false;  ///< Otherwise every member starts in the zero state.

    bool wantsGradients = false;  ///< If so, none of the following is wanted.
    bool wantsStates = false;     ///< Global phase is kept only if so.
    bool wantsProbabilities = false;
    std::vector<int> measuredQubits{};  ///< For the probabilities. The first is the lowest bit of an outcome.
    Index numSamples = 0;
};

/// Each array has a row for each member, and is null unless the spec calls for it. Complex numbers are pairs of parts.
struct BatchArrays {
    Index numMembers = 0;
    bool isOnDevice = false;  ///< Whether the arrays are in a GPU runner's own memory. Their contents must be ready.

    const double* values = nullptr;
    const double* initialStates = nullptr;
    const double* weights = nullptr;  ///< Of each observable in the sum that is differentiated. Null stands for ones.
    const std::uint64_t* sampleKeys = nullptr;  ///< One for each member, as in state::sample.

    double* energies = nullptr;  ///< One for each observable.
    double* gradients = nullptr;
    double* states = nullptr;
    double* probabilities = nullptr;
    Index* samples = nullptr;  ///< Basis states of all the qubits, in the order of drawing.
};

/// A circuit that is compiled for one device. One thread may use it at a time.
class BatchRunner {
public:
    BatchRunner() = default;
    BatchRunner(const BatchRunner&) = delete;
    BatchRunner& operator=(const BatchRunner&) = delete;
    virtual ~BatchRunner() = default;

    /// A number of members that keeps the device busy for up to about a tenth of a second, within bounded memory.
    [[nodiscard]] virtual Index chunkSize() const = 0;

    /// Rough figures for choosing a device: the seconds that `run` takes for this many members.
    [[nodiscard]] virtual double estimateSeconds(Index numMembers) const = 0;

    /// Returns when the results are written. A member's results do not depend on the other members, or on the number of
    /// threads. Returns the members, ascending, for which a value, formula, energy or derivative is not finite, or an
    /// angle overflows. Their results mean nothing.
    virtual std::vector<Index> run(const BatchArrays& arrays) = 0;
};

// Each returns null if the circuit does not suit the device, and the caller then runs the members one by one.

namespace cpu {
std::unique_ptr<BatchRunner> makeBatchRunner(const BatchCircuit& circuit, const BatchSpec& spec);
}

namespace gpu {
std::unique_ptr<BatchRunner> makeBatchRunner(const BatchCircuit& circuit, const BatchSpec& spec);

/// Copies between any two arrays on the GPU or the host. It waits for all the GPU's work, and for the copy.
void copyArray(double* destination, const double* source, Index size);
}  // namespace gpu

}  // namespace quest
