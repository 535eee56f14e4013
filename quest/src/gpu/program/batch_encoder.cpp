#include "gpu/program/batch_encoder.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "core/backend/kernels/formulas.hpp"
#include "gpu/program/batch_lanes.hpp"

namespace quest::gpu {

namespace {

/// Shared memory serves this many address bits' worth of amplitudes at once, if they differ in the lowest bits.
constexpr int numBankBits = 3;

/// Smaller circuits get idle qubits, so that the lanes that are served together belong to one member.
constexpr int minQubits = 6;

/// The tables of a Butterfly have no room for more lanes.
constexpr int maxQubits = 13;

constexpr int minLanesPerBlock = 128;

/// One lane multiplies a butterfly's factors while the others wait, so a long run of gates is divided.
constexpr std::size_t maxFactorsPerButterfly = 16;

/// Elements of a triangular factor up to this size are the rounding errors of a unitary matrix.
constexpr Real roundingError = 1e-15;

PairMatrix pairMatrix(Complex a, Complex b, Complex c, Complex d) {
    return {toAmplitude<double>(a), toAmplitude<double>(b), toAmplitude<double>(c), toAmplitude<double>(d)};
}

/// Where each amplitude lies: at `origin`, XOR a column for each bit that is set in its index.
class AddressMap {
public:
    /// Every qubit moves the bank, so that a butterfly on any qubit leaves others that spread its lanes over the banks.
    explicit AddressMap(int numQubits) : columns_(numQubits), rows_(numQubits) {
        for (int qubit = 0; qubit < numQubits; qubit++) columns_[qubit] = rows_[qubit] = bit(qubit);
        for (int qubit = numBankBits; qubit < numQubits; qubit++) applyControlledX(qubit, qubit % numBankBits);
    }

    void applyX(int target) { origin_ ^= columns_[target]; }

    void applyControlledX(int control, int target) {
        columns_[control] ^= columns_[target];
        rows_[target] ^= rows_[control];
    }

    void applySwap(int first, int second) {
        std::swap(columns_[first], columns_[second]);
        std::swap(rows_[first], rows_[second]);
    }

    [[nodiscard]] Mask origin() const { return origin_; }

    /// How an address changes when these qubits are flipped.
    [[nodiscard]] Mask flipOf(Mask qubits) const { return combination(columns_, qubits); }

    /// The bits of an address, relative to the origin, that have the same parity as these qubits.
    [[nodiscard]] Mask signsOf(Mask qubits) const { return combination(rows_, qubits); }

private:
    static Mask combination(const std::vector<Mask>& vectors, Mask qubits) {
        Mask sum = 0;
        for (const int qubit : BitsOf(qubits)) sum ^= vectors[qubit];
        return sum;
    }

    Mask origin_ = 0;
    std::vector<Mask> columns_;
    std::vector<Mask> rows_;
};

/// The pairs of a butterfly, in terms of qubits.
struct Pairing {
    Controls first;  ///< The first index of each pair meets these conditions, and has even parity within `even`.
    Mask even = 0;
    Mask flip = 0;   ///< The qubits in which the second index differs.
    Mask signs = 0;  ///< The second amplitude is negated where the first index has odd parity within these qubits.

    static Pairing across(int target, Controls controls) { return {controls, bit(target), bit(target), 0}; }

    /// Pairs the indices in which the targets of an operation spell `first` with those in which they spell `second`.
    static Pairing between(const Operation& operation, Mask first, Mask second) {
        const Targets& targets = operation.targets;
        return {{operation.controls.mask | targets.mask(), operation.controls.values | targets.spread(first)},
                0,
                targets.spread(first ^ second),
                0};
    }

    [[nodiscard]] Mask support() const { return first.mask | even | flip | signs; }

