#include "core/operations/generators.hpp"

#include <cmath>
#include <numbers>

namespace quest {

namespace {

constexpr double pi = std::numbers::pi;

/// (e^(i p gap) - 1) / (e^(i gap) - 1): how a power p scales a generator between eigenphases that are `gap` apart.
Complex responseOfPower(Real gap, Real exponent) {
    // An integer power is the same on both sides of the branch cut.
    if (exponent == std::trunc(exponent)) gap = std::remainder(gap, 2 * std::numbers::pi_v<Real>);
    const Real size = gap == 0 ? exponent : std::sin(exponent * gap / 2) / std::sin(gap / 2);
    return size * std::polar(Real{1}, (exponent - 1) * gap / 2);
}

}  // namespace

/// A built-in gate's elements have only the frequencies 0, 1/2 and 1 in any parameter, so four values give the exact
/// derivative.
Matrix generatorOf(const BuiltinGate& gate, std::span<const double> parameters, int which) {
    constexpr double farWeight = (1 - std::numbers::sqrt2) / 4;
    constexpr std::array<std::pair<double, double>, 4> rule{
        {{pi / 2, 0.5}, {-pi / 2, -0.5}, {pi, farWeight}, {-pi, -farWeight}}};
    std::vector<double> shifted(parameters.begin(), parameters.end());
    // The angle is reduced first, since adding a shift to a large one would lose digits.
    const double angle = 2 * std::atan2(std::sin(parameters[which] / 2), std::cos(parameters[which] / 2));
    const auto matrixAt = [&](double shift) {
        shifted[which] = angle + shift;
        return matrixOf(gate.make(shifted), gate.numTargets);
    };
    const Matrix inverse = adjoint(matrixAt(0));
    Matrix slope(inverse.size());
    for (const auto& [shift, weight] : rule) {
        const Matrix value = matrixAt(shift);
        for (std::size_t k = 0; k < slope.size(); k++) slope[k] += Complex(0, weight) * value[k];
    }
    return product(slope, inverse);
}

void raiseGenerators(std::vector<Generator>& generators, const Matrix& unitary, Real exponent,
                     std::uint32_t exponentNode) {
    if (generators.empty() && exponentNode == 0) return;
    const auto [basis, phases] = spectrumOf(unitary);
    const Matrix toEigenbasis = adjoint(basis);
    const Index size = std::ssize(phases);
    for (Generator& generator : generators) {
        Matrix matrix = transformed(generator.matrix, toEigenbasis);
        for (Index k = 0; k < size * size; k++)
            matrix[k] *= responseOfPower(phases[k / size] - phases[k % size], exponent);
        generator.matrix = transformed(matrix, basis);
    }
    if (exponentNode == 0) return;
    Matrix logarithm(unitary.size());
    for (Index k = 0; k < size; k++) logarithm[k * (size + 1)] = -phases[k];
    generators.push_back({exponentNode, transformed(logarithm, basis)});
}

}  // namespace quest
