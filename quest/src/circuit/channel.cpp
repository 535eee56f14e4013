#include "circuit/channel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/base/errors.hpp"
#include "core/operations/gates.hpp"

namespace quest::circuit {

namespace {

constexpr Real negligible = 1e-12;

/// Gershgorin's bound, which is exact for diagonal matrices.
Real leastEigenvalueBound(const Matrix& hermitian) {
    const Index size = numRowsOf(hermitian);
    Real least = 1;
    for (Index row = 0; row < size; row++) {
        Real bound = 2 * hermitian[row * (size + 1)].real();
        for (Index column = 0; column < size; column++) bound -= std::abs(hermitian[(row * size) + column]);
        least = std::min(least, bound);
    }
    return least < negligible ? 0 : least;
}

Channel::Branch branchOf(const Matrix& kraus, const Matrix& effect, int width) {
    Channel::Branch branch{kraus, leastEigenvalueBound(effect), {}, false, pauliTermsOf(effect)};
    if (branch.minProbability == 0) return branch;
    const Matrix unit = scaled(kraus, 1 / std::sqrt(branch.minProbability));
    branch.scaledOperation = operationOf(unit);
    branch.isIdle = distance(unit, identityMatrix(powerOfTwo(width))) < negligible;
    return branch;
}

}  // namespace

Channel Channel::ofKraus(const std::vector<Matrix>& operators) {
    const Index size = numRowsOf(operators[0]);
    Channel channel;
    channel.width = lowestBit(size);
    Matrix total(size * size);
    for (const Matrix& kraus : operators) {
        const Matrix effect = product(adjoint(kraus), kraus);
        std::ranges::transform(total, effect, total.begin(), std::plus());
        if (distance(effect, Matrix(size * size)) != 0)
            channel.branches.push_back(branchOf(kraus, effect, channel.width));
    }
    if (const Real error = distance(total, identityMatrix(size)); !(error < typedMatrixTolerance))
        throw InputError(
            fmt::format("these operators do not preserve the trace: the sum of K^dagger K is {:.3g} away "
                        "from the identity",
                        static_cast<double>(error)));

    std::ranges::stable_sort(channel.branches, std::greater(), &Branch::minProbability);
    Real remainder = 1;
    for (const Branch& branch : channel.branches)
        remainder -= channel.minProbabilities.emplace_back(branch.minProbability);
    channel.minProbabilities.push_back(remainder < negligible ? 0 : remainder);
    channel.superoperator = channels::kraus(Targets::of(size - 1), operators, channel.width);
    return channel;
}

Channel Channel::ofPaulis(int width, std::span<const PauliTerm> errors) {
    std::vector<Matrix> operators;
    Real rest = 1;
    for (const PauliTerm& error : errors) {
        rest -= error.weight.real();
        operators.push_back(scaled(matrixOf(gates::pauliString(error.string), width), std::sqrt(error.weight.real())));
    }
    if (rest < -typedMatrixTolerance)
        throw InputError(
            fmt::format("these probabilities add up to {:.6g}, which is over 1", static_cast<double>(1 - rest)));
    operators.push_back(scaled(identityMatrix(powerOfTwo(width)), std::sqrt(std::max<Real>(rest, 0))));
    return ofKraus(operators);
}

}  // namespace quest::circuit
