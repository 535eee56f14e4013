#include "support/operations.hpp"

#include <algorithm>

#include "core/operations/gates.hpp"

namespace quest::test {

namespace {

oracle::Qubits listOf(Mask bits) {
    oracle::Qubits list;
    for (const int position : BitsOf(bits)) list.push_back(position);
    return list;
}

Mask randomSubset(Random& random, Mask bits, int count) {
    Mask subset = 0;
    for (const int position : shuffled(random, bits))
        if (countBits(subset) < count) subset |= bit(position);
    return subset;
}

Mask anySubset(Random& random, Mask bits) { return randomSubset(random, bits, random.integer(0, countBits(bits))); }

Targets randomTargets(Random& random, Mask bits, int count) {
    const oracle::Qubits order = shuffled(random, bits);
    return {order.data(), std::min(count, countBits(bits))};
}

Real randomAngle(Random& random) { return static_cast<Real>(random.real(-oracle::pi, oracle::pi)); }
Complex randomPhase(Random& random) { return std::polar(Real{1}, randomAngle(random)); }

/// Unitary blocks of up to `maxBlock` scattered rows; with `permutes`, the rows are then shuffled.
Operation randomBlocks(Random& random, Targets targets, int maxBlock, bool permutes) {
    const int size = 1 << targets.size();
    const oracle::Qubits columns = shuffled(random, lowBits(size));
    const oracle::Qubits rows = permutes ? shuffled(random, lowBits(size)) : columns;
    std::vector<Complex> elements(size * size);
    for (int first = 0; first < size;) {
        const int count = maxBlock >= size ? size : random.integer(1, std::min(maxBlock, size - first));
        const oracle::Matrix block =
            count == 1 && random.integer(0, 1) == 0 ? oracle::Matrix{{1}} : random.unitary(count);
        for (int k = 0; k < count * count; k++)
            elements[rows[first + k / count] * size + columns[first + k % count]] =
                Complex(block[k / count][k % count]);
        first += count;
    }
    return Operation::dense(targets, elements);
}

/// A reflection, and so real and unitary.
Operation randomRealMatrix(Random& random, Targets targets) {
    const int size = 1 << targets.size();
    const oracle::Vector normal = random.unitVector(size);
    std::vector<Complex> elements(size * size);
    for (int k = 0; k < size * size; k++)
        elements[k] =
            static_cast<Real>((k / size == k % size ? 1 : 0) - 2 * std::abs(normal[k / size] * normal[k % size]));
    return Operation::dense(targets, elements);
}

Operation randomDiagonal(Random& random, Targets targets) {
    std::vector<Complex> elements(powerOfTwo(targets.size()));
    for (Complex& element : elements) element = random.integer(0, 1) == 0 ? 1 : randomPhase(random);
    return Operation::diagonal(targets, elements);
}

Operation randomUncontrolled(Random& random, Mask all, Mask allowed, int maxNonDiagonal) {
    const Targets one = randomTargets(random, allowed, 1);
    const Targets some =
        randomTargets(random, allowed, random.integer(1, std::min(maxNonDiagonal, maxOperationTargets)));
    const Mask x = randomSubset(random, allowed, random.integer(1, maxNonDiagonal));
    switch (random.integer(0, 15)) {
        case 0:
            return randomBlocks(random, some, 16, false);
        case 1:
            return randomBlocks(random, some, random.integer(2, 6), false);
        case 2:
            return randomBlocks(random, some, random.integer(1, 2), true);
        case 3:
            return randomRealMatrix(random, some);
        case 4:
            return randomBlocks(random, one, 2, false);
        case 5:
            return gates::hadamard(one[0]);
        case 6:
            return gates::pauliRotation({one.mask(), 0}, randomAngle(random));
        case 7:
            return Operation::dense(one, {0, 1, 1, 0});
        case 8:
            return Operation::dense(one, {1, Real{0.25}, 0, Real{0.75}});
        case 9:
            return gates::pauliString({x, random.integer(0, 1) == 0 ? 0 : anySubset(random, all)});
        case 10:
            return gates::pauliRotation({x, anySubset(random, x)}, randomAngle(random));
        case 11:
            return gates::pauliRotation({x, anySubset(random, all)}, randomAngle(random));
        case 12:
            return gates::pauliRotation({0, anySubset(random, all)}, randomAngle(random));
        case 13:
            return gates::phase(random.integer(0, 1) == 0 ? -1 : randomPhase(random), {});
        default:
            return randomDiagonal(random, randomTargets(random, all, random.integer(1, maxOperationTargets)));
    }
}

oracle::Operator uncontrolledOperator(const Operation& operation, int numBits) {
    const oracle::Qubits targets(operation.targets.begin(), operation.targets.end());
    const oracle::Vector elements(operation.elements.begin(), operation.elements.end());
    if (operation.kind == Operation::Kind::swap) return oracle::dense(oracle::matrices::swap(), targets);
    if (operation.kind == Operation::Kind::diagonal) return oracle::diagonal(elements, targets);
    if (operation.kind == Operation::Kind::dense) {
        oracle::Matrix matrix(oracle::dimension(targets.size()));
        for (std::size_t k = 0; k < elements.size(); k++) matrix[k / matrix.size()].push_back(elements[k]);
        return oracle::dense(matrix, targets);
    }
    oracle::PauliString string(numBits);
    for (const int position : BitsOf(operation.string.x)) string[position] = 1;
    for (const int position : BitsOf(operation.string.z)) string[position] = 3 - string[position];
    return [=](const oracle::Vector& amps) {
        return oracle::weightedSum(elements[0], amps, elements[1], oracle::pauliString(string)(amps));
    };
}

}  // namespace

oracle::Qubits shuffled(Random& random, Mask bits) {
    const oracle::Qubits members = listOf(bits);
    oracle::Qubits order = random.qubits(countBits(bits), countBits(bits));
    for (int& entry : order) entry = members[entry];
    return order;
}

Operation randomOperation(Random& random, int numBits, Mask allowed, int maxNonDiagonal) {
    Operation operation = randomUncontrolled(random, lowBits(numBits), allowed, maxNonDiagonal);
    constexpr std::array controlCounts{0, 0, 0, 0, 1, 1, 1, 2, 2, 6};
    const int numControls = controlCounts[random.integer(0, controlCounts.size() - 1)];
    const Mask controls = randomSubset(random, lowBits(numBits) & ~operation.support(), numControls);
    operation.controls = {controls, random.integer(0, 1) == 0 ? controls : anySubset(random, controls)};
    return operation;
}

Pass emptyPass(Random& random, int numBits, TileShape shape) {
    Pass pass{lowBits(shape.numLowBits), {}, {}};
    pass.tile |= randomSubset(random, lowBits(numBits) & ~pass.tile, shape.numBits - shape.numLowBits);
    if (random.integer(0, 1) == 0) return pass;
    const oracle::Qubits images = shuffled(random, pass.tile);
    auto image = images.begin();
    for (const int position : BitsOf(pass.tile)) pass.destination.assign(position, *image++);
    return pass;
}

oracle::Vector afterOperation(const Operation& operation, const oracle::Vector& amps) {
    const oracle::Qubits controls = listOf(operation.controls.mask);
    oracle::Bits states;
    for (const int control : controls) states.push_back(hasBit(operation.controls.values, control) ? 1 : 0);
    return oracle::controlled(uncontrolledOperator(operation, highestBit(amps.size())), controls, states)(amps);
}

oracle::Vector afterPermutation(const BitMap& map, const oracle::Vector& amps) {
    oracle::Qubits images = oracle::firstQubits(highestBit(amps.size()));
    for (int& image : images) image = map[image];
    oracle::Vector moved(amps.size());
    for (std::size_t k = 0; k < amps.size(); k++) moved.at(oracle::scatterBits(k, images)) = amps[k];
    return moved;
}

oracle::Vector afterPass(const Pass& pass, oracle::Vector amps) {
    for (const Operation& operation : pass.operations) amps = afterOperation(operation, amps);
    return afterPermutation(pass.destination, amps);
}

}  // namespace quest::test
