#include "gpu/program/batch/lowering.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "gpu/program/batch/passes.hpp"
#include "gpu/program/batch/pieces.hpp"

namespace quest::gpu::batch {

namespace {

/// One lane multiplies a butterfly's factors while the others wait, so a long run of gates is divided.
constexpr std::size_t maxFactorsPerButterfly = 16;

constexpr std::size_t maxMatrices = 1 << 20;
constexpr std::size_t maxBranchesOnQubits = 1024;

/// A fork that reads the state more often than this begins a segment.
constexpr double maxReadProbabilityInSegment = 0.25;

PairMatrix toPairMatrix(const PieceMatrix& matrix) {
    return {toAmplitude<double>(matrix[0]), toAmplitude<double>(matrix[1]), toAmplitude<double>(matrix[2]),
            toAmplitude<double>(matrix[3])};
}

/// What all the matrices of a butterfly have in common. Products keep each of these.
struct Symmetry {
    bool isDiagonal = true;
    bool isReversible = true;  ///< The matrix is the same if its pair's amplitudes change places.
    bool isAboutX = true;
    bool isAboutY = true;
    bool isUnitary = true;

    static Symmetry of(const PieceMatrix& matrix) {
        const auto& [a, b, c, d] = matrix;
        const double error = std::abs(std::norm(a) + std::norm(c) - 1) + std::abs(std::norm(b) + std::norm(d) - 1) +
                             std::sqrt(std::norm((std::conj(a) * b) + (std::conj(c) * d)));
        const bool hasCosine = a == d && a.imag() == 0;
        return {b == 0.0 && c == 0.0, a == d && b == c, hasCosine && b == c && b.real() == 0,
                hasCosine && b == -c && b.imag() == 0, error < 1e-14};
    }

    /// That of exp(-i angle generator), whatever the angle.
    static Symmetry ofRotations(PieceMatrix generator) {
        for (std::complex<double>& element : generator) element = {element.imag(), -element.real()};
        Symmetry symmetry = of(generator);
        symmetry.isUnitary = true;
        return symmetry;
    }

    void include(const Symmetry& other) {
        *this = {isDiagonal && other.isDiagonal, isReversible && other.isReversible, isAboutX && other.isAboutX,
                 isAboutY && other.isAboutY, isUnitary && other.isUnitary};
    }
};

/// The qubits that an operation flips, if it does nothing else.
Mask flippedQubitsOf(const Operation& operation) {
    if (operation.kind == Operation::Kind::dense && operation.elements == std::vector<Complex>{0, 1, 1, 0})
        return operation.targets.mask();
    const bool isString = operation.kind == Operation::Kind::pauli && operation.string.z == 0;
    return isString && operation.elements == std::vector<Complex>{0, 1} ? operation.string.x : 0;
}

class Lowering {
public:
    Lowering(int numQubits, bool keepsGlobalPhase, bool isDensityMatrix)
        : keepsGlobalPhase_(keepsGlobalPhase), isDensityMatrix_(isDensityMatrix) {
        lowered_.numQubits = std::max(numQubits, minTileBits);
        lowered_.frame = Frame<Address>(lowered_.numQubits);
        lastButterflies_.assign(lowered_.numQubits, none);
    }

    [[nodiscard]] bool isTooLarge() const {
        return isTooLarge_ || lowered_.matrices.size() + numFactors_ > maxMatrices;
    }

    void add(const VariableRotation& rotation) {
        if (!keepsGlobalPhase_ && (rotation.string.x | rotation.string.z | rotation.controls.mask) == 0) return;
        const Piece generator = generatorOf(rotation.string, rotation.controls);
        addFactor(generator.pairing, Symmetry::ofRotations(generator.matrix),
                  {rotation.scale, rotation.offset, addMatrix(generator.matrix), rotation.number});
    }

    void add(const Operation& operation, int condition = -1) {
        if (condition < 0 && tryAsAddressChange(operation)) return;
        if (!keepsGlobalPhase_ && operation.support() == 0) return;
        for (const auto& [pairing, matrix] : piecesOf(operation))
            addFactor(pairing, Symmetry::of(matrix), {.matrix = addMatrix(matrix), .condition = condition});
    }

