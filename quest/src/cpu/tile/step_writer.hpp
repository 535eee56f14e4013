/** @file
 * Encodes work on index bits as the steps of a program, and keeps the buffer's layout up to date.
 *
 * Non-diagonal qubits must be cell bits of the current block. Controls and other diagonal qubits may be anywhere.
 */
#pragma once

#include <optional>
#include <span>

#include "core/backend/store.hpp"
#include "cpu/tile/program.hpp"

namespace quest::cpu {

/// Where each amplitude of a tile is in the buffer, at one point of a pass. A cell's address is the XOR of an origin
/// and a toggle for each of its index bits that is 1. So NOT and CNOT only edit this map, and toggles can be chosen to
/// spread any block over all the sets of the cache.
class Layout {
public:
    /// The layout that the gather leaves. The tile includes the store's lowest numLaneBits bits.
    Layout(Mask tile, const TileGeometry& geometry);

    /// The index bit that a bit of the lane's number stands for, when a cell is read from or written to the store.
    [[nodiscard]] int storedBitOfLane(int laneBit) const { return (laneBit + numLaneBits_ - 1) % numLaneBits_; }

    [[nodiscard]] int bitOfLane(int laneBit) const { return bitOfLane_[laneBit]; }
    [[nodiscard]] Mask laneBits() const { return indexOfLane(lowBits(numLaneBits_)); }
    [[nodiscard]] Mask cellBits() const { return tile_ & ~laneBits(); }

    [[nodiscard]] Mask indexOfLane(Mask lane) const;
    [[nodiscard]] Mask toggleOf(Mask cellBits) const;
    [[nodiscard]] Mask addressOf(Mask cellBits) const { return origin_ ^ toggleOf(cellBits); }

    /// Applies NOT to a cell bit, under at most one control, which is also a cell bit.
    void flip(int target, Controls control);

    /// Records that a lane bit and a cell bit have changed places.
    void exchange(int laneBit, int cellBit);

private:
    static constexpr int maxLaneBits = 4;

    Mask tile_;
    int numLaneBits_;
    Mask origin_ = 0;
    std::array<int, maxLaneBits> bitOfLane_{};
    std::array<Mask, maxIndexBits> toggles_{};
};

/// A matrix on some of the values of a set of bits.
struct Submatrix {
    Mask bits = 0;
    std::vector<Mask> rows;  ///< The values, a power of two of them.
    std::vector<Complex> elements;
};

/// The first `count` of rotatedRows, on all the values of one or two bits.
struct Rotations {
    int count = 0;
    std::vector<Mask> rows = {};
    std::vector<Real> coefficients = {};

    [[nodiscard]] Mask bits() const {
        Mask all = 0;
        for (const Mask row : rows) all |= row;
        return all;
    }
};

class StepWriter {
public:
    StepWriter(Mask tile, const TileGeometry& geometry);

    [[nodiscard]] const TileGeometry& geometry() const { return geometry_; }
    [[nodiscard]] const Layout& layout() const { return layout_; }

    /// The cell bits that vary within the current stage's blocks.
    [[nodiscard]] Mask block() const { return block_; }

    void beginStage(Mask block);

    /// Exchanges the roles of a lane bit and a cell bit of the block.
    void transpose(int laneBit, int cellBit);

    /// Exchanges the amplitudes in which `bits` equal `first` with those in which they equal `second`.
    void swap(Mask bits, Mask first, Mask second, Controls controls);

    /// No control may be a lane bit.
    void multiply(const Submatrix& matrix, Controls controls);

    void rotate(Rotations rotations);

    /// Multiplies by diagonal operations, from one table over `tableBits`. Those are all their qubits except `shared`,
    /// the controls that they have in common outside the lanes. The table covers every lane bit or none.
    void multiplyDiagonals(std::span<const Operation> diagonals, Mask tableBits, Controls shared);

    /// Writes any dense or Pauli operation, with no saving from its structure.
    void multiplyLanes(const Operation& operation);

    /// The lanes must hold the bits that `destination` sends to the lowest places.
    Program finish(const BitMap& destination);

private:
    static constexpr int none = -1;

    /// The matrix [1 upper; lower 1], or with both times i.
    struct Shear {
        Mask bit = 0;
        bool isImaginary = false;
        Real upper = 0;
        Real lower = 0;
    };

    static std::optional<Shear> asShear(const Submatrix& matrix);

    /// Adds a step that walks the block's bits that are neither `fixed` nor controls. Selector k is a mask, whose odd
    /// parity with an index advances the coefficients by `selectorStride` * 2^k.
    Step& addStep(Step::Action action, Mask fixed, Controls controls, std::span<const Mask> selectors = {},
                  Mask selectorStride = 0);
    void setRows(Step& step, std::span<const Mask> rows) const;
    void addPairs(std::span<const Complex> values);
    void addCell(std::span<const Complex> values);
    void addShears(std::span<const Shear> shears, std::span<const Mask> rows, Mask fixed, Controls controls);
    void releaseShears();
    void addRotations(const Rotations& rotations);

    /// Writes the shears and the rotation that wait to share a step, if they act on one of `bits`.
    void releaseWaiting(Mask bits);

    TileGeometry geometry_;
    Layout layout_;
    Mask block_ = 0;
    int lastEvicted_ = none;  ///< The last bit to leave the lanes, unless a NOT has changed the layout since.
    std::vector<Shear> waitingShears_;
    Rotations waitingRotation_;
    Program program_;
};

}  // namespace quest::cpu
