/** @file
 * A batch's circuit, compiled for the CPU. A thread runs it for a group of members, one in each vector lane.
 *
 * An amplitude's address is an affine function, modulo 2, of the bits of its index. X, CX and swap change only that
 * function, so they cost nothing when the program runs. A block is a set of addresses that fits the level 1 cache, and
 * a stage is a sequence of steps that never mix two of its blocks.
 */
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "core/backend/batch.hpp"

namespace quest::cpu::batch {

/// With more qubits, a group's states overflow a core's share of the caches.
inline constexpr int maxQubits = 14;

/// An address in the low 16 bits, and in the others a key, which selects an entry of the step's table. Both are linear
/// in the index, so one exclusive or moves both.
using Place = std::uint32_t;
inline constexpr int keyShift = 16;
inline constexpr Place nowhere = ~Place{0};

constexpr Place addressOf(Place place) { return place & ((Place{1} << keyShift) - 1); }
constexpr Place keyOf(Place place) { return place >> keyShift; }

struct Step {
    enum class Kind : std::uint8_t {
        runs,        ///< A run for each of one or two flips, from run number `operand` on.
        runsAboutX,  ///< The same, where all factors are rotations about X.
        runsAboutY,
        realRotation,  ///< By angle number `operand`, about a string with an odd number of Ys. The table has signs.
        imaginaryRotation,  ///< The same, with an even number of Ys.
        diagonalRotation,   ///< The same, with no X or Y.
        phases,             ///< The product of diagonal rotations that is in Workspace::phases from entry `operand` on.
        fixed,              ///< The table has a complex row-major matrix for each key: one factor, with no flips.
        diagonalTerms,      ///< Terms of observable `operand` with no X or Y. The table has their sum for each key.
        realTerms,          ///< Terms that flip the same qubits, with an even number of Ys.
        imaginaryTerms,     ///< The same, with an odd number of Ys.
        tracedTerms,  ///< Terms that flip the same qubits of a density matrix. The table has a complex sum for each
                      ///< key.
    };

    Kind kind = Kind::fixed;
    int operand = 0;
    int table = 0;         ///< An offset in Program::tables.
    int inverseTable = 0;  ///< The table that undoes a fixed step on the ket.
    int adjointTable = 0;  ///< The table that takes the bra back through it.

    /// The step mixes the amplitudes whose addresses differ by any combination of the flips.
    int numFlips = 0;
    std::array<Place, maxOperationTargets> flips{};

    /// It visits a start, plus each combination of the directions. There is a spare direction for Walk to read.
    Place start = 0;
    int numDirections = 0;
    std::array<Place, maxQubits + 1> directions{};

    /// Once the steps are in stages, the directions stay within a block, and each block has a start of its own, or
    /// `nowhere`. This is the offset of those in Program::starts.
    int blockStarts = 0;
};

/// The places of a step in one block, in the order of a Gray code: `for (Place place : Walk(step, start))`.
class Walk {
public:
    Walk(const Step& step, Place start)
        : directions_(step.directions.data()), place_(start), last_(Place{1} << step.numDirections) {}
    [[nodiscard]] Walk begin() const { return *this; }
    [[nodiscard]] Place end() const { return last_; }
    Place operator*() const { return place_; }
    void operator++() { place_ ^= directions_[lowestBit(++count_)]; }
    bool operator!=(Place last) const { return count_ != last; }

private:
    const Place* directions_;
    Place place_;
    Place last_;
    Place count_ = 0;
};

/// A matrix of determinant 1 on one qubit, as the quaternion q[0] - i (q[1] X + q[2] Y + q[3] Z).
using Quaternion = std::array<double, 4>;

/// A gate of a run, which is a sequence of gates on one qubit.
struct Factor {
    int axis = 0;  ///< 1, 2 or 3 for a rotation about X, Y or Z by angle number `angle`. 0 for `fixed`.
    int angle = 0;
    Quaternion fixed{};
};

/// The most bits of a key that selects a phase, so that a Mask has a bit for each key.
inline constexpr int maxPhaseKeyBits = 6;

/// exp(-i angle / 2) at the `active` keys, or its inverse at those that are also `negated`.
struct PhaseFactor {
    int angle = 0;
    Mask active = 0;
    Mask negated = 0;
};

/// Consecutive diagonal rotations, which are multiplied out for each key and then applied together.
struct PhaseProduct {
    int first = 0;  ///< Its entry for key 0 in Workspace::phases.
    int numKeys = 0;
    std::vector<PhaseFactor> factors;
};

/// scale * (the number `number`) + offset.
struct Angle {
    int number = 0;
    double scale = 1;
    double offset = 0;
};

using Stage = std::vector<Step>;

struct Program {
    int numQubits = 0;
    bool isDensityMatrix = false;
    bool hasInitialStates = false;
    int numObservables = 0;
    int numBlocks = 1;
    std::vector<Angle> angles;
    std::vector<std::vector<Factor>> runs;
    std::vector<PhaseProduct> phaseProducts;
    int numPhases = 0;  ///< The keys of all those products.
    std::vector<Stage> gates;
    std::vector<Stage> observables;  ///< For a state vector, the first step is diagonal, and visits every address.

    /// The address of each index before the gates, and after them. Each is empty unless the spec needs it.
    std::vector<Place> firstAddresses;
    std::vector<Place> lastAddresses;

    std::vector<double> tables;
    std::vector<Place> starts;
    Index forwardFlops = 0;  ///< Of one member, for the gates.
    Index observableFlops = 0;
};

/// Blocks have 2^numBlockBits amplitudes, which is at least 2^maxOperationTargets. Returns nothing if the program would
/// take too much memory.
std::optional<Program> compile(const BatchCircuit& circuit, const BatchSpec& spec, int numBlockBits);

/// Divides the steps into stages, and appends their blocks' starts to the program's.
std::vector<Stage> formStages(std::span<const Step> steps, int numBlockBits, Program& program);

/// One thread's memory. Each entry is an aligned vector, with a lane for each member of the group.
struct Workspace {
    double* ket = nullptr;  ///< A real and an imaginary part for each address.
    double* bra = nullptr;  ///< Null if no gradient is wanted.
    double* halfAngles = nullptr;
    double* cosines = nullptr;  ///< Of the half angles.
    double* sines = nullptr;
    double* products = nullptr;       ///< A quaternion for each run.
    double* overlaps = nullptr;       ///< For each run, Im <bra|P|ket> after it, for P = X, Y and Z.
    double* phases = nullptr;         ///< A complex number for each key of each PhaseProduct.
    double* phaseOverlaps = nullptr;  ///< For each of those keys, Im <bra|ket> over its addresses.
    double* angleSlopes = nullptr;    ///< The weighted energies' derivative by each angle.
    double* energies = nullptr;
    double* weights = nullptr;  ///< Of each observable in the sum that is differentiated.
};

struct GroupKernel {
    int numLanes = 1;

    /// Takes the half angles, and the ket if there are initial states, to the energies. With a bra it goes on to the
    /// slopes, and otherwise it leaves the final state in the ket.
    void (*run)(const Program& program, const Workspace& workspace) = nullptr;
};

/// The kernel for the best instruction set that this machine has.
GroupKernel groupKernel();

}  // namespace quest::cpu::batch
