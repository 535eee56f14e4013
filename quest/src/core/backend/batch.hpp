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

/// A rotation, or a unitary operation that is the same for all members.
struct BatchGate {
    bool isVariable = false;
    VariableRotation rotation{};
    Operation fixed{};
};

/// Every member starts in the zero state. Global phase does not matter, since only the energy is read.
struct BatchCircuit {
    int numQubits = 0;
    int numVariables = 0;
    std::vector<FormulaStep> formulas;
    std::vector<BatchGate> gates;
    std::vector<PauliTerm> observable;  ///< With real weights.
};

struct BatchSpec {
    Precision precision = Precision::fp64;  ///< The least that is asked for. A runner may compute in more.
    bool wantsGradients = false;
    bool isMultithreaded = false;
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

    /// The arrays are in host memory, with a row for each member. `gradients` is null unless the spec wants them.
    /// A member's results do not depend on the other members, or on the number of threads. If one of its formulas is
    /// not finite, its energy is NaN.
    virtual void run(const double* values, Index numMembers, double* energies, double* gradients) = 0;
};

// Each returns null if the circuit does not suit the device, and the caller then runs the members one by one.

namespace cpu {
std::unique_ptr<BatchRunner> makeBatchRunner(const BatchCircuit& circuit, const BatchSpec& spec);
}

namespace gpu {
std::unique_ptr<BatchRunner> makeBatchRunner(const BatchCircuit& circuit, const BatchSpec& spec);
}

}  // namespace quest