    void addLogic(const ShotStep& step) {
        lowered_.decisions.push_back({.logic = step.logic,
                                      .first = step.first,
                                      .second = step.logic == Logic::negation ? step.first : step.second});
    }

    void addFork(const ShotStep& step, const ForkBranches& branches) {
        const auto [entry, isNew] = forks_.try_emplace(step.branches);
        if (isNew) entry->second = tabulate(branches, static_cast<int>(step.qubits.size()));
        const ForkTables& fork = entry->second;
        const auto decision = static_cast<int>(lowered_.decisions.size());
        DecisionStep& added = lowered_.decisions.emplace_back(fork.step);
        added.condition = step.condition;
        added.firstString = static_cast<int>(lowered_.strings.size());
        for (const PauliMasks& string : fork.strings) {
            const Pairing placed = Pairing{{}, string.z, string.x}.placedOn(step.qubits);
            lowered_.strings.push_back(elementsOf({placed.flip, placed.even}, lowered_.frame));
        }
        if (branches.minProbabilities.back() > maxReadProbabilityInSegment) {
            segment_++;
            std::ranges::fill(lastButterflies_, none);
        }
        for (const ForkPiece& piece : fork.pieces)
            addFactor(piece.pairing.placedOn(step.qubits), piece.symmetry,
                      {.matrix = piece.firstMatrix,
                       .decision = decision,
                       .rescales = !fork.strings.empty() && &piece == fork.pieces.data()});
    }

    Lowered finish() && {
        for (std::size_t k = 0; k < fusions_.size(); k++) chooseForm(lowered_.butterflies[k], fusions_[k]);
        return std::move(lowered_);
    }

private:
    static constexpr int none = -1;

    struct Fusion {
        Pairing pairing;
        Predicate isSecond = 0;
        Predicate isNegated = 0;
        Symmetry symmetry{};
        bool isVariable = false;
    };

    struct ForkPiece {
        Pairing pairing;
        Symmetry symmetry{};
        int firstMatrix = 0;
    };

    /// What all the uses of one ForkBranches share.
    struct ForkTables {
        DecisionStep step;
        std::vector<PauliMasks> strings;
        std::vector<ForkPiece> pieces;
    };

    int addMatrix(const PieceMatrix& matrix) {
        lowered_.matrices.push_back(toPairMatrix(matrix));
        return static_cast<int>(lowered_.matrices.size()) - 1;
    }

    ForkTables tabulate(const ForkBranches& branches, int width) {
        std::vector<double>& numbers = lowered_.numbers;
        ForkTables fork;
        fork.step.numBranches = static_cast<int>(branches.minProbabilities.size()) - 1;
        fork.step.minProbabilities = static_cast<int>(numbers.size());
        numbers.insert(numbers.end(), branches.minProbabilities.begin(), branches.minProbabilities.end());

        std::map<std::pair<Mask, Mask>, std::vector<double>> weightsOfString;
        for (std::size_t branch = 0; branch < branches.effects.size(); branch++)
            for (const auto& [string, weight] : branches.effects[branch])
                weightsOfString.try_emplace({string.x, string.z}, branches.effects.size()).first->second[branch] +=
                    static_cast<double>(weight.real());
        fork.step.numStrings = static_cast<int>(weightsOfString.size());
        fork.step.effects = static_cast<int>(numbers.size());
        for (const auto& [masks, weights] : weightsOfString) fork.strings.push_back({masks.first, masks.second});
        for (std::size_t branch = 0; branch < branches.effects.size(); branch++)
            for (const auto& [masks, weights] : weightsOfString) numbers.push_back(weights[branch]);

        isTooLarge_ |= fork.step.numStrings > maxStringsPerRead || branches.operators.size() > maxBranchesOnQubits;
        if (isTooLarge_) return fork;
        for (const auto& [pairing, matrices] : piecesOf(branches, width)) {
            ForkPiece& piece =
                fork.pieces.emplace_back(ForkPiece{pairing, {}, static_cast<int>(lowered_.matrices.size())});
            for (const PieceMatrix& matrix : matrices) {
                addMatrix(matrix);
                piece.symmetry.include(Symmetry::of(matrix));
            }
        }
        return fork;
    }

