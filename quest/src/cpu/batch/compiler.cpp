/** @file
 * Lowers a batch's gates and observable to steps.
 */
#include <algorithm>
#include <map>
#include <utility>

#include "core/operations/matrix.hpp"
#include "core/operations/walsh.hpp"
#include "cpu/batch/program.hpp"

namespace quest::cpu::batch {

namespace {

using Kind = Step::Kind;
using Masks = std::vector<Mask>;

/// These keep a program below about 200 MB.
constexpr std::size_t maxGates = 1 << 17;
constexpr std::size_t maxTableSize = 1 << 22;

/// Each phase takes three vectors of every thread's memory.
constexpr int maxPhases = 1 << 15;

Mask supportOf(const BatchGate& gate) {
    const VariableRotation& rotation = gate.rotation;
    return gate.isVariable ? rotation.string.x | rotation.string.z | rotation.controls.mask : gate.fixed.support();
}

/// For each gate, the qubits whose next gate after it acts on that qubit alone.
Masks findContinuedRuns(const std::vector<BatchGate>& gates) {
    Masks continued(gates.size());
    for (Index k = std::ssize(gates) - 1; k > 0; k--) {
        const Mask support = supportOf(gates[k]);
        continued[k - 1] = countBits(support) == 1 ? continued[k] | support : continued[k] & ~support;
    }
    return continued;
}

/// Returns the members of `basis` whose exclusive or is `mask`, and extends the basis if it must.
Mask expressIn(Masks& basis, Mask mask) {
    Mask combination = 0;
    for (int k = 0; mask != 0; k++) {
        if (k == std::ssize(basis)) basis.push_back(mask);
        if (!hasBit(mask, lowestBit(basis[k]))) continue;
        mask ^= basis[k];
        combination |= bit(k);
    }
    return combination;
}

/// The axis of a Pauli string on one qubit, as in Factor.
int axisOf(PauliMasks string) { return string.x == 0 ? 3 : string.z == 0 ? 1 : 2; }

Kind kindOf(std::span<const Factor> run) {
    if (std::ranges::count(run, 1, &Factor::axis) == std::ssize(run)) return Kind::runsAboutX;
    if (std::ranges::count(run, 2, &Factor::axis) == std::ssize(run)) return Kind::runsAboutY;
    return run.size() == 1 && run[0].axis == 3 ? Kind::diagonalRotation : Kind::runs;
}

/// The run without the rotations about Z at its two ends.
std::span<const Factor> middleOf(std::span<const Factor> run) {
    while (!run.empty() && run.front().axis == 3) run = run.subspan(1);
    while (!run.empty() && run.back().axis == 3) run = run.first(run.size() - 1);
    return run;
}

Masks masksOf(const Targets& targets) {
    Masks masks;
    for (const int target : targets) masks.push_back(bit(target));
    return masks;
}

bool hasOddYs(PauliMasks string) { return hasOddParity(string.x & string.z); }

/// The string's phase is this, times i if it has an odd number of Ys.
double signOf(PauliMasks string) { return countBits(string.x & string.z) % 4 < 2 ? 1 : -1; }

/// Writes a Pauli operation on one qubit as a matrix, so that X, CX and CZ have one form each.
Operation withMatrix(Operation operation) {
    const Mask qubits = operation.string.x | operation.string.z;
    if (operation.kind != Operation::Kind::pauli || countBits(qubits) != 1) return operation;
    const Controls controls = std::exchange(operation.controls, {});
    BlockMatrix matrix(Targets::of(qubits));
    matrix.append(operation);
    operation = matrix.toOperation();
    operation.controls = controls;
    return operation;
}

/// Drops the global phase of an operation on one qubit.
Quaternion quaternionOf(const Operation& operation, int qubit) {
    BlockMatrix matrix({qubit});
    matrix.append(operation);
    const Complex root = std::sqrt((matrix.at(0, 0) * matrix.at(1, 1)) - (matrix.at(0, 1) * matrix.at(1, 0)));
    const std::complex<double> upper(matrix.at(0, 0) * std::conj(root) / std::abs(root));
    const std::complex<double> lower(matrix.at(1, 0) * std::conj(root) / std::abs(root));
    return {upper.real(), -lower.imag(), lower.real(), -upper.imag()};
}

class Compiler {
public:
    explicit Compiler(Program& program) : program_(program) {
        // The low five bits of an address choose its cache set. Any five neighbouring qubits reach all sets, since
        // these bits are successive powers of a generator of the field of 32 elements.
        Place power = 1;
        for (int qubit = 0; qubit < program.numQubits; qubit++) {
            columns_.at(qubit) = power | (Place{1} << qubit);
            for (const int position : BitsOf(columns_.at(qubit))) rows_.at(position) |= bit(qubit);
            power = (power << 1) ^ ((power & 0b10000) != 0 ? 0b100101 : 0);
        }
    }

