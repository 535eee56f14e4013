/** @file
 * Lowers a batch's gates and observable to steps.
 */
#include <algorithm>
#include <map>
#include <utility>

#include "core/operations/matrix.hpp"
#include "cpu/batch/program.hpp"

namespace quest::cpu::batch {

namespace {

using Kind = Step::Kind;
using Masks = std::vector<Mask>;

/// These keep a program below about 200 MB.
constexpr std::size_t maxGates = 1 << 17;
constexpr std::size_t maxTableSize = 1 << 22;

Masks masksOf(const Targets& targets) {
    Masks masks;
    for (const int target : targets) masks.push_back(bit(target));
    return masks;
}

bool hasOddYs(PauliMasks string) { return hasOddParity(string.x & string.z); }

/// The string's phase is this, times i if it has an odd number of Ys.
double signOf(PauliMasks string) { return countBits(string.x & string.z) % 4 < 2 ? 1 : -1; }

/// Drops the global phase of an operation on one qubit.
Quaternion quaternionOf(const Operation& operation, int qubit) {
    BlockMatrix matrix({qubit});
    matrix.append(operation);
    const Complex root = std::sqrt((matrix.at(0, 0) * matrix.at(1, 1)) - (matrix.at(0, 1) * matrix.at(1, 0)));
    const std::complex<double> upper(matrix.at(0, 0) * std::conj(root) / std::abs(root));
    const std::complex<double> lower(matrix.at(1, 0) * std::conj(root) / std::abs(root));
    return {upper.real(), -lower.imag(), lower.real(), -upper.imag()};
}

/// Takes the weights of the products of some signs to their sum, for each value of the signs.
void walshTransform(std::vector<double>& values) {
    for (std::size_t half = 1; half < values.size(); half *= 2)
        for (std::size_t k = 0; k < values.size(); k++) {
            if ((k & half) != 0) continue;
            const double other = std::exchange(values[k + half], values[k] - values[k + half]);
            values[k] += other;
        }
}

class Compiler {
public:
    explicit Compiler(Program& program) : program_(program) {
        // The low five bits of an address choose its cache set. Any five neighbouring qubits reach all sets, since
        // these bits are successive powers of a generator of the field of 32 elements.
        Place power = 1;
        for (int qubit = 0; qubit < program.numQubits; qubit++) {
            columns_.at(qubit) = power | (Place{1} << qubit);
            power = (power << 1) ^ ((power & 0b10000) != 0 ? 0b100101 : 0);
        }
    }

    std::vector<Step> lowerGates(const std::vector<BatchGate>& gates) {
        for (const BatchGate& gate : gates) {
            if (gate.isVariable)
                add(gate.rotation);
            else
                add(gate.fixed);
        }
        endRuns(lowBits(program_.numQubits));
        program_.forwardFlops = std::exchange(flops_, 0);
        return std::exchange(steps_, {});
    }

    /// Stops early if the tables grow too large.
    std::vector<Step> lowerObservable(const std::vector<PauliTerm>& terms) {
        occupied_ = lowBits(program_.numQubits);
        std::map<std::pair<Mask, bool>, std::vector<PauliTerm>> groups{{{0, false}, {}}};
        for (const PauliTerm& term : terms) groups[{term.string.x, hasOddYs(term.string)}].push_back(term);
        for (const auto& [shape, group] : groups)
            if (program_.tables.size() <= maxTableSize) addTerms(shape.first, shape.second, group);
        program_.observableFlops = std::exchange(flops_, 0);
        return std::exchange(steps_, {});
    }

private:
    /// How a place changes when these bits of the index do. Bit k of the key is the parity of `keys[k]`.
    [[nodiscard]] Place placeOf(Mask index, const Masks& keys = {}) const {
        Place place = 0;
        for (const int qubit : BitsOf(index)) place ^= columns_.at(qubit);
        for (std::size_t k = 0; k < keys.size(); k++)
            if (hasOddParity(index & keys[k])) place |= Place{1} << (keyShift + k);
        return place;
    }

