/** @file
 * The program that one block runs for its members of a batch, from their preparation to their results.
 *
 * Every gate is lowered to butterflies, each of which multiplies pairs of amplitudes by one 2x2 matrix. An amplitude's
 * address is an affine function, modulo 2, of the bits of its index, so X, CX and swap change only the addresses of
 * later butterflies. A small member stays in shared memory. A larger one is in global memory, and each pass brings it
 * on chip tile by tile. In a stage, a lane holds eight amplitudes in registers for the butterflies along three axes.
 *
 * Each pass has its own coordinates for addresses: the low bits give the place in a tile, and the others the tile.
 */
#pragma once

#include <cstdint>

#include "core/backend/batch.hpp"
#include "core/backend/shot_batch.hpp"
#include "core/base/amplitude.hpp"

namespace quest::gpu::batch {

using Amp = Amplitude<double>;

/// The work on a member is divided among lanes, each with an amplitude in every slot. A thread runs one lane, or
/// several if the block is small, so results do not depend on the block's size.
inline constexpr int numAxes = 3;
inline constexpr int slotsPerLane = 1 << numAxes;

/// The lanes that add up their terms by shuffles. It divides the width of every GPU's warp.
inline constexpr int maxLanesPerGroup = 32;
inline constexpr int numLaneSums = 4;

inline constexpr int maxQubits = 30;

/// The most Pauli strings in the effects of a fork: all those on two qubits.
inline constexpr int maxStringsPerRead = 16;

/// It holds at an address with which it shares an odd number of bits. Every address is taken to have the bit `always`.
using Predicate = std::uint32_t;
inline constexpr Predicate always = 1U << 31;

/// Bit k stands for a lane's slot k.
using Slots = std::uint8_t;

/// A row-major 2x2 matrix.
struct PairMatrix {
    Amp a, b, c, d;
};

/// A linear map from a lane and a slot to an address: the XOR of an entry of each table and some of the axes.
template <typename Address>
struct LaneMap {
    Address byLaneInGroup[maxLanesPerGroup] = {};
    Address byGroup[maxLanesPerGroup] = {};
    Address axes[numAxes] = {};

    [[nodiscard]] QUEST_HOST_DEVICE unsigned baseOf(unsigned lane) const {
        return byLaneInGroup[lane % maxLanesPerGroup] ^ byGroup[lane / maxLanesPerGroup];
    }
};

/// An affine map: `origin`, XOR a column for each bit that is set.
struct AffineMap {
    std::uint32_t origin = 0;
    std::uint32_t columns[maxQubits] = {};

    QUEST_HOST_DEVICE unsigned operator()(unsigned number) const {
        unsigned image = origin;
        for (; number != 0; number &= number - 1) image ^= columns[lowestBit(number)];
        return image;
    }
};

/// A predicate for all of a lane's slots: `slots` where it fails at slot 0, and the complement where it holds there.
struct SlotPredicate {
    Predicate atBase = 0;
    std::uint32_t slots = 0;
};

/// One of the gates that a butterfly fuses.
struct Factor {
    double scale = 0;
    double offset = 0;
    int matrix = 0;   ///< In Program::matrices. If there is a number, the gate is exp(-i angle matrix / 2).
    int number = -1;  ///< The number in the angle, or -1.
    int use = 0;      ///< Where the derivative by that number goes.