    bool operator==(const Pairing& other) const {
        return first.mask == other.first.mask && first.values == other.first.values && even == other.even &&
               flip == other.flip && signs == other.signs;
    }
};

/// A controlled Pauli string, as a row-major matrix on pairs. It is the identity where `acts` is 0.
struct PairedString {
    Pairing pairing;
    std::array<Complex, 4> matrix;
    std::array<Real, 2> acts{1, 1};
};

/// Returns nothing for the identity without controls, which can change only the global phase.
std::optional<PairedString> pairedString(PauliMasks string, Controls controls) {
    if (string.x != 0) {
        const Complex phase = string.phase();
        if (hasOddParity(string.x & string.z))
            return PairedString{{controls, string.z, string.x, 0}, {0, -phase, phase, 0}};
        return PairedString{{controls, bit(lowestBit(string.x)), string.x, string.z}, {0, phase, phase, 0}};
    }
    if (string.z != 0) return PairedString{{controls, string.z, bit(lowestBit(string.z)), 0}, {1, 0, 0, -1}};
    if (controls.mask == 0) return std::nullopt;
    const int target = lowestBit(controls.mask);
    const Real onOne = hasBit(controls.values, target) ? 1 : 0;
    return PairedString{
        Pairing::across(target, controls.within(~bit(target))), {1 - onOne, 0, 0, onOne}, {1 - onOne, onOne}};
}

/// Moves vectors that change the bank independently to the front, where they tell neighbouring lanes apart.
void orderForBanks(std::vector<Mask>& basis) {
    std::vector<Mask> banksReached{0};
    std::size_t numChosen = 0;
    for (Mask& vector : basis) {
        const Mask bank = vector & lowBits(numBankBits);
        if (std::ranges::count(banksReached, bank) > 0) continue;
        for (std::size_t k = banksReached.size(); k > 0; k--) banksReached.push_back(banksReached[k - 1] ^ bank);
        std::swap(vector, basis[numChosen++]);
    }
}

/// Fills a table with `start` XOR each combination of up to `count` vectors from `next` on. Returns the number of
/// entries, and moves `next` past the vectors.
int tabulate(std::uint16_t* table, Mask start, const std::vector<Mask>& basis, std::size_t& next, int count) {
    table[0] = static_cast<std::uint16_t>(start);
    int size = 1;
    for (; count > 0 && next < basis.size(); count--, next++, size *= 2)
        for (int k = 0; k < size; k++) table[size + k] = static_cast<std::uint16_t>(table[k] ^ basis[next]);
    return size;
}

/// Lowers gates to butterflies, and fuses those that follow one another on the same pairs.
class ButterflyEncoder {
public:
    ButterflyEncoder(int numQubits, const BatchShape& shape)
        : shape_(shape), addresses_(numQubits), lastButterflies_(numQubits, none) {}

    void add(const VariableRotation& rotation) {
        const std::optional<PairedString> string = pairedString(rotation.string, rotation.controls);
        if (!string) return;
        const auto& [a, b, c, d] = string->matrix;
        addFactor(string->pairing, {pairMatrix(a, b, c, d), rotation.scale, rotation.offset, rotation.number});
    }

    void add(const Operation& operation) {
        if (tryAsAddressChange(operation)) return;
        const std::vector<Complex>& elements = operation.elements;
        if (operation.kind == Operation::Kind::swap)
            addFixed(Pairing::between(operation, 1, 2), 0, 1, 1, 0);
        else if (operation.kind == Operation::Kind::pauli)
            addString(operation.string, operation.controls, elements[0], elements[1]);
        else if (operation.kind == Operation::Kind::diagonal || operation.targets.size() == 0)
            addDiagonal(operation, elements);
        else if (operation.targets.size() == 1)
            addFixed(Pairing::across(operation.targets[0], operation.controls), elements[0], elements[1], elements[2],
                     elements[3]);
        else
            addDense(operation);
    }

    [[nodiscard]] const AddressMap& addresses() const { return addresses_; }

    void writeTo(EncodedBatch& encoded) const {
        for (const PlannedButterfly& planned : butterflies_) {
            Butterfly& butterfly = encoded.butterflies.emplace_back(planned.butterfly);
            butterfly.firstFactor = static_cast<int>(encoded.factors.size());
            encoded.factors.insert(encoded.factors.end(), planned.factors.begin(), planned.factors.end());
            butterfly.endFactor = static_cast<int>(encoded.factors.size());
        }
    }

private:
    static constexpr int none = -1;

    struct PlannedButterfly {
        Pairing pairing;
        Butterfly butterfly;
        std::vector<ButterflyFactor> factors;
    };

    /// The qubits that an operation flips, if it does nothing else.
    static Mask flippedQubitsOf(const Operation& operation) {
        if (operation.kind == Operation::Kind::dense && operation.elements == std::vector<Complex>{0, 1, 1, 0})
            return operation.targets.mask();
        const bool isString = operation.kind == Operation::Kind::pauli && operation.string.z == 0;
        return isString && operation.elements == std::vector<Complex>{0, 1} ? operation.string.x : 0;
    }

