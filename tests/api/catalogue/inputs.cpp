#include <algorithm>
#include <cmath>
#include <limits>

#include "api/catalogue/steps.hpp"

namespace quest::test {

using oracle::dimension;
using oracle::Matrix;
using oracle::Vector;

namespace {

/// Small numbers are the likeliest, as in real circuits.
int skewed(Random& random, int lowest, int highest) { return random.integer(lowest, random.integer(lowest, highest)); }

int fewestTargets(const Function& function) { return function.has(takes::twoTargets) ? 2 : 1; }
int reservedQubits(const Function& function) { return function.has(takes::oneControl | needs::spareQubit) ? 1 : 0; }

int drawNumTargets(const Function& function, int numQubits, Random& random, Shape shape) {
    if (function.has(takes::oneTarget | takes::twoTargets)) return fewestTargets(function);
    const int most = numQubits - reservedQubits(function);
    if (shape.numTargets) return *shape.numTargets;
    if (function.has(takes::channel)) return skewed(random, 1, std::min(most, 3));
    if (function.has(takes::heapDense | does::measure)) return skewed(random, 1, std::min(most, 6));
    return random.integer(1, most);
}

void drawQubits(Inputs& in, const Function& function, int numQubits, Random& random, Shape shape) {
    const int numTargets = drawNumTargets(function, numQubits, random, shape);
    int numControls = function.has(takes::oneControl) ? 1 : 0;
    if (function.has(takes::controlList))
        numControls = shape.numControls.value_or(skewed(random, 0, numQubits - numTargets));

    const oracle::Qubits qubits = random.qubits(numTargets + numControls, numQubits);
    in.targets.assign(qubits.begin(), qubits.begin() + numTargets);
    in.controls.assign(qubits.begin() + numTargets, qubits.end());
    if (function.has(takes::controlStates)) in.states = random.bits(numControls);
    in.outcomes = random.bits(numTargets);
}

/// Some are permutations with phases, since an engine may treat a matrix by where its zeros are.
Matrix drawDense(const Function& function, int numTargets, Random& random) {
    const std::size_t size = dimension(numTargets);
    if (random.integer(0, 4) > 0) return function.has(needs::unitary) ? random.unitary(size) : random.matrix(size);

    Matrix matrix;
    for (const int column : random.qubits(static_cast<int>(size), static_cast<int>(size)))
        matrix.push_back(oracle::scaled(random.phases(1).front(), oracle::basisVector(size, column)));
    return matrix;
}

Vector drawDiagonal(const Function& function, std::size_t size, Random& random) {
    Vector elements = random.phases(size);
    if (function.has(needs::unitary)) return elements;
    for (oracle::Complex& element : elements) {
        // A real power needs a positive base.
        if (function.has(needs::hermitian)) element = function.has(takes::exponent) || element.real() > 0 ? 1 : -1;
        element *= random.real(0.5L, 1.5L);
    }
    return elements;
}

oracle::PauliSum drawSum(const oracle::Qubits& qubits, int numTerms, bool isHermitian, Random& random) {
    oracle::PauliSum sum;
    for (int k = 0; k < numTerms; ++k)
        sum.push_back({isHermitian ? random.real(-1, 1) : random.complex(), random.pauliString(qubits)});
    return sum;
}

void drawOperands(Inputs& in, const Function& function, int numQubits, Random& random) {
    const int numTargets = static_cast<int>(in.targets.size());
    if (function.has(takes::smallDense | takes::heapDense)) in.matrix = drawDense(function, numTargets, random);
    if (function.has(takes::smallDiagonal | takes::heapDiagonal | takes::fullState))
        in.elements =
            drawDiagonal(function, dimension(function.has(takes::fullState) ? numQubits : numTargets), random);
    if (function.has(does::overwrite)) in.elements = random.arbitraryState(numQubits, false).amps;
    if (function.has(takes::superOp)) in.matrix = random.matrix(dimension(2 * in.targets.size()));
    if (function.has(takes::krausMap))
        in.krausOperators = random.krausOperators(dimension(numTargets), random.integer(1, 5));
    if (function.has(takes::pauliStr)) in.string = random.pauliString(in.targets);
    if (function.has(takes::pauliSum)) {
        const int numTerms = random.integer(1, function.has(takes::trotterSteps) ? 4 : 9);
        in.sum = drawSum(in.targets, numTerms, function.has(needs::hermitian), random);
    }
    for (int left = function.has(takes::jumps) ? random.integer(1, 2) : 0; left > 0; --left) {
        in.jumps.push_back(drawSum(in.targets, random.integer(1, 3), false, random));
        in.rates.push_back(random.real(0, 0.3L));
    }
}

void drawScalars(Inputs& in, const Function& function, int numQubits, Random& random) {
    // Non-unitary exponentials of a large angle would swamp the state.
    in.angle = function.has(does::unphysical) ? random.real(-1, 1) : random.real(-7, 7);
    in.probability = random.real(0.01L, 0.5L);
    in.axis = {random.real(-3, 3), random.real(-3, 3), random.real(-3, 3)};
    in.weight = random.complex();
    if (function.has(takes::exponent))
        in.exponent = {random.real(-2, 2),
                       function.has(needs::unitary | needs::hermitian) ? 0 : random.real(-0.3L, 0.3L)};

    // The oracle's time grows fivefold with each order.
    in.order = std::max(1, 2 * random.integer(0, numQubits <= 3 ? 3 : 1));
    in.repetitions = random.integer(1, in.order > 2 ? 1 : 2);
    in.flag = function.has(takes::flag) && random.integer(0, 1) == 1;
    in.seed = random.integer(0, 1'000'000);
}

void drawIndices(Inputs& in, const Function& function, int numQubits, bool isDensityMatrix, Random& random) {
    const int size = 1 << (function.has(takes::range) && isDensityMatrix ? 2 * numQubits : numQubits);
    const int index = random.integer(0, size - 1);
    const int column = random.integer(0, size - 1);
    in.index = index;
    in.column = column;
    if (function.has(takes::range))
        in.elements = oracle::scaled(0.5L, random.unitVector(random.integer(1, size - index)));
    if (function.has(takes::block)) {
        in.matrix.resize(random.integer(1, size - index));
        const int numColumns = random.integer(1, size - column);
        for (Vector& row : in.matrix) row = oracle::scaled(1.0L / size, random.vector(numColumns));
    }
}

oracle::State undefinedState(int numQubits, bool isDensityMatrix) {
    const oracle::Real nan = std::numeric_limits<oracle::Real>::quiet_NaN();
    return {numQubits, isDensityMatrix, Vector(dimension(isDensityMatrix ? 2 * numQubits : numQubits), {nan, nan})};
}

oracle::State drawOther(const Inputs& in, const Function& function, int numQubits, bool isDensityMatrix,
                        Random& random) {
    const int numTargets = static_cast<int>(in.targets.size());
    if (function.has(takes::otherOutput))
        return undefinedState(function.has(takes::otherTraced) ? numQubits - numTargets : numTargets, true);

    const bool isOtherDensity = isDensityMatrix && function.has(takes::otherAlike);
    if (function.has(takes::pauliSum)) return undefinedState(numQubits, isOtherDensity);  // A workspace.
    const bool isValid = function.has(needs::validState) || !function.has(does::unphysical | does::read);
    return isValid ? random.validState(numQubits, isOtherDensity) : random.arbitraryState(numQubits, isOtherDensity);
}

}  // namespace

bool fits(const Function& function, int numQubits, bool isDensityMatrix) {
    return function.accepts(isDensityMatrix) && numQubits >= fewestTargets(function) + reservedQubits(function);
}

Inputs drawInputs(const Function& function, int numQubits, bool isDensityMatrix, Random& random, Shape shape) {
    Inputs in;
    drawQubits(in, function, numQubits, random, shape);
    drawOperands(in, function, numQubits, random);
    drawScalars(in, function, numQubits, random);
    drawIndices(in, function, numQubits, isDensityMatrix, random);
    if (function.has(takes::otherInput | takes::otherOutput))
        in.other = drawOther(in, function, numQubits, isDensityMatrix, random);
    return in;
}

oracle::State drawState(const Function& function, int numQubits, bool isDensityMatrix, Random& random) {
    if (function.has(does::overwrite)) return undefinedState(numQubits, isDensityMatrix);
    if (!function.has(needs::validState | does::measure)) return random.arbitraryState(numQubits, isDensityMatrix);

    oracle::State state = random.validState(numQubits, isDensityMatrix);
    if (function.has(needs::validState)) return state;

    // Measuring needs sound probabilities, but no Hermiticity; and a forced outcome needs no normalisation.
    for (std::size_t column = 1; isDensityMatrix && column < state.numRows(); ++column)
        for (std::size_t row = 0; row < column; ++row) state.at(row, column) *= random.complex();
    if (!function.has(needs::normalised)) state.amps = oracle::scaled(1.25L, state.amps);
    return state;
}

}  // namespace quest::test