    int decision = -1;      ///< If not -1, there is a matrix for each branch of this decision.
    int condition = -1;     ///< If not -1, the gate acts unless this decision is 0.
    int position = 0;       ///< How many decisions come before the gate.
    bool rescales = false;  ///< Whether it takes the factor that normalises the state after its decision's read.
};

/// How a butterfly acts, and what its selector means.
enum class Form : std::uint8_t {
    matrix,  ///< The selector is the same for all of a lane's pairs, and holds if their lower slots are second.
    controlledMatrix,  ///< The same. This and those below act only where the controls hold.
    aboutX,            ///< The matrix is cos + i sin X. The selector, at a pair's lower slot, negates the sine.
    aboutY,            ///< The same, with Y.
    diagonal,          ///< Multiplies by the matrix's d where the selector holds, and by its a elsewhere.
    negation,          ///< Negates where the selector holds.
    idle,
};

/// The forms that pair no amplitudes have axis 0.
QUEST_HOST_DEVICE constexpr std::uint8_t opcodeOf(Form form, int axis) {
    return static_cast<std::uint8_t>(static_cast<int>(form) * numAxes + axis);
}

struct alignas(16) Butterfly {
    Predicate selector = 0;
    Predicate control = always;
    int moreControls = 0;  ///< The start of a list in Program::controls, or 0.
    Slots selectorSlots = 0;
    Slots controlSlots = 0;
    std::uint8_t opcode = 0;
    bool isVariable = false;
};

struct Control {
    SlotPredicate predicate;
    int next = 0;
};

/// A butterfly in a member's shared memory, during its pass.
struct PreparedButterfly {
    Butterfly butterfly;
    PairMatrix matrix;
};

/// A range of a table, and the least and the greatest Factor::position in it.
struct Range {
    int first = 0;
    int end = 0;
    int minPosition = 0;
    int maxPosition = 0;
};

struct Stage {
    Range butterflies;         ///< Counted from the first of the pass.
    int numOccupiedLanes = 0;  ///< The others hold only zeros, unless a later stage has already run.
    LaneMap<std::uint16_t> places;
};

struct Pass {
    Range stages;
    int minLaterPosition = 0;  ///< Of this pass and all later ones.
    int firstButterfly = 0;
    int endButterfly = 0;
    int firstObservation = 0;
    int endObservation = 0;
    int numBits = 0;  ///< After this pass, amplitudes at addresses of more bits are still zero.
    int tiling = 0;   ///< In Program::tilings.
};

/// Where a pass finds its tiles in global memory. Slot k of a lane has the place lane + k * lanesPerMember.
struct Tiling {
    LaneMap<std::uint32_t> withinTile;
    AffineMap ofTile;
};

/// A term's sign. Terms with the same `slots` are neighbours.
struct Term {
    double weight = 0;
    SlotPredicate isNegated;
};

/// Terms that connect the same addresses, and whose elements are all real or all imaginary.
struct alignas(16) TermGroup {
    Term first;  ///< A copy, which saves a load for the many groups that have no other.
    unsigned flip = 0;
    bool isImaginary = false;
    int firstTerm = 0;
    int endTerm = 0;
};

/// The part of an observable that one pass measures.
struct Observation {
    int observable = 0;
    int firstGroup = 0;
    int endGroup = 0;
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

/// A Pauli string, whose element in the row of an address is 1 or i, or the negative of that.
struct ReadString {
    unsigned flip = 0;
    Predicate isNegated = 0;
    bool isImaginary = false;
};

/// A fork, or a logic step if it has no branches.
struct DecisionStep {
    int numBranches = 0;
    int condition = -1;
    int minProbabilities = 0;  ///< In Program::numbers, as in ForkBranches.
    int effects = 0;           ///< In Program::numbers: a row for each branch, with the weight of each string.
    int firstString = 0;
    int numStrings = 0;

    Logic logic = Logic::negation;
    int first = 0;
    int second = 0;
};

/// How far a shot has come. A leg applies the factors whose positions are above `from` and at most `to`.
struct alignas(16) Leg {
    double scale = 1;  ///< Normalises the state after the read at `from`.
    int from = -1;
    int to = -1;  ///< The decision to read next, or the number of decisions.
    int numLoggedWeights = 0;
    int numSkippedReads = 0;
};

struct Shape {
    int numQubits = 0;  ///< Of the circuit's vector.
    int numBits = 0;    ///< Of an address. It is fewer than numQubits if the circuit cannot reach every basis state.
    int numTileBits = 0;
    int lanesPerMember = 0;
    int lanesPerGroup = 0;
    int groupsPerMember = 0;
    int membersPerBlock = 0;