    /// The step visits the indices that the controls admit, and in which the highest qubit of each flip is 0 unless
    /// the controls name it.
    Step& addStep(Kind kind, const Masks& flips, Controls controls, const Masks& keys, int flopsPerAmplitude) {
        Step& step = steps_.emplace_back();
        step.kind = kind;
        Mask fixed = controls.mask;
        for (const Mask flip : flips) {
            step.flips.at(step.numFlips++) = placeOf(flip);
            occupied_ |= flip;
            fixed |= bit(highestBit(flip));
        }
        step.start = origin_ ^ placeOf(controls.values, keys);
        for (const int qubit : BitsOf(occupied_ & ~fixed))
            step.directions.at(step.numDirections++) = placeOf(bit(qubit), keys);
        flops_ += flopsPerAmplitude * powerOfTwo(step.numDirections + step.numFlips);
        return step;
    }

    int addTable(const std::vector<double>& values) {
        program_.tables.insert(program_.tables.end(), values.begin(), values.end());
        return static_cast<int>(program_.tables.size() - values.size());
    }

    /// `elements` has a matrix for each key, which is a single factor if there are no flips.
    void addMatrices(const Masks& flips, Controls controls, const Masks& keys, const std::vector<Complex>& elements) {
        const int size = 1 << flips.size();
        std::vector<double> table;
        std::vector<double> inverse;
        for (int k = 0; k < std::ssize(elements); k++) {
            const int within = k % (size * size);
            const std::complex<double> element(elements[k]);
            const std::complex<double> mirrored(elements[k - within + (within % size * size) + (within / size)]);
            table.insert(table.end(), {element.real(), element.imag()});
            inverse.insert(inverse.end(), {mirrored.real(), -mirrored.imag()});
        }
        Step& step = addStep(Kind::fixed, flips, controls, keys, (8 * size) - 2);
        step.table = addTable(table);
        step.inverseTable = addTable(inverse);
    }

    void addRotationStep(PauliMasks string, Controls controls, int angle) {
        const Kind kind = string.x == 0      ? Kind::diagonalRotation
                          : hasOddYs(string) ? Kind::realRotation
                                             : Kind::imaginaryRotation;
        Step& step = addStep(kind, string.x == 0 ? Masks{} : Masks{string.x}, controls, {string.z}, 6);
        step.operand = angle;
        step.table = addTable({signOf(string), -signOf(string)});
    }

    void endRuns(Mask qubits) {
        for (const int qubit : BitsOf(qubits)) {
            std::vector<Factor> run = std::exchange(openRuns_.at(qubit), {});
            if (run.size() == 1 && run[0].axis != 0) {
                const PauliMasks string{run[0].axis == 3 ? 0 : bit(qubit), run[0].axis == 1 ? 0 : bit(qubit)};
                addRotationStep(string, {}, run[0].angle);
            } else if (!run.empty()) {
                addStep(Kind::run, {bit(qubit)}, {}, {}, 14).operand = static_cast<int>(program_.runs.size());
                program_.runs.push_back(std::move(run));
            }
        }
    }

    void add(const VariableRotation& rotation) {
        const int angle = static_cast<int>(program_.angles.size());
        program_.angles.push_back({rotation.number, rotation.scale, rotation.offset});
        const PauliMasks string = rotation.string;
        const Mask support = string.x | string.z | rotation.controls.mask;
        if (support == 0) return;
        if (countBits(support) > 1) {
            endRuns(support);
            addRotationStep(string, rotation.controls, angle);
            return;
        }
        if (rotation.controls.mask != 0) {
            // But for a global phase, a phase on one value of a qubit is a rotation about Z by half of the angle.
            const double share = rotation.controls.values == 0 ? 0.5 : -0.5;
            program_.angles.back().scale *= share;
            program_.angles.back().offset *= share;
        }
        openRuns_.at(lowestBit(support)).push_back({string.x == 0 ? 3 : string.z == 0 ? 1 : 2, angle, {}});
    }

    void add(const Operation& operation) {
        const Mask support = operation.support();
        if (support == 0) return;
        const int lowest = lowestBit(support);
        if (countBits(support) == 1 && !(isFlip(operation) && openRuns_.at(lowest).empty())) {
            openRuns_.at(lowest).push_back({0, 0, quaternionOf(operation, lowest)});
            return;
        }
        endRuns(support);
        if (isFlip(operation) && countBits(operation.controls.mask) <= 1)
            addFlip(lowestBit(operation.nonDiagonalQubits()), operation.controls);
        else if (operation.kind == Operation::Kind::swap)
            addSwap(operation.targets, operation.controls);
        else if (operation.kind == Operation::Kind::pauli)
            addPauli(operation);
        else if (operation.kind == Operation::Kind::diagonal)
            addDiagonal(operation);
        else
            addMatrices(masksOf(operation.targets), operation.controls, {}, operation.elements);
    }

