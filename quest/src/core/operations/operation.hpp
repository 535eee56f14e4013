/** @file
 * The few operations that every gate and channel is lowered to. They need not be unitary.
 *
 * An operation names qubits until the engine hands it to a back end; there it names index bits.
 */
#pragma once

#include <array>
#include <initializer_list>
#include <optional>
#include <vector>

#include "core/base/bit_map.hpp"
#include "core/base/bits.hpp"

namespace quest {

/// Matrices with more targets are not queued: see core/state/wide_operators.hpp.
inline constexpr int maxOperationTargets = 4;

/// An ordered list of at most maxOperationTargets qubits. Entry k is bit k of a matrix's row and column.
class Targets {
public:
    Targets() = default;
    Targets(std::initializer_list<int> qubits) : Targets(qubits.begin(), static_cast<int>(qubits.size())) {}
    Targets(const int* qubits, int count) {
        for (int k = 0; k < count; k++) append(qubits[k]);
    }

    /// The members of a mask, ascending.
    static Targets of(Mask mask) {
        Targets targets;
        for (const int qubit : BitsOf(mask)) targets.append(qubit);
        return targets;
    }

    void append(int qubit) { qubits_.at(size_++) = static_cast<std::uint8_t>(qubit); }
    [[nodiscard]] int size() const { return size_; }
    int operator[](int k) const { return qubits_[k]; }
    [[nodiscard]] const std::uint8_t* begin() const { return qubits_.data(); }
    [[nodiscard]] const std::uint8_t* end() const { return qubits_.data() + size_; }

    /// The index in which the targets spell `value` and all other bits are 0.
    [[nodiscard]] Mask spread(Mask value) const {
        Mask index = 0;
        for (int k = 0; k < size_; k++) index |= ((value >> k) & 1) << qubits_[k];
        return index;
    }

    /// The number that the targets spell in `index`.
    [[nodiscard]] int gather(Mask index) const {
        int value = 0;
        for (int k = 0; k < size_; k++) value |= static_cast<int>((index >> qubits_[k]) & 1) << k;
        return value;
    }

    [[nodiscard]] Mask mask() const { return spread(~Mask{0}); }

private:
    std::array<std::uint8_t, maxOperationTargets> qubits_{};
    std::uint8_t size_ = 0;
};

/// An operation acts where (index & mask) == values.
struct Controls {
    Mask mask = 0;
    Mask values = 0;

    static Controls allOnes(Mask qubits) { return {qubits, qubits}; }
    [[nodiscard]] QUEST_HOST_DEVICE bool admit(Mask index) const { return (index & mask) == values; }

    /// The conditions on these qubits alone.
    [[nodiscard]] Controls within(Mask qubits) const { return {mask & qubits, values & qubits}; }
};

/// A Pauli string: X on `x` alone, Z on `z` alone, Y on both. It sends |j> to i^|x&z| (-1)^|j&z| |j^x>.
struct PauliMasks {
    Mask x = 0;
    Mask z = 0;

    /// i to the power of the number of Ys.
    [[nodiscard]] Complex phase() const;
};

struct PauliTerm {
    PauliMasks string;
    Complex weight{1};
};

/// The side of the state on which an operator M is multiplied.
enum class Side : std::uint8_t {
    both,   ///< psi -> M psi, or rho -> M rho M^dagger.
    left,   ///< psi -> M psi, or rho -> M rho. The qubits are the vector's, so a superoperator acts this way too.
    right,  ///< rho -> rho M.
};

struct Operation {
    enum class Kind : std::uint8_t {
        dense,     ///< `elements` is a row-major matrix on `targets`.
        diagonal,  ///< `elements` is a diagonal on `targets`; with no target, one factor.
        pauli,     ///< elements[0] * identity + elements[1] * `string`, of any weight.
        swap       ///< Exchanges the two `targets`.
    };

    Kind kind = Kind::diagonal;
    Targets targets;
    Controls controls;
    PauliMasks string;
    std::vector<Complex> elements;
    int numGates = 1;  ///< How many of the user's gates it stands for, as profiles count them.

    static Operation dense(Targets targets, std::vector<Complex> matrix, Controls controls = {});
    static Operation diagonal(Targets targets, std::vector<Complex> diagonal, Controls controls = {});
    static Operation pauli(PauliMasks string, Complex identityWeight, Complex stringWeight, Controls controls = {});
    static Operation swap(int first, int second, Controls controls = {});

    /// The qubits whose values the operation changes, which must be on chip together.
    [[nodiscard]] Mask nonDiagonalQubits() const {
        return kind == Kind::diagonal ? 0 : kind == Kind::pauli ? string.x : targets.mask();
    }

    /// The other qubits that the operation depends on. It is diagonal in these, so they need not be on chip.
    [[nodiscard]] Mask diagonalQubits() const { return support() & ~nonDiagonalQubits(); }

    [[nodiscard]] Mask support() const { return targets.mask() | controls.mask | string.x | string.z; }
};

Operation conjugated(Operation operation);
Operation transposed(Operation operation);

/// The same operation on the qubits `offset` higher.
Operation shifted(Operation operation, int offset);

/// The same operation with each qubit q replaced by map[q].
Operation relabelled(Operation operation, const BitMap& map);
inline Controls relabelled(Controls controls, const BitMap& map) { return {map(controls.mask), map(controls.values)}; }

inline Mask nonDiagonalQubitsOf(const std::vector<Operation>& operations) {
    Mask qubits = 0;
    for (const Operation& operation : operations) qubits |= operation.nonDiagonalQubits();
    return qubits;
}

/// Simplifies an operation for the amplitudes that `fixed` admits, such as a rank's share, and returns nothing if it
/// leaves them alone. The operation must be diagonal in the fixed bits. The result does not depend on those bits.
std::optional<Operation> specialised(Operation operation, Controls fixed);

}  // namespace quest