    bool tryAsAddressChange(const Operation& operation) {
        const Controls controls = operation.controls;
        const Mask flipped = flippedQubitsOf(operation);
        if (operation.kind == Operation::Kind::swap && controls.mask == 0) {
            lowered_.frame.applySwap(operation.targets[0], operation.targets[1]);
        } else {
            if (flipped == 0 || countBits(controls.mask) > 1) return false;
            // Joining a butterfly is free too, and lets later gates join it.
            if (countBits(flipped) == 1 && butterflyToJoin(Pairing::across(lowestBit(flipped), controls)) != none)
                return false;
            for (const int target : BitsOf(flipped)) {
                if (controls.mask != 0) lowered_.frame.applyControlledX(lowestBit(controls.mask), target);
                if (controls.values == 0) lowered_.frame.applyX(target);
            }
        }
        for (const int qubit : BitsOf(operation.support())) lastButterflies_[qubit] = none;
        return true;
    }

    /// A gate can move back to an earlier butterfly if nothing since has touched its qubits.
    [[nodiscard]] int butterflyToJoin(const Pairing& pairing) const {
        const int last = lastButterflies_[lowestBit(pairing.flip)];
        if (last == none || fusions_[last].pairing != pairing ||
            lowered_.butterflies[last].factors.size() >= maxFactorsPerButterfly)
            return none;
        for (const int qubit : BitsOf(pairing.support()))
            if (lastButterflies_[qubit] != last) return none;
        return last;
    }

    void addFactor(const Pairing& pairing, const Symmetry& symmetry, Factor factor) {
        int joined = butterflyToJoin(pairing);
        // The derivatives of a butterfly's factors are found on the assumption that all of them are unitary.
        if (joined != none && isDensityMatrix_ && (fusions_[joined].isVariable || factor.number >= 0) &&
            !(fusions_[joined].symmetry.isUnitary && symmetry.isUnitary))
            joined = none;
        if (joined == none) joined = startButterfly(pairing);
        fusions_[joined].symmetry.include(symmetry);
        fusions_[joined].isVariable |= factor.number >= 0;

        factor.position = static_cast<int>(lowered_.decisions.size());
        std::vector<Factor>& factors = lowered_.butterflies[joined].factors;
        const auto isPlain = [&](const Factor& f) {
            return f.number < 0 && f.decision < 0 && f.condition == factor.condition && f.position == factor.position;
        };
        if (factors.empty() || !isPlain(factor) || !isPlain(factors.back())) {
            factors.push_back(factor);
            numFactors_++;
            return;
        }
        PairMatrix& earlier = lowered_.matrices[factors.back().matrix];
        earlier = lowered_.matrices.back() * earlier;
        lowered_.matrices.pop_back();
    }

    int startButterfly(const Pairing& pairing) {
        const Frame<Address>& frame = lowered_.frame;
        const auto isOne = [&](Mask qubits) { return hasOddParity(pairing.first.values & qubits); };
        const auto differs = [&](Mask qubits) { return whereOdd(frame, qubits) ^ (isOne(qubits) ? always : 0); };

        // If the first index is fixed in the flipped qubits, the lowest of them tells the two apart. Each other one is
        // compared with it, so that a control holds at both addresses of a pair.
        const Mask pivot = pairing.even != 0 ? 0 : bit(lowestBit(pairing.flip));
        LoweredButterfly butterfly{.flip = frame.flipOf(pairing.flip), .segment = segment_};
        for (const int qubit : BitsOf(pairing.first.mask & ~pivot))
            butterfly.controls.push_back(always ^ differs(bit(qubit) | (hasBit(pairing.flip, qubit) ? pivot : 0)));

        const auto number = static_cast<int>(fusions_.size());
        for (const int qubit : BitsOf(pairing.support())) lastButterflies_[qubit] = number;
        fusions_.push_back(
            {pairing, pivot != 0 ? differs(pivot) : whereOdd(frame, pairing.even), whereOdd(frame, pairing.signs)});
        lowered_.butterflies.push_back(std::move(butterfly));
        return number;
    }