    void addFlip(int target, Controls control) {
        if (control.mask != 0) columns_.at(lowestBit(control.mask)) ^= columns_.at(target);
        if (control.values == 0) origin_ ^= columns_.at(target);
        occupied_ |= bit(target);
    }

    void addSwap(const Targets& targets, Controls controls) {
        const Mask both = targets.mask();
        if (controls.mask != 0) {
            addMatrices({both}, {controls.mask | both, controls.values | bit(targets[0])}, {}, {0, 1, 1, 0});
            return;
        }
        std::swap(columns_.at(targets[0]), columns_.at(targets[1]));
        if (countBits(occupied_ & both) == 1) occupied_ ^= both;
    }

    void addPauli(const Operation& operation) {
        const PauliMasks string = operation.string;
        const Complex stay = operation.elements[0];
        const Complex down = operation.elements[1] * string.phase();
        const Complex up = hasOddYs(string) ? -down : down;
        if (string.x == 0)
            addMatrices({}, operation.controls, {string.z}, {stay + down, stay - down});
        else
            addMatrices({string.x}, operation.controls, {string.z}, {stay, up, down, stay, stay, -up, -down, stay});
    }

    /// A target becomes a control if all factors are 1 where it is 0, which halves the work.
    void addDiagonal(const Operation& operation) {
        Controls controls = operation.controls;
        Mask alwaysSet = operation.targets.mask();
        for (std::size_t k = 0; k < operation.elements.size(); k++)
            if (operation.elements[k] != Complex(1)) alwaysSet &= operation.targets.spread(k);
        controls.mask |= alwaysSet;
        controls.values |= alwaysSet;
        addMatrices({}, controls, masksOf(operation.targets), operation.elements);
    }

    /// The keys are a basis of the terms' Z masks, which keeps the table small.
    void addTerms(Mask flip, bool isImaginary, const std::vector<PauliTerm>& terms) {
        Masks keys;
        std::vector<double> table{0};
        for (const PauliTerm& term : terms) {
            Mask rest = term.string.z;
            Mask combination = 0;
            for (int k = 0; rest != 0; k++) {
                if (k == std::ssize(keys)) keys.push_back(rest);
                if (!hasBit(rest, lowestBit(keys[k]))) continue;
                rest ^= keys[k];
                combination |= bit(k);
            }
            table.resize(std::size_t{1} << keys.size());
            table[combination] += signOf(term.string) * static_cast<double>(term.weight.real());
        }
        walshTransform(table);
        const Kind kind = flip == 0 ? Kind::diagonalTerms : isImaginary ? Kind::imaginaryTerms : Kind::realTerms;
        addStep(kind, flip == 0 ? Masks{} : Masks{flip}, {}, keys, 4).table = addTable(table);
    }

    Program& program_;
    std::vector<Step> steps_;
    Index flops_ = 0;
    std::array<std::vector<Factor>, maxQubits> openRuns_;

    /// An index's address is the exclusive or of the origin and the columns of its bits.
    Place origin_ = 0;
    std::array<Place, maxQubits> columns_{};

    /// The other qubits are still 0, so steps skip the indices where they are not. The backward pass may skip those
    /// too, since the bra matters only where the ket can be non-zero.
    Mask occupied_ = 0;
};

}  // namespace

std::optional<Program> compile(const BatchCircuit& circuit, int numBlockBits) {
    if (circuit.gates.size() > maxGates) return std::nullopt;
    Program program;
    program.numQubits = circuit.numQubits;
    program.numBlocks = 1 << std::max(0, circuit.numQubits - numBlockBits);
    Compiler compiler(program);
    const std::vector<Step> gates = compiler.lowerGates(circuit.gates);
    const std::vector<Step> terms = compiler.lowerObservable(circuit.observable);
    if (program.tables.size() > maxTableSize) return std::nullopt;
    program.gates = formStages(gates, numBlockBits, program);
    program.observable = formStages(terms, numBlockBits, program);
    return program;
}

}  // namespace quest::cpu::batch
