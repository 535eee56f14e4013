/** @file
 * The program that runs a small circuit for each member of a batch, with the member's state in shared memory.
 *
 * Every gate is lowered to butterflies, each of which multiplies pairs of amplitudes by one 2x2 matrix. An amplitude's
 * address is an affine function of its index bits, so X, CX and swap change only the addresses of later butterflies.
 */
#pragma once

#include <cstdint>

#include "core/backend/batch.hpp"
#include "core/base/amplitude.hpp"

namespace quest::gpu {

using BatchAmplitude = Amplitude<double>;

/// The work on a member is divided among lanes, each with this many pairs of amplitudes. A thread runs one lane, or
/// several if the block is small, so results do not depend on the block's size.
inline constexpr int pairsPerLane = 4;

/// The lanes that add up their terms by shuffles. It divides the width of every GPU's warp.
inline constexpr int maxLanesPerGroup = 32;

/// A row-major 2x2 matrix.
struct PairMatrix {
    BatchAmplitude a, b, c, d;
};

/// One of the gates that a butterfly fuses.
struct ButterflyFactor {
    PairMatrix matrix{};  ///< The gate if it is fixed. Otherwise the gate is exp(-i angle matrix / 2).
    double scale = 0;
    double offset = 0;
    int number = -1;  ///< The number in the angle, or -1 for a fixed gate.
    int use = 0;      ///< Where the derivative by that number goes.
};

struct Butterfly {
    /// Set in an address if the second amplitude of the pair is negated before and after the matrix is applied.
    static constexpr unsigned signBit = 1U << 15;

    /// The address of a pair's first amplitude is the XOR of one entry from each of these tables.
    std::uint16_t byLaneInGroup[maxLanesPerGroup] = {};
    std::uint16_t byGroup[maxLanesPerGroup] = {};
    std::uint16_t byRound[pairsPerLane] = {};

    std::uint16_t flip = 0;      ///< The XOR of the two addresses of a pair.
    std::uint16_t numLanes = 0;  ///< Controls leave fewer pairs, which take fewer rounds and then fewer lanes.
    std::uint16_t numRounds = 0;
    bool isVariable = false;
    bool hasSigns =
        false;  ///< Whether any address may have the sign bit. Few butterflies do, and the others are faster.
    int firstFactor = 0;
    int endFactor = 0;
};

/// A term of the observable, whose sign at an address is given by the parity of the address within `signs`.
struct AddressTerm {
    double weight = 0;
    unsigned signs = 0;
};

/// Terms that connect the same addresses, and whose elements are all real or all imaginary.
struct AddressTermGroup {
    unsigned flip = 0;
    bool isImaginary = false;
    int firstTerm = 0;
    int endTerm = 0;
};

/// A variable, or a step of the formulas. Each use of a number has its own place for its share of the derivative, so
/// the shares are added in a fixed order.
struct FormulaNode {
    FormulaStep step{};
    int number = 0;
    int firstUse = 0;  ///< The uses of this number.
    int endUse = 0;
    int useOfFirst = -1;  ///< The step's uses of its operands, or -1 where no derivative is passed on.
    int useOfSecond = -1;
};

struct BatchShape {
    bool wantsGradients = false;
    int numAmps = 0;
    int lanesPerMember = 0;
    int lanesPerGroup =
        0;  ///< Also the number of butterflies whose matrices are worked out together, one by each lane.
    int groupsPerMember = 0;
    int membersPerBlock = 0;
    int numVariables = 0;
    int numSteps = 0;
    int numUses = 0;
    int numLevels = 0;
    int numButterflies = 0;
    int numTermGroups = 0;

    /// A member's shared memory holds its states, its matrices and its groups' sums. These offsets count amplitudes.
    int matricesOffset = 0;
    int sumsOffset = 0;
    int sharedAmpsPerMember = 0;

    [[nodiscard]] QUEST_HOST_DEVICE int lanesPerBlock() const { return lanesPerMember * membersPerBlock; }
    [[nodiscard]] QUEST_HOST_DEVICE Index workspacePerMember() const { return Index{numSteps} + numUses; }
    [[nodiscard]] std::size_t sharedBytes() const {
        return sizeof(BatchAmplitude) * sharedAmpsPerMember * membersPerBlock;
    }
};

struct BatchProgram {
    BatchShape shape;
    const Butterfly* butterflies = nullptr;
    const ButterflyFactor* factors = nullptr;
    const AddressTermGroup* termGroups = nullptr;
    const AddressTerm* terms = nullptr;

    /// Level k is the nodes from levelStarts[k] to levelStarts[k + 1], which read only lower levels. Level 0 is the
    /// variables.
    const FormulaNode* nodes = nullptr;
    const int* levelStarts = nullptr;
};

/// Each array has a row for each member.
struct BatchArrays {
    Index numMembers = 0;
    const double* values = nullptr;
    double* workspace = nullptr;  ///< The values of the formulas, and then the derivatives by the uses of numbers.
    double* energies = nullptr;
    double* gradients = nullptr;
};

}  // namespace quest::gpu