    /// Reversing a pair negates the sine of a rotation about Y, and does not change one about X.
    void chooseForm(LoweredButterfly& butterfly, const Fusion& fusion) const {
        const Symmetry& symmetry = fusion.symmetry;
        butterfly.selector = fusion.isSecond;
        if (symmetry.isDiagonal) {
            const Factor& factor = butterfly.factors.front();
            const PairMatrix& matrix = lowered_.matrices[factor.matrix];
            const bool isNegation = butterfly.factors.size() == 1 && factor.number < 0 && factor.decision < 0 &&
                                    isIdentity({matrix.a, matrix.b, matrix.c, -matrix.d});
            butterfly.form = isNegation ? Form::negation : Form::diagonal;
            butterfly.flip = 0;
        } else if (symmetry.isAboutX || symmetry.isAboutY) {
            butterfly.form = symmetry.isAboutX ? Form::aboutX : Form::aboutY;
            butterfly.selector = fusion.isNegated ^ (symmetry.isAboutX ? 0 : fusion.isSecond);
        } else {
            butterfly.form = butterfly.controls.empty() ? Form::matrix : Form::controlledMatrix;
            if (symmetry.isReversible) butterfly.selector = 0;
        }
    }

    bool keepsGlobalPhase_;
    bool isDensityMatrix_;
    bool isTooLarge_ = false;
    int segment_ = 0;
    std::size_t numFactors_ = 0;
    Lowered lowered_;
    std::vector<Fusion> fusions_;       ///< One for each butterfly.
    std::vector<int> lastButterflies_;  ///< For each qubit, the butterfly that was the last thing to touch it, if any.
    std::map<int, ForkTables> forks_;
};

bool changesPredicatesOf(const LoweredButterfly& butterfly, Address flip) {
    if (flip == 0) return false;
    const auto changes = [flip](Predicate predicate) { return hasOddParity(predicate & flip); };
    return changes(butterfly.selector) || std::ranges::any_of(butterfly.controls, changes);
}

}  // namespace

bool LoweredButterfly::commutesWith(const LoweredButterfly& other) const {
    return !changesPredicatesOf(*this, other.flip) && !changesPredicatesOf(other, flip);
}

ReadString elementsOf(PauliMasks string, const Frame<Address>& frame) {
    // A string's sign depends on the index that it reads, which differs from the row's in the Ys.
    const bool isImaginary = hasOddParity(string.x & string.z);
    const Complex phase = string.phase();
    const bool isNegated = (isImaginary ? -phase.imag() : phase.real()) < 0;
    return {frame.flipOf(string.x), whereOdd(frame, string.z) ^ (isNegated ? always : 0), isImaginary};
}

std::optional<Lowered> lower(const BatchCircuit& circuit, bool keepsGlobalPhase) {
    if (circuit.numQubits > maxQubits) return std::nullopt;
    Lowering lowering(circuit.numQubits, keepsGlobalPhase || circuit.isDensityMatrix, circuit.isDensityMatrix);
    for (const BatchGate& gate : circuit.gates) {
        if (gate.isVariable)
            lowering.add(gate.rotation);
        else
            lowering.add(gate.fixed);
        if (lowering.isTooLarge()) return std::nullopt;
    }
    return std::move(lowering).finish();
}

std::optional<Lowered> lower(const ShotCircuit& circuit) {
    if (circuit.numQubits > maxQubits) return std::nullopt;
    Lowering lowering(circuit.numQubits, false, false);
    for (const ShotStep& step : circuit.steps) {
        if (step.kind == ShotStep::Kind::gate)
            lowering.add(step.gate, step.condition);
        else if (step.kind == ShotStep::Kind::fork)
            lowering.addFork(step, circuit.forks[step.branches]);
        else
            lowering.addLogic(step);
        if (lowering.isTooLarge()) return std::nullopt;
    }
    return std::move(lowering).finish();
}

}  // namespace quest::gpu::batch
