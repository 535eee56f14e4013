/** @file
 * A pass, compiled for one vector width.
 *
 * A tile is gathered into a buffer that fits L2, as cells: a vector of real parts, then one of imaginary parts. A few
 * index bits choose the lane, and the tile's others the cell. Each stage cuts the buffer into blocks that fit L1, and
 * runs all its steps on one block before the next. Addresses count reals from the start of the buffer.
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

/// Shears need so little arithmetic that stores bound a sweep, so it does as many as fit in sixteen registers.
inline constexpr int maxShearBits = 3;

struct TileGeometry {
    int numStoreBits = 0;
    int numLaneBits = 0;
    int numBlockBits =
        0;  ///< A block has up to 2^numBlockBits cells. It must be more than numLaneBits, and at least 4.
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

/// One sweep of a block. At each position of the walk it rewrites a few cells, its rows.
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
    Index coefficients = 0;  ///< Where they start in the program's.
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

/// With one lane, for any real type and any tile.
template <typename T>
TileKernels<T> scalarTileKernels();

/// Whether a tile can be laid out in vectors of 2^numLaneBits lanes. With one lane, any can.
inline bool fitsLanes(Mask tile, int numLaneBits) {
    return numLaneBits == 0 ||
           (isSubset(lowBits(numLaneBits), tile) && countBits(tile) >= numLaneBits + maxOperationTargets);
}

Program compile(const Pass& pass, const TileGeometry& geometry);

}  // namespace quest::cpu
