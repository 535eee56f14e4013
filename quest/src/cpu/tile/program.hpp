/** @file
 * A step program: a pass, compiled for one vector width.
 *
 * A tile is gathered into a buffer that fits the L2 cache. The buffer holds cells: a vector of real parts, then one of
 * imaginary parts. A few index bits (lane bits) choose the lane, and the tile's other bits (cell bits) choose the cell.
 * Each stage cuts the buffer into blocks that fit the L1 cache, and runs all its steps on one block before the next.
 * Addresses count reals from the start of the buffer.
 *
 * For example, take a tile of qubits 0 to 7, vectors of 4 doubles, and blocks of 32 cells. Qubits 0 and 1 are the lane
 * bits. A cell is 8 reals, so qubits 2, 3, ..., 7 toggle the address by 8, 16, ..., 256. The pass is R on qubit 2, CNOT
 * from 2 to 3, and R on qubit 0, where R = [0.8 -0.6; 0.6 0.8] = 0.8 S, and S = [1 -0.75; 0.75 1] is a shear. It
 * becomes one stage of two blocks, which differ in qubit 6, with five steps:
 *
 *     transpose   cells a and a ^ 256   Qubit 0 leaves the lanes, and qubit 7 takes its place.
 *     shear       cells a and a ^ 8     S on qubit 2. Its factor of 0.8 is deferred.
 *                                       The CNOT needs no step: qubit 2 now toggles the address by 8 ^ 16 = 24.
 *     multiply    every cell            By 0.64, the deferred factors of both gates.
 *     shear       cells a and a ^ 256   S on qubit 0.
 *     transpose   cells a and a ^ 256   Qubit 0 returns to the lanes, for the scatter.
 */
#pragma once

#include <vector>

#include "core/backend/store.hpp"
#include "core/base/amplitude.hpp"
#include "core/operations/operation.hpp"
#include "cpu/host/machine.hpp"
#include "cpu/host/walk.hpp"

namespace quest::cpu {

inline constexpr int maxBlockBits = 10;
inline constexpr int maxTableBits = 9;

/// A shear step is limited by its stores and not by arithmetic, so it takes as many bits as fit in 16 vector registers.
inline constexpr int maxShearBits = 3;

struct TileGeometry {
    int numStoreBits = 0;
    int numLaneBits = 0;
    int numBlockBits = 0;  ///< A block has up to 2^numBlockBits cells. This exceeds numLaneBits, and is at least 4.
    int bytesPerReal = 0;

    [[nodiscard]] int numLanes() const { return 1 << numLaneBits; }
};

/// What is known of a matrix, and so which arithmetic can be left out.
enum class Form : std::uint8_t {
    general,
    unitButLast,  ///< Ones on the diagonal, but for its last element.
    unit,         ///< Ones on the diagonal.
    unitReal      ///< Also real.
};

/// A rotation of rows x and y has three real coefficients: y is multiplied by 1 + ia, and then (x, y) becomes
/// (x + by, y + cx). That is six multiply-adds, where a matrix with ones on its diagonal takes eight.
inline constexpr int realsPerRotation = 3;

/// The rows of a step's rotations. The first one serves a unitary on one bit, the first two a unitary that mixes only
/// pairs of rows, the first four a unitary on each of two bits, and all six any unitary on two bits.
inline constexpr std::array<std::array<int, 2>, 6> rotatedRows{{{0, 1}, {2, 3}, {0, 2}, {1, 3}, {1, 2}, {2, 3}}};

/// One loop over a block. At each position of its walk, a step rewrites a few cells, called its rows.
struct Step {
    enum class Action : std::uint8_t {
        multiply,       ///< By a row-major matrix of (re, im) pairs. With one row, the selector picks the factor.
        multiplyLanes,  ///< By a row-major matrix of cells, which the selector picks.
        shear,      ///< By [1 a; b 1] on each of a few bits. On the first numImaginary, a and b stand for ia and ib.
        rotate,     ///< Four rotations share coefficients in pairs. After two or six, a factor multiplies row 0.
        swap,       ///< Exchanges two rows.
        swapLanes,  ///< The same, in the lanes where the coefficient is not 0.
        transpose   ///< Exchanges each of one or two `laneBits` with a bit of the row's number.
    };

    /// Toggles the selector in the blocks whose index has odd parity in `bits`.
    struct OuterSelector {
        Mask bits = 0;
        Mask toggle = 0;
    };

    Action action = Action::multiply;
    Form form = Form::general;
    int numRows = 1;
    int numImaginary = 0;
    int numRotations = 0;
    int laneBits = 0;  ///< As a mask.
    int numOuterSelectors = 0;
    Index coefficients = 0;  ///< Where they start in Program::coefficients.
    Controls outerControls;  ///< On the bits that are constant in a block.
    Position origin;
    std::array<std::uint32_t, 1 << maxOperationTargets> rows{};  ///< What each row toggles in an address.
    Walk<maxBlockBits, std::uint32_t> walk;
    std::array<OuterSelector, maxTableBits> outerSelectors{};
};

/// Walks whose selector is an index into the store, relative to the tile's.
using TileWalk = Walk<32>;

struct Stage {
    TileWalk blocks;
    std::vector<Step> steps;
};

struct Program {
    TileWalk gather;
    std::vector<Stage> stages;
    TileWalk scatter;
    Position scatterOrigin;
    std::vector<Real> coefficients;
};

/// The kernels that run a program, compiled for one real type and one kind of vector.
template <typename T>
struct TileKernels {
    int numLaneBits = 0;
    void (*gather)(const Program& program, const Amplitude<T>* tile, T* buffer) = nullptr;
    void (*transform)(const Program& program, const T* coefficients, T* buffer, Mask tileIndex) = nullptr;
    void (*scatter)(const Program& program, const T* buffer, Amplitude<T>* tile) = nullptr;
};

/// Kernels with one lane, for any real type and any tile.
template <typename T>
TileKernels<T> scalarTileKernels();

/// Whether a tile can be laid out in vectors of 2^numLaneBits lanes. With one lane, any can.
inline bool fitsLanes(Mask tile, int numLaneBits) {
    return numLaneBits == 0 ||
           (isSubset(lowBits(numLaneBits), tile) && countBits(tile) >= numLaneBits + maxOperationTargets);
}

Program compile(const Pass& pass, const TileGeometry& geometry);

}  // namespace quest::cpu