    bool tryAsAddressChange(const Operation& operation) {
        const Controls controls = operation.controls;
        const Mask flipped = flippedQubitsOf(operation);
        if (operation.kind == Operation::Kind::swap && controls.mask == 0) {
            addresses_.applySwap(operation.targets[0], operation.targets[1]);
        } else {
            if (flipped == 0 || countBits(controls.mask) > 1) return false;
            // Joining a butterfly is free too, and lets later gates join it.
            if (countBits(flipped) == 1 && butterflyToJoin(Pairing::across(lowestBit(flipped), controls)) != none)
                return false;
            for (const int target : BitsOf(flipped)) {
                if (controls.mask != 0) addresses_.applyControlledX(lowestBit(controls.mask), target);
                if (controls.values == 0) addresses_.applyX(target);
            }
        }
        for (const int qubit : BitsOf(operation.support())) lastButterflies_[qubit] = none;
        touched_ |= operation.support();
        return true;
    }

    void addString(PauliMasks masks, Controls controls, Complex identityWeight, Complex stringWeight) {
        const std::optional<PairedString> string = pairedString(masks, controls);
        if (!string) return;
        const auto& [a, b, c, d] = string->matrix;
        const auto diagonal = [&](Complex element, Real acts) {
            return acts == 0 ? Complex{1} : identityWeight + stringWeight * element;
        };
        addFixed(string->pairing, diagonal(a, string->acts[0]), stringWeight * b, stringWeight * c,
                 diagonal(d, string->acts[1]));
    }

    /// The diagonal is on the operation's targets, under its controls.
    void addDiagonal(const Operation& operation, const std::vector<Complex>& diagonal) {
        const Targets& targets = operation.targets;
        if (targets.size() == 0) {
            addString({}, operation.controls, diagonal[0], 0);
            return;
        }
        for (Mask row = 0; row < diagonal.size(); row += 2) {
            const Controls controls{operation.controls.mask | (targets.mask() & ~bit(targets[0])),
                                    operation.controls.values | targets.spread(row)};
            addFixed(Pairing::across(targets[0], controls), diagonal[row], 0, 0, diagonal[row + 1]);
        }
    }

    /// Uses the QR decomposition by Givens rotations, each of which mixes two rows. R is diagonal if the matrix is
    /// unitary, but a matrix that a user typed is only nearly so, and then the other elements of R are applied too.
    void addDense(const Operation& operation) {
        struct Givens {
            Mask first, second;
            Complex cosine, sine;
        };
        const Mask size = bit(operation.targets.size());
        std::vector<Complex> matrix = operation.elements;
        const auto at = [&](Mask row, Mask column) -> Complex& { return matrix[row * size + column]; };
        std::vector<Givens> rotations;
        std::vector<Complex> diagonal;
        for (Mask pivot = 0; pivot < size; pivot++) {
            for (Mask row = pivot + 1; row < size; row++) {
                if (at(row, pivot) == Complex{0}) continue;
                const Real length = std::hypot(std::abs(at(pivot, pivot)), std::abs(at(row, pivot)));
                const Givens& g =
                    rotations.emplace_back(Givens{pivot, row, at(pivot, pivot) / length, at(row, pivot) / length});
                for (Mask column = pivot; column < size; column++) {
                    const Complex upper = at(pivot, column);
                    at(pivot, column) = std::conj(g.cosine) * upper + std::conj(g.sine) * at(row, column);
                    at(row, column) = g.cosine * at(row, column) - g.sine * upper;
                }
            }
            diagonal.push_back(at(pivot, pivot));
        }

        addDiagonal(operation, diagonal);
        for (Mask row = 0; row < size; row++)
            for (Mask column = row + 1; column < size; column++)
                if (std::abs(at(row, column)) > roundingError)
                    addFixed(Pairing::between(operation, row, column), 1, at(row, column) / diagonal[column], 0, 1);
        std::ranges::reverse(rotations);
        for (const Givens& g : rotations)
            addFixed(Pairing::between(operation, g.first, g.second), g.cosine, -std::conj(g.sine), g.sine,
                     std::conj(g.cosine));
    }

    void addFixed(const Pairing& pairing, Complex a, Complex b, Complex c, Complex d) {
        if (a == Complex{1} && b == Complex{0} && c == Complex{0} && d == Complex{1}) return;
        addFactor(pairing, {pairMatrix(a, b, c, d)});
    }

