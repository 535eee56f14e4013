/** @file
 * What a step can do to an observable that is carried backwards through it.
 *
 * All that is known of the observable is which Pauli letters it may have on each qubit. That holds for any values of
 * the angles, so one cone serves every set of values and every derivative.
 */
#pragma once

#include <array>
#include <deque>
#include <map>
#include <tuple>

#include "simulate/cones/steps.hpp"

namespace quest::circuit::cones {

/// The letters besides I that an operator may have on one qubit: none, one, or all three, since two give the third.
using Letters = std::uint8_t;

inline constexpr Letters allLetters = 7;
inline constexpr Letters onlyZ = 4;

/// The code is as in core/operations/paulis.hpp.
constexpr Letters lettersOfCode(int code) { return static_cast<Letters>(code > 0 ? 1 << (code - 1) : 0); }

constexpr Letters joined(Letters first, Letters second) {
    if (first == 0 || second == 0) return first | second;
    return first == second ? first : allLetters;
}

/// Two operators commute if this holds on every qubit.
constexpr bool commute(Letters first, Letters second) {
    return first == 0 || second == 0 || joined(first, second) != allLetters;
}

struct Effect {
    static constexpr int maxMappedQubits = 2;

    enum class Kind : std::uint8_t {
        adds,    ///< It may add its own letters to the observable's.
        maps,    ///< It replaces each letter as `images` says.
        scales,  ///< A Pauli channel: each string only shrinks, whatever the channel does to other qubits.
        erases,  ///< A reset or a preparation: the observable does not depend on what its qubits held before.
    };

    Kind kind = Kind::adds;
    std::vector<Letters> letters{};  ///< Those of its own matrices, for each qubit but the controls of modifiers.

    /// For each qubit, and for each of X, Y and Z on it, the letters that result on each qubit.
    std::array<std::array<std::array<Letters, maxMappedQubits>, 3>, maxMappedQubits> images{};

    bool isCnot = false;
    std::vector<Channel::PauliError> errors{};  ///< Of Kind::scales.
};

/// Works out each different effect once.
class Effects {
public:
    /// The reference lasts as long as this object.
    const Effect& of(const Step& step);

private:
    /// The gate, which of its angles are the constant 0, and whether it has modifiers.
    std::map<std::tuple<int, Mask, bool>, Effect> ofGate_;
    std::map<const Channel*, Effect> ofChannel_;
    std::deque<Effect> others_;
};

}  // namespace quest::circuit::cones
