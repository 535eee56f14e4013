#include "core/state/entropies.hpp"

#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "core/backend/backends.hpp"
#include "core/base/checks.hpp"
#include "core/operations/eigenvalues.hpp"
#include "core/state/reduced_matrices.hpp"

namespace quest::state {

namespace {

/// How far rounding could take a normalised density matrix from being Hermitian and positive.
constexpr Real physicalTolerance = 1e-4;

Matrix normalisedReduction(Register& source, Mask qubits) {
    std::vector<int> list;
    for (const int qubit : BitsOf(qubits)) list.push_back(qubit);
    Matrix matrix = reducedDensityMatrix(source, list);
    const Index size = numRowsOf(matrix);
    Real trace = 0;
    for (Index k = 0; k < size; k++) trace += matrix[k * (size + 1)].real();
    checkAlways(std::isnormal(trace) && trace > 0, "The total probability is {}, so there is no entropy. Set a state.",
                trace);
    for (Index row = 0; source.isDensityMatrix() && row < size; row++)
        for (Index column = 0; column <= row; column++) {
            const Complex excess = matrix[(row * size) + column] - std::conj(matrix[(column * size) + row]);
            checkAlways(std::abs(excess) <= physicalTolerance * trace,
                        "The density matrix is not Hermitian, so there is no entropy. Set a physical state.");
        }
    return scaled(std::move(matrix), 1 / trace);
}

/// The weights are positive, and in ascending order.
Real entropyOfWeights(const std::vector<Real>& weights, Real order) {
    const Real largest = weights.back();
    const Real total = std::accumulate(weights.begin(), weights.end(), Real{0});
    if (std::isinf(order)) return std::log2(total / largest);

    // The powers are relative to the largest, so that they do not underflow. Their excess over 1 is summed, since near
    // order 1 it is divided by almost nothing.
    Real excess = 0;
    for (const Real weight : weights) {
        const Real logarithm = std::log(weight / largest);
        excess += weight / total * (order == 1 ? logarithm : std::expm1((order - 1) * logarithm));
    }
    const Real mean = order == 1 ? excess : std::log1p(excess) / (order - 1);
    return std::log2(total / largest) - (mean / std::numbers::ln2_v<Real>);
}

}  // namespace

Real entropyOf(Register& source, Mask qubits, Real order) {
    if (!source.isDensityMatrix() && 2 * countBits(qubits) > source.numQubits())
        qubits = lowBits(source.numQubits()) & ~qubits;
    Matrix matrix = normalisedReduction(source, qubits);
    if (order == 2) {
        Real purity = 0;
        for (const Complex& element : matrix) purity += std::norm(element);
        return std::max(Real{0}, -std::log2(purity));
    }

    std::vector<Real> weights =
        eigenvaluesOf(std::move(matrix), cpu::numThreads(source.flushed().spec()), !source.isDistributed());
    checkAlways(weights.front() >= -physicalTolerance,
                "The density matrix has the eigenvalue {}, so there is no entropy. Set a physical state.",
                weights.front());
    // An order below 1 would magnify eigenvalues that are only rounding. A vector's rounding enters them squared.
    constexpr Real single = std::numeric_limits<float>::epsilon();
    Real rounding = std::numeric_limits<Real>::epsilon();
    if (source.spec().precision == Precision::fp32) rounding = source.isDensityMatrix() ? single : 16 * single * single;
    const Real noise = order < 1 ? 4 * rounding * std::sqrt(static_cast<Real>(weights.size())) : 0;
    std::erase_if(weights, [&](Real weight) { return weight <= noise; });
    return std::max(Real{0}, entropyOfWeights(weights, order));
}

}  // namespace quest::state
