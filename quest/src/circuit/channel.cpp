#include "circuit/channel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/operations/gates.hpp"
#include "core/operations/paulis.hpp"
#include "io/sources.hpp"

namespace quest::circuit {

namespace {

constexpr Real negligible = 1e-12;

/// Operators that were rounded to single precision miss the tolerance of typed ones.
constexpr Real traceTolerance = std::max<Real>(typedMatrixTolerance, 100 * std::numeric_limits<NativeReal>::epsilon());

/// The square root of the norm is much faster than std::abs, and elements near 1 cannot overflow it.
Real magnitudeOf(Complex element) { return std::sqrt(std::norm(element)); }

/// K^dagger K, for a matrix of any width.
Matrix effectOf(const Matrix& kraus) {
    const Index size = numRowsOf(kraus);
    Matrix adjoint(kraus.size());
    for (Index row = 0; row < size; row++)
        for (Index column = 0; column < size; column++)
            adjoint[(column * size) + row] = std::conj(kraus[(row * size) + column]);
    return product(adjoint, kraus);
}

/// Gershgorin's bound, which is exact for diagonal matrices.
Real leastEigenvalueBound(const Matrix& hermitian) {
    const Index size = numRowsOf(hermitian);
    Real least = 1;
    for (Index row = 0; row < size; row++) {
        Real bound = 2 * hermitian[row * (size + 1)].real();
        for (Index column = 0; column < size; column++) bound -= magnitudeOf(hermitian[(row * size) + column]);
        least = std::min(least, bound);
    }
    return least < negligible ? 0 : least;
}

bool isIdentity(const Matrix& matrix) {
    const Index size = numRowsOf(matrix);
    for (Index k = 0; k < size * size; k++)
        if (magnitudeOf(matrix[k] - Real(k % (size + 1) == 0 ? 1 : 0)) >= negligible) return false;
    return true;
}

bool leavesZeroAlone(const Channel::Branch& branch) {
    const Index size = numRowsOf(branch.kraus);
    for (Index row = 1; row < size; row++)
        if (magnitudeOf(branch.kraus[row * size]) >= negligible) return false;
    return true;
}

Channel::Branch branchOf(const Matrix& kraus, Matrix effect, bool isNarrow) {
    Channel::Branch branch{kraus, leastEigenvalueBound(effect)};
    if (isNarrow)
        branch.effectTerms = pauliTermsOf(effect);
    else
        branch.effect = std::move(effect);
    if (branch.minProbability == 0) return branch;
    Matrix unit = scaled(kraus, 1 / std::sqrt(branch.minProbability));
    branch.isIdle = isIdentity(unit);
    if (isNarrow) branch.scaledOperation = operationOf(std::move(unit));
    return branch;
}

/// A superoperator has 16^width elements, so beyond three qubits the operators are applied one by one.
Matrix wideSuperoperatorOf(const Channel& channel) {
    constexpr int maxWidth = 3;
    if (channel.width > maxWidth || channel.branches.size() == 1) return {};
    const Index size = powerOfTwo(channel.width);
    Matrix matrix(size * size * size * size);
    for (const Channel::Branch& branch : channel.branches)
        channels::addKrausOperator(matrix.data(), size,
                                   [&](Index row, Index column) { return branch.kraus[(row * size) + column]; });
    return matrix;
}

void checkTotalProbability(Real total) {
    if (total > 1 + typedMatrixTolerance)
        throw CircuitError(Fault::number, fmt::format("these probabilities add up to {:.6g}, which is over 1",
                                                      static_cast<double>(total)));
}

/// A channel of the strings that can change a state. `probabilityOf` converts each of the numbers.
template <typename Convert>
Channel channelOfStrings(Channel::Kind kind, int width, std::string_view letters, std::span<const double> numbers,
                         const Convert& probabilityOf) {
    Channel channel;
    channel.kind = kind;
    channel.width = width;
    channel.mayFlip.resize(width);
    for (std::size_t k = 0; k < numbers.size(); k++) {
        Channel::PauliError error{{}, probabilityOf(numbers[k])};
        if (error.probability == 0) continue;
        for (int operand = 0; operand < width; operand++) {
            const int code = paulis::codeOf(letters[(k * width) + operand]);
            if (code != 0) error.factors.push_back({operand, code});
            if (code == paulis::codeOf('X') || code == paulis::codeOf('Y')) channel.mayFlip[operand] = true;
        }
        if (error.factors.empty()) continue;
        channel.expectedErrors += error.probability;
        channel.errors.push_back(std::move(error));
    }
    channel.keepsZero = std::ranges::none_of(channel.mayFlip, std::identity());
    return channel;
}

}  // namespace

PauliMasks Channel::PauliError::placedOn(std::span<const int> places) const {
    PauliMasks string;
    for (const auto [operand, code] : factors)
        if (places[operand] >= 0) paulis::place(string, places[operand], code);
    return string;
}

int Channel::numScratchCopies() const {
    if (isNarrow() || kind == Kind::pauliLindblad || !wideSuperoperator.empty()) return 0;
    if (kind == Kind::pauli) return errors.size() > 1 ? 1 : 0;
    return static_cast<int>(std::min<std::size_t>(branches.size() - 1, 2));
}

void Channel::addTo(Fingerprint& print) const {
    print.add(kind, width);
    for (const Branch& branch : branches)
        for (const Complex element : branch.kraus) print.add(element);
    for (const PauliError& error : errors) {
        print.add(Complex(error.probability));
        for (const auto [operand, code] : error.factors) print.add(operand, code);
    }
}

Channel Channel::ofKraus(const std::vector<Matrix>& operators) {
    const Index size = numRowsOf(operators[0]);
    Channel channel;
    channel.width = lowestBit(size);
    Matrix total(size * size);
    for (const Matrix& kraus : operators) {
        Matrix effect = effectOf(kraus);
        std::ranges::transform(total, effect, total.begin(), std::plus());
        if (std::ranges::count(effect, Complex{}) < std::ssize(effect))
            channel.branches.push_back(branchOf(kraus, std::move(effect), channel.isNarrow()));
    }
    if (const Real error = distance(total, identityMatrix(size)); !(error < traceTolerance))
        throw CircuitError(Fault::number,
                           fmt::format("these operators do not preserve the trace: the sum of K^dagger K is {:.3g} "
                                       "away from the identity",
                                       static_cast<double>(error)));

    std::ranges::stable_sort(channel.branches, std::greater(), &Branch::minProbability);
    Real remainder = 1;
    for (const Branch& branch : channel.branches)
        remainder -= channel.minProbabilities.emplace_back(branch.minProbability);
    channel.minProbabilities.push_back(remainder < negligible ? 0 : remainder);
    channel.expectedErrors = 1 - channel.minProbabilities[0];
    channel.keepsZero = std::ranges::all_of(channel.branches, leavesZeroAlone);
    channel.mayFlip.assign(channel.width, true);
    if (channel.isNarrow())
        channel.superoperator = channels::kraus(Targets::of(size - 1), operators, channel.width);
    else
        channel.wideSuperoperator = wideSuperoperatorOf(channel);
    return channel;
}

Channel Channel::ofPaulis(int width, std::span<const PauliTerm> errors) {
    std::vector<Matrix> operators;
    Real rest = 1;
    for (const PauliTerm& error : errors) {
        rest -= error.weight.real();
        operators.push_back(scaled(matrixOf(gates::pauliString(error.string), width), std::sqrt(error.weight.real())));
    }
    checkTotalProbability(1 - rest);
    operators.push_back(scaled(identityMatrix(powerOfTwo(width)), std::sqrt(std::max<Real>(rest, 0))));
    return ofKraus(operators);
}

Channel Channel::ofPauliProbabilities(int width, std::string_view letters, std::span<const double> probabilities) {
    checkTotalProbability(std::accumulate(probabilities.begin(), probabilities.end(), Real{0}));
    Channel channel = channelOfStrings(Kind::pauli, width, letters, probabilities, std::identity());
    channel.minProbabilities.push_back(std::max<Real>(0, 1 - channel.expectedErrors));
    for (const PauliError& error : channel.errors) channel.minProbabilities.push_back(error.probability);
    if (!channel.isNarrow()) return channel;
    channels::PauliErrors terms;
    terms.reserve(channel.errors.size());
    for (const PauliError& error : channel.errors)
        terms.push_back({error.placedOn(std::array{0, 1}), error.probability});
    channel.superoperator = channels::pauliNoise(Targets::of(lowBits(width)), terms, width);
    return channel;
}

/// The generators commute as superoperators, and the exponential of each one applies its string with some probability.
Channel Channel::ofPauliRates(int width, std::string_view letters, std::span<const double> rates) {
    return channelOfStrings(Kind::pauliLindblad, width, letters, rates,
                            [](Real rate) { return -std::expm1(-2 * rate) / 2; });
}

const Channel& resetChannel() {
    // It is never destroyed, since a program's exit handlers may run circuits.
    static const Channel& channel = *new Channel(Channel::ofKraus(channels::dampingOperators(1)));
    return channel;
}

}  // namespace quest::circuit