    std::vector<Step> lowerGates(const std::vector<BatchGate>& gates) {
        const Masks continued = findContinuedRuns(gates);
        for (std::size_t k = 0; k < gates.size(); k++) {
            // Ending all complete runs together lets them pair up, and keeps them from parting diagonal rotations.
            if (countBits(supportOf(gates[k])) > 1 && k > 0) endRuns(~continued[k - 1]);
            if (gates[k].isVariable)
                add(gates[k].rotation);
            else
                add(withMatrix(gates[k].fixed));
        }
        endRuns(~Mask{0});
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
    /// The diagonal rotations that the last step applies, and the address bits whose parities they depend on.
    struct OpenPhases {
        Masks basis;
        std::vector<PhaseFactor> factors;
    };

    static constexpr int flopsPerPhase = 6;

    /// The part of a place in which bit k of the key is the parity of `keys[k]` in `bits`.
    static Place keyBitsOf(Mask bits, const Masks& keys) {
        Place place = 0;
        for (std::size_t k = 0; k < keys.size(); k++)
            if (hasOddParity(bits & keys[k])) place |= Place{1} << (keyShift + k);
        return place;
    }

    /// How a place changes when these bits of the index do.
    [[nodiscard]] Place placeOf(Mask index, const Masks& keys = {}) const {
        Place place = keyBitsOf(index, keys);
        for (const int qubit : BitsOf(index)) place ^= columns_.at(qubit);
        return place;
    }

    /// The step visits the indices that the controls admit, and in which the highest qubit of each flip is 0 unless
    /// the controls name it.
    Step& addStep(Kind kind, const Masks& flips, Controls controls, const Masks& keys, int flopsPerAmplitude) {
        openPhases_ = {};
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

    /// The keys at which the parity of these qubits is odd. Bit k of a key is the parity of `basis[k]` in the address.
    Mask keysWithOdd(Mask qubits, Masks& basis) const {
        Mask row = 0;
        for (const int qubit : BitsOf(qubits)) row ^= rows_.at(qubit);
        const Mask combination = expressIn(basis, row);
        Mask keys = 0;
        for (int key = 0; key < 1 << maxPhaseKeyBits; key++)
            if (hasOddParity(key & combination) != hasOddParity(origin_ & row)) keys |= bit(key);
        return keys;
    }

    [[nodiscard]] OpenPhases extended(OpenPhases phases, Mask z, Controls controls, int angle) const {
        PhaseFactor factor{angle, ~Mask{0}, keysWithOdd(z, phases.basis)};
        for (const int control : BitsOf(controls.mask)) {
            const Mask set = keysWithOdd(bit(control), phases.basis);
            factor.active &= hasBit(controls.values, control) ? set : ~set;
        }
        phases.factors.push_back(factor);
        return phases;
    }

    /// Joins the rotation to those of the last step, while their table of phases stays much smaller than the state.
    void addDiagonalRotation(Mask z, Controls controls, int angle) {
        constexpr std::size_t maxFactors = 64;
        const int maxKeyBits = std::min(maxPhaseKeyBits, program_.numQubits - 3);
        OpenPhases phases = extended(openPhases_, z, controls, angle);
        if (openPhases_.factors.empty() || std::ssize(phases.basis) > maxKeyBits ||
            phases.factors.size() > maxFactors || program_.numPhases > maxPhases) {
            addRotationStep({0, z}, controls, angle);
            openPhases_ = extended({}, z, controls, angle);
            return;
        }

        if (steps_.back().kind != Kind::phases) program_.phaseProducts.push_back({program_.numPhases, 0, {}});
        PhaseProduct& product = program_.phaseProducts.back();
        product.numKeys = 1 << phases.basis.size();
        product.factors = phases.factors;
        program_.numPhases = product.first + product.numKeys;

        flops_ -= flopsPerPhase * powerOfTwo(steps_.back().numDirections);
        steps_.pop_back();
        Step& step = addStep(Kind::phases, {}, {}, {}, flopsPerPhase);
        step.operand = product.first;
        step.start |= keyBitsOf(step.start, phases.basis);
        for (Place& direction : step.directions) direction |= keyBitsOf(direction, phases.basis);
        openPhases_ = std::move(phases);
    }

    /// Takes the open runs of these qubits, which must be of the given kind.
    void addRunsStep(Kind kind, const Masks& qubits, Controls controls) {
        const int flops = static_cast<int>(qubits.size()) * (kind == Kind::runs ? 14 : 6);
        addStep(kind, qubits, controls, {}, flops).operand = static_cast<int>(program_.runs.size());
        for (const Mask qubit : qubits) program_.runs.push_back(std::exchange(openRuns_.at(lowestBit(qubit)), {}));
    }

    /// A rotation about X or Y takes half the arithmetic of a general run. So where many runs are only that, between
    /// rotations about Z, it pays to take those out and apply them together.
    void endRuns(Mask qubits) {
        constexpr int minQubitsToSplit = 8;
        constexpr int minRunsToSplit = 4;
        Mask splittable = 0;
        for (const int qubit : BitsOf(qubits & lowBits(program_.numQubits))) {
            const std::span middle = middleOf(openRuns_.at(qubit));
            const std::size_t numAboutZ = openRuns_.at(qubit).size() - middle.size();
            if (numAboutZ >= 1 && numAboutZ <= 2 && kindOf(middle) != Kind::runs) splittable |= bit(qubit);
        }
        if (program_.numQubits < minQubitsToSplit || countBits(splittable) < minRunsToSplit) splittable = 0;

        std::vector<std::pair<int, int>> lastAngles;
        for (const int qubit : BitsOf(splittable)) {
            std::vector<Factor>& run = openRuns_.at(qubit);
            for (; !run.empty() && run.back().axis == 3; run.pop_back())
                lastAngles.emplace_back(qubit, run.back().angle);
            for (; !run.empty() && run[0].axis == 3; run.erase(run.begin()))
                addDiagonalRotation(bit(qubit), {}, run[0].angle);
        }
        addOpenRuns(qubits);
        for (const auto& [qubit, angle] : lastAngles) addDiagonalRotation(bit(qubit), {}, angle);
    }

    /// Two runs share a step, which halves their loads and stores.
    void addOpenRuns(Mask qubits) {
        std::map<Kind, Masks> byKind;
        for (const int qubit : BitsOf(qubits & lowBits(program_.numQubits)))
            if (!openRuns_.at(qubit).empty()) byKind[kindOf(openRuns_.at(qubit))].push_back(bit(qubit));
        for (const auto& [kind, group] : byKind) {
            if (kind == Kind::diagonalRotation) {
                for (const Mask qubit : group)
                    addDiagonalRotation(qubit, {}, std::exchange(openRuns_.at(lowestBit(qubit)), {})[0].angle);
                continue;
            }
            if (group.size() % 2 == 1) addRunsStep(kind, {group[0]}, {});
            for (std::size_t k = group.size() % 2; k < group.size(); k += 2)
                addRunsStep(kind, {group[k], group[k + 1]}, {});
        }
    }

    /// No run may be open on its qubits.
    void addWideRotation(PauliMasks string, Controls controls, int angle) {
        if (string.x == 0) {
            addDiagonalRotation(string.z, controls, angle);
        } else if (countBits(string.x | string.z) == 1) {
            std::vector<Factor>& run = openRuns_.at(lowestBit(string.x));
            run = {{axisOf(string), angle, {}}};
            addRunsStep(kindOf(run), {string.x}, controls);
        } else {
            addRotationStep(string, controls, angle);
        }
    }

    void add(const VariableRotation& rotation) {
        const int angle = static_cast<int>(program_.angles.size());
        program_.angles.push_back({rotation.number, rotation.scale, rotation.offset});
        const PauliMasks string = rotation.string;
        const Mask support = string.x | string.z | rotation.controls.mask;
        if (support == 0) return;
        if (countBits(support) > 1) {
            addWideRotation(string, rotation.controls, angle);
            return;
        }
        if (rotation.controls.mask != 0) {
            // But for a global phase, a phase on one value of a qubit is a rotation about Z by half of the angle.
            const double share = rotation.controls.values == 0 ? 0.5 : -0.5;
            program_.angles.back().scale *= share;
            program_.angles.back().offset *= share;
        }
        openRuns_.at(lowestBit(support)).push_back({axisOf(string), angle, {}});
    }

    void add(const Operation& operation) {
        const Mask support = operation.support();
        if (support == 0) return;
        const int lowest = lowestBit(support);
        if (countBits(support) == 1 && !(isFlip(operation) && openRuns_.at(lowest).empty())) {
            openRuns_.at(lowest).push_back({0, 0, quaternionOf(operation, lowest)});
            return;
        }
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
        for (const int qubit : BitsOf(control.mask)) {
            columns_.at(qubit) ^= columns_.at(target);
            rows_.at(target) ^= rows_.at(qubit);
        }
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
        std::swap(rows_.at(targets[0]), rows_.at(targets[1]));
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
            const Mask combination = expressIn(keys, term.string.z);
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
    OpenPhases openPhases_;

    /// An index's address is the exclusive or of the origin and the columns of its bits.
    Place origin_ = 0;
    std::array<Place, maxQubits> columns_{};

    /// The inverse: a qubit's value is the parity of its row in the exclusive or of the address and the origin.
    std::array<Mask, maxQubits> rows_{};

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
    const std::vector<Step> terms = compiler.lowerObservable(circuit.observables.at(0));
    if (program.tables.size() > maxTableSize) return std::nullopt;
    program.gates = formStages(gates, numBlockBits, program);
    program.observable = formStages(terms, numBlockBits, program);
    return program;
}

}  // namespace quest::cpu::batch
