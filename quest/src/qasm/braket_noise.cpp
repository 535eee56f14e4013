#include "qasm/braket_noise.hpp"

#include <array>
#include <cmath>

namespace quest::circuit {

namespace {

using Probabilities = std::span<const double>;

/// The strings, of `width` letters each, share the probability equally.
Channel evenly(int width, std::string_view letters, double probability) {
    const std::size_t count = letters.size() / width;
    return Channel::ofPauliProbabilities(width, letters, std::vector(count, probability / static_cast<double>(count)));
}

/// Decay towards |0> with the probability `cold`, and otherwise towards |1>.
Channel damping(Real gamma, Real cold) {
    const Real stay = std::sqrt(1 - gamma);
    const Real jump = std::sqrt(gamma);
    const Real down = std::sqrt(cold);
    const Real up = std::sqrt(1 - cold);
    return Channel::ofKraus(
        {{down, 0, 0, down * stay}, {0, down * jump, 0, 0}, {up * stay, 0, 0, up}, {0, 0, up * jump, 0}});
}

constexpr auto table = std::to_array<BraketNoise>({
    {"bit_flip", 1, [](Probabilities p) { return evenly(1, "X", p[0]); }},
    {"phase_flip", 1, [](Probabilities p) { return evenly(1, "Z", p[0]); }},
    {"pauli_channel", 3, [](Probabilities p) { return Channel::ofPauliProbabilities(1, "XYZ", p); }},
    {"depolarizing", 1, [](Probabilities p) { return evenly(1, "XYZ", p[0]); }},
    {"two_qubit_depolarizing", 1, [](Probabilities p) { return evenly(2, "IXIYIZXIXXXYXZYIYXYYYZZIZXZYZZ", p[0]); }},
    {"two_qubit_dephasing", 1, [](Probabilities p) { return evenly(2, "IZZIZZ", p[0]); }},
    {"amplitude_damping", 1, [](Probabilities p) { return damping(p[0], 1); }},
    {"generalized_amplitude_damping", 2, [](Probabilities p) { return damping(p[0], p[1]); }},
    // It scales the coherences by sqrt(1 - gamma), as this phase flip does, and a flip is drawn without the state.
    {"phase_damping", 1, [](Probabilities p) { return evenly(1, "Z", p[0] / (2 + (2 * std::sqrt(1 - p[0])))); }},
});

}  // namespace

std::span<const BraketNoise> braketNoises() { return table; }

}  // namespace quest::circuit