    void addFactor(const Pairing& pairing, const ButterflyFactor& factor) {
        if (butterflyToJoin(pairing) == none) {
            for (const int qubit : BitsOf(pairing.support()))
                lastButterflies_[qubit] = static_cast<int>(butterflies_.size());
            touched_ |= pairing.support();
            butterflies_.push_back({pairing, butterflyOver(pairing), {}});
        }
        PlannedButterfly& planned = butterflies_[lastButterflies_[lowestBit(pairing.flip)]];
        planned.butterfly.isVariable |= factor.number >= 0;
        if (factor.number < 0 && !planned.factors.empty() && planned.factors.back().number < 0)
            planned.factors.back().matrix = factor.matrix * planned.factors.back().matrix;
        else
            planned.factors.push_back(factor);
    }

    /// A gate can move back to an earlier butterfly if nothing since has touched its qubits.
    [[nodiscard]] int butterflyToJoin(const Pairing& pairing) const {
        const int last = lastButterflies_[lowestBit(pairing.flip)];
        if (last == none || butterflies_[last].pairing != pairing ||
            butterflies_[last].factors.size() >= maxFactorsPerButterfly)
            return none;
        for (const int qubit : BitsOf(pairing.support()))
            if (lastButterflies_[qubit] != last) return none;
        return last;
    }

    [[nodiscard]] Butterfly butterflyOver(const Pairing& pairing) const {
        const auto coded = [&](Mask index) {
            return addresses_.flipOf(index) | (hasOddParity(index & pairing.signs) ? Butterfly::signBit : 0);
        };
        // One qubit of `even` follows the others, to keep their parity even.
        const Mask follower = pairing.even == 0 ? 0 : bit(lowestBit(pairing.even));
        std::vector<Mask> basis;
        for (const int qubit : BitsOf(touched_ & ~pairing.first.mask & ~follower))
            basis.push_back(coded(bit(qubit) | (hasBit(pairing.even, qubit) ? follower : 0)));
        orderForBanks(basis);

        Butterfly butterfly;
        butterfly.flip = static_cast<std::uint16_t>(addresses_.flipOf(pairing.flip));
        butterfly.hasSigns = pairing.signs != 0;
        std::size_t next = 0;
        const Mask start = addresses_.origin() ^ coded(pairing.first.values);
        const int numLanesInGroup =
            tabulate(butterfly.byLaneInGroup, start, basis, next, lowestBit(shape_.lanesPerGroup));
        const int numGroups = tabulate(butterfly.byGroup, 0, basis, next, lowestBit(shape_.groupsPerMember));
        butterfly.numLanes = static_cast<std::uint16_t>(numLanesInGroup * numGroups);
        butterfly.numRounds =
            static_cast<std::uint16_t>(tabulate(butterfly.byRound, 0, basis, next, lowestBit(pairsPerLane)));
        return butterfly;
    }