    int numGatePasses = 0;
    int numPasses = 0;  ///< The last gate pass, and those that follow, may have observations.
    int firstObservingPass = 0;
    int numObservables = 0;
    int numDensityObservations = 0;

    int numVariables = 0;
    int numSteps = 0;
    int numUses = 0;
    int numLevels = 0;
    int numDecisions = 0;
    int maxStrings = 0;  ///< In one read.

    bool isDensityMatrix = false;
    bool wantsGradients = false;
    int numMeasuredQubits = 0;
    int numSampledBits = 0;

    /// Shared memory holds the tiles of all a block's members, and then a record for each. A record has a pass's
    /// butterflies, the groups' sums and the leg. These count bytes.
    int recordsOffset = 0;
    int sumsOffset = 0;
    int legOffset = 0;
    int recordBytes = 0;

    int inversesOffset =
        0;              ///< From the butterflies that undo the bra to those for the ket, or 0 if they are the same.
    int numPlaces = 0;  ///< For sums.

    [[nodiscard]] QUEST_HOST_DEVICE bool isTiled() const { return numBits > numTileBits; }
    [[nodiscard]] QUEST_HOST_DEVICE int lanesPerBlock() const { return lanesPerMember * membersPerBlock; }
    [[nodiscard]] QUEST_HOST_DEVICE Index numbersPerSeat() const { return Index{numSteps} + numUses; }
    [[nodiscard]] QUEST_HOST_DEVICE Index ampsPerSeat() const {
        return isTiled() ? Index{wantsGradients ? 2 : 1} << numBits : 0;
    }
    [[nodiscard]] std::size_t sharedBytes() const { return recordsOffset + recordBytes * membersPerBlock; }
};

/// The entries of Program::maps.
enum Map : std::uint8_t {
    initialAddress,   ///< From an index, before the gates.
    finalAddress,     ///< From an index, after them.
    measuredAddress,  ///< From a basis state, with the measured qubits in its lowest bits.
    sampledAddress,   ///< From a position among the basis states that can occur, in ascending order.
    sampledState,     ///< From that position to the basis state.
    numMaps,
};

struct Program {
    Shape shape;
    const Pass* passes = nullptr;
    const Tiling* tilings = nullptr;
    const Stage* stages = nullptr;
    const Butterfly* butterflies = nullptr;
    const Control* controls = nullptr;
    const int* factorStarts = nullptr;  ///< For each butterfly, and then the end.
    const Factor* factors = nullptr;
    const PairMatrix* matrices = nullptr;
    const AffineMap* maps = nullptr;

    /// A density matrix's are in terms of its qubits, and belong to no pass.
    const Observation* observations = nullptr;
    const TermGroup* termGroups = nullptr;
    const Term* terms = nullptr;

    /// Level k is the nodes from levelStarts[k] to levelStarts[k + 1], which read only lower levels. Level 0 is the
    /// variables.
    const FormulaNode* nodes = nullptr;
    const int* levelStarts = nullptr;

    const DecisionStep* decisions = nullptr;
    const ReadString* strings = nullptr;
    const double* numbers = nullptr;
};

struct ShotMember {
    Index shot = 0;
    Index firstSample = 0;
    Index numSamples = 0;
    std::uint64_t sampleKey = 0;
    int numGiven = 0;
    int logColumn = -1;  ///< In Arrays::weightLog, or -1 if its weights are not wanted.
};

struct Arrays {
    BatchArrays rows;
    std::uint8_t* faults = nullptr;  ///< For each member, whether a number was not finite or its state was zero.

    /// Each member that is being run has a seat, with room for its states and for its formulas and their derivatives.
    Index numSeats = 0;
    Amp* seatAmps = nullptr;
    double* seatNumbers = nullptr;

    Index numSamples = 0;  ///< For each set.

    std::uint64_t seed = 0;
    const ShotMember* shots = nullptr;
    ShotDecision* decisions = nullptr;

    /// Row k has each member's k-th weight. Most members read little, so few rows need be copied to the host.
    double* weightLog = nullptr;
    Index numLogColumns = 0;
};

}  // namespace quest::gpu::batch