    BatchShape shape_;
    AddressMap addresses_;
    Mask touched_ = 0;  ///< The other qubits are still 0, so butterflies skip the amplitudes in which one of them is 1.
    std::vector<int> lastButterflies_;  ///< For each qubit, the butterfly that was the last thing to touch it, if any.
    std::vector<PlannedButterfly> butterflies_;
};

void encodeObservable(const std::vector<PauliTerm>& observable, const AddressMap& addresses, EncodedBatch& encoded) {
    std::map<std::pair<Mask, bool>, std::vector<AddressTerm>> groups;
    for (const auto& [string, weight] : observable) {
        const Mask flip = addresses.flipOf(string.x);
        const Mask signs = addresses.signsOf(string.z);
        const bool isImaginary = hasOddParity(string.x & string.z);
        const Complex element = weight.real() * string.phase();
        const auto size = static_cast<double>(isImaginary ? element.imag() : element.real());
        // A string's sign depends on the index that it reads, but a lane knows the address that it writes.
        const bool isNegated = hasOddParity((flip ^ addresses.origin()) & signs);
        groups[{flip, isImaginary}].push_back({isNegated ? -size : size, static_cast<unsigned>(signs)});
    }
    for (const auto& [key, terms] : groups) {
        const auto first = static_cast<int>(encoded.terms.size());
        encoded.terms.insert(encoded.terms.end(), terms.begin(), terms.end());
        encoded.termGroups.push_back(
            {static_cast<unsigned>(key.first), key.second, first, static_cast<int>(encoded.terms.size())});
    }
}

/// Gives each use of a number its place. Steps that no angle depends on get none, since their derivatives need not
/// exist. Returns the number of uses.
int placeUses(std::vector<FormulaNode>& nodes, int numVariables, std::vector<ButterflyFactor>& factors) {
    std::vector<std::vector<int*>> uses(nodes.size());
    for (ButterflyFactor& factor : factors)
        if (factor.number >= 0) uses[factor.number].push_back(&factor.use);
    int numUses = 0;
    for (Index number = std::ssize(nodes) - 1; number >= 0; number--) {
        FormulaNode& node = nodes[number];
        node.firstUse = numUses;
        for (int* const use : uses[number]) *use = numUses++;
        node.endUse = numUses;
        if (number < numVariables || node.firstUse == node.endUse) continue;
        if (kernels::numOperands(node.step) > 0) uses[node.step.first].push_back(&node.useOfFirst);
        if (kernels::numOperands(node.step) > 1) uses[node.step.second].push_back(&node.useOfSecond);
    }
    return numUses;
}

void encodeFormulas(const BatchCircuit& circuit, EncodedBatch& encoded) {
    std::vector<FormulaNode>& nodes = encoded.nodes;
    std::vector<int> levels(circuit.numVariables, 0);
    for (int number = 0; number < circuit.numVariables; number++) nodes.push_back({{}, number});
    int highestLevel = 0;
    for (const FormulaStep& step : circuit.formulas) {
        const int numOperands = kernels::numOperands(step);
        nodes.push_back({step, static_cast<int>(nodes.size())});
        levels.push_back(1 +
                         std::max(numOperands > 0 ? levels[step.first] : 0, numOperands > 1 ? levels[step.second] : 0));
        highestLevel = std::max(highestLevel, levels.back());
    }
    if (encoded.shape.wantsGradients) encoded.shape.numUses = placeUses(nodes, circuit.numVariables, encoded.factors);

    std::ranges::sort(nodes, {}, [&](const FormulaNode& node) { return std::pair{levels[node.number], node.number}; });
    encoded.shape.numLevels = highestLevel + 1;
    encoded.levelStarts.assign(highestLevel + 2, 0);
    for (const int level : levels) encoded.levelStarts[level + 1]++;
    std::partial_sum(encoded.levelStarts.begin(), encoded.levelStarts.end(), encoded.levelStarts.begin());
}

BatchShape layoutFor(int numQubits, bool wantsGradients) {
    constexpr int ampsPerMatrix = sizeof(PairMatrix) / sizeof(BatchAmplitude);
    constexpr int ampsPerSums = sizeof(LaneSums) / sizeof(BatchAmplitude);
    BatchShape shape;
    shape.wantsGradients = wantsGradients;
    shape.numAmps = 1 << numQubits;
    shape.lanesPerMember = shape.numAmps / (2 * pairsPerLane);
    shape.lanesPerGroup = std::min(shape.lanesPerMember, maxLanesPerGroup);
    shape.groupsPerMember = shape.lanesPerMember / shape.lanesPerGroup;
    shape.membersPerBlock = std::max(1, minLanesPerBlock / shape.lanesPerMember);
    shape.matricesOffset = (wantsGradients ? 2 : 1) * shape.numAmps;
    shape.sumsOffset = shape.matricesOffset + ampsPerMatrix * shape.lanesPerGroup;
    shape.sharedAmpsPerMember =
        shape.sumsOffset + ampsPerSums * shape.groupsPerMember * (wantsGradients ? shape.lanesPerGroup : 1);
    return shape;
}

}  // namespace

std::optional<EncodedBatch> encodeBatch(const BatchCircuit& circuit, bool wantsGradients, std::size_t maxSharedBytes) {
    if (circuit.numQubits > maxQubits) return std::nullopt;
    const int numQubits = std::max(circuit.numQubits, minQubits);
    EncodedBatch encoded;
    BatchShape& shape = encoded.shape;
    shape = layoutFor(numQubits, wantsGradients);
    if (shape.sharedBytes() > maxSharedBytes) return std::nullopt;

    ButterflyEncoder butterflies(numQubits, shape);
    for (const BatchGate& gate : circuit.gates) {
        if (gate.isVariable)
            butterflies.add(gate.rotation);
        else
            butterflies.add(gate.fixed);
    }
    butterflies.writeTo(encoded);
    encodeObservable(circuit.observables.at(0), butterflies.addresses(), encoded);
    encodeFormulas(circuit, encoded);
    shape.numVariables = circuit.numVariables;
    shape.numSteps = static_cast<int>(circuit.formulas.size());
    shape.numButterflies = static_cast<int>(encoded.butterflies.size());
    shape.numTermGroups = static_cast<int>(encoded.termGroups.size());
    return encoded;
}

}  // namespace quest::gpu
