/** @file
 * Lowers a batch's gates and observable to steps.
 */
#include <algorithm>
#include <iterator>
#include <map>
#include <numeric>
#include <utility>

#include "core/operations/inverse.hpp"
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

/// For each gate, the qubits whose next gate after it belongs to a run.
Masks findContinuedRuns(const std::vector<BatchGate>& gates, const std::vector<bool>& isInRun) {
    Masks continued(gates.size());
    for (Index k = std::ssize(gates) - 1; k > 0; k--) {
        const Mask support = supportOf(gates[k]);
        continued[k - 1] = isInRun[k] ? continued[k] | support : continued[k] & ~support;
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

struct PhasedQuaternion {
    Complex phase;
    Quaternion quaternion;
};

/// The operation is on one qubit. Returns nothing unless it is unitary to within rounding.
std::optional<PhasedQuaternion> quaternionOf(const Operation& operation) {
    constexpr Real tolerance = 1e-14;
    BlockMatrix matrix(Targets::of(operation.support()));
    matrix.append(operation);
    const Complex root = std::sqrt((matrix.at(0, 0) * matrix.at(1, 1)) - (matrix.at(0, 1) * matrix.at(1, 0)));
    const Complex phase = root / std::abs(root);
    const Complex upper = matrix.at(0, 0) * std::conj(phase);
    const Complex lower = matrix.at(1, 0) * std::conj(phase);
    const Real error = std::norm(matrix.at(1, 1) - (phase * std::conj(upper))) +
                       std::norm(matrix.at(0, 1) + (phase * std::conj(lower))) + std::norm(std::abs(root) - 1);
    if (!(error < tolerance * tolerance)) return std::nullopt;
    const std::complex<double> top(upper);
    const std::complex<double> bottom(lower);
    return PhasedQuaternion{phase, {top.real(), -bottom.imag(), bottom.real(), -top.imag()}};
}

class Compiler {
public:
    Compiler(Program& program, const BatchSpec& spec)
        : program_(program),
          wantsGradients_(spec.wantsGradients),
          keepsPhase_(spec.wantsStates || program.isDensityMatrix),
          occupied_(spec.hasInitialStates ? lowBits(program.numQubits) : 0) {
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
        std::vector<bool> isInRun;
        isInRun.reserve(gates.size());
        for (const BatchGate& gate : gates) isInRun.push_back(suitsRun(gate));
        const Masks continued = findContinuedRuns(gates, isInRun);

        // The global phase comes first, when it has the fewest amplitudes to multiply. Its value is known only later.
        if (keepsPhase_) addMatrices({}, {}, {}, {1});
        for (std::size_t k = 0; k < gates.size(); k++) {
            // Ending all complete runs together lets them pair up, and keeps them from parting diagonal rotations.
            if (!isInRun[k] && supportOf(gates[k]) != 0 && k > 0) endRuns(~continued[k - 1]);
            if (gates[k].isVariable)
                add(gates[k].rotation, isInRun[k]);
            else
                add(withMatrix(gates[k].fixed), isInRun[k]);
        }
        endRuns(~Mask{0});
        if (keepsPhase_) writeTables(steps_.front(), {phase_});
        program_.forwardFlops = std::exchange(flops_, 0);
        return std::exchange(steps_, {});
    }

    /// Stops early if the tables grow too large.
    std::vector<Step> lowerObservables(const std::vector<std::vector<PauliTerm>>& observables) {
        occupied_ = lowBits(program_.numQubits);
        for (int number = 0; number < std::ssize(observables); number++) {
            std::map<std::pair<Mask, bool>, std::vector<PauliTerm>> groups;
            if (number == 0) groups[{0, false}] = {};
            for (const PauliTerm& term : observables[number])
                groups[{term.string.x, hasOddYs(term.string) && !program_.isDensityMatrix}].push_back(term);
            for (const auto& [shape, group] : groups) {
                if (program_.tables.size() > maxTableSize) break;
                (program_.isDensityMatrix ? addTracedTerms(shape.first, group)
                                          : addTerms(shape.first, shape.second, group))
                    .operand = number;
            }
        }
        program_.observableFlops = std::exchange(flops_, 0);
        return std::exchange(steps_, {});
    }

    /// The present address of each index.
    [[nodiscard]] std::vector<Place> addresses() const {
        std::vector<Place> list(powerOfTwo(program_.numQubits), origin_);
        for (std::size_t k = 1; k < list.size(); k++) list[k] = list[k & (k - 1)] ^ columns_.at(lowestBit(k));
        return list;
    }

    /// Whether a gradient needs an inverse that does not exist.
    [[nodiscard]] bool isSingular() const { return isSingular_; }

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

    int addTable(const std::vector<Complex>& values) {
        std::vector<double> parts;
        for (const Complex value : values)
            parts.insert(parts.end(), {static_cast<double>(value.real()), static_cast<double>(value.imag())});
        return addTable(parts);
    }

    void writeTables(Step& step, const std::vector<Complex>& elements) {
        step.table = addTable(elements);
        if (!wantsGradients_) return;
        std::vector<Complex> adjoints;
        std::vector<Complex> inverses;
        const Index size = powerOfTwo(2 * step.numFlips);
        for (auto first = elements.begin(); first != elements.end(); first += size) {
            const Matrix matrix(first, first + size);
            std::ranges::copy(adjoint(matrix), std::back_inserter(adjoints));
            if (!program_.isDensityMatrix) continue;
            const std::optional<Matrix> inverse = inverseOf(matrix);
            isSingular_ = isSingular_ || !inverse;
            std::ranges::copy(inverse.value_or(matrix), std::back_inserter(inverses));
        }
        step.adjointTable = addTable(adjoints);
        step.inverseTable = inverses.empty() ? step.adjointTable : addTable(inverses);
    }

    /// `elements` has a matrix for each key, which is a single factor if there are no flips.
    void addMatrices(const Masks& flips, Controls controls, const Masks& keys, const std::vector<Complex>& elements) {
        writeTables(addStep(Kind::fixed, flips, controls, keys, (8 << flips.size()) - 2), elements);
    }

    void addRotationStep(PauliMasks string, Controls controls, int angle) {
        const Kind kind = string.x == 0      ? Kind::diagonalRotation
                          : hasOddYs(string) ? Kind::realRotation
                                             : Kind::imaginaryRotation;
        Step& step = addStep(kind, string.x == 0 ? Masks{} : Masks{string.x}, controls, {string.z}, 6);
        step.operand = angle;
        step.table = addTable(std::vector{signOf(string), -signOf(string)});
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

    /// A run is on one qubit, and has the determinant 1 apart from a constant phase.
    [[nodiscard]] bool suitsRun(const BatchGate& gate) const {
        if (countBits(supportOf(gate)) != 1) return false;
        return gate.isVariable ? !keepsPhase_ || gate.rotation.controls.mask == 0
                               : quaternionOf(gate.fixed).has_value();
    }

    void add(const VariableRotation& rotation, bool isInRun) {
        const int angle = static_cast<int>(program_.angles.size());
        program_.angles.push_back({rotation.number, rotation.scale, rotation.offset});
        const PauliMasks string = rotation.string;
        const Mask support = string.x | string.z | rotation.controls.mask;
        if (support == 0 && !keepsPhase_) return;
        if (!isInRun) {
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

    void add(const Operation& operation, bool isInRun) {
        const Mask support = operation.support();
        if (support == 0) {
            phase_ *= std::reduce(operation.elements.begin(), operation.elements.end());
            return;
        }
        std::vector<Factor>& run = openRuns_.at(lowestBit(support));
        if (const auto found =
                isInRun && !(isFlip(operation) && run.empty()) ? quaternionOf(operation) : std::nullopt) {
            run.push_back({0, 0, found->quaternion});
            phase_ *= found->phase;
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
            addDense(operation);
    }

    /// A sparse matrix, such as most channels have, mixes each index with only a few. It is then several small ones.
    void addDense(const Operation& operation) {
        const Targets& targets = operation.targets;
        const int size = 1 << targets.size();
        std::map<int, Mask> flipOfPivot;
        for (int k = 0; k < size * size; k++) {
            Mask flip = operation.elements[k] == Complex{} ? 0 : targets.spread((k / size) ^ (k % size));
            while (flip != 0 && !flipOfPivot.try_emplace(highestBit(flip), flip).second)
                flip ^= flipOfPivot[highestBit(flip)];
        }
        Masks flips;
        Masks offsets{0};
        Mask others = targets.mask();
        for (const auto& [pivot, flip] : flipOfPivot) {
            flips.push_back(flip);
            others &= ~bit(pivot);
            for (std::size_t k = 0, end = offsets.size(); k < end; k++) offsets.push_back(offsets[k] ^ flip);
        }
        const Targets keys = Targets::of(others);
        std::vector<Complex> elements;
        for (Mask key = 0; key < bit(keys.size()); key++)
            for (const Mask row : offsets)
                for (const Mask column : offsets)
                    elements.push_back(operation.elements[(targets.gather(keys.spread(key) ^ row) * size) +
                                                          targets.gather(keys.spread(key) ^ column)]);
        addMatrices(flips, operation.controls, masksOf(keys), elements);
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
    Step& addTerms(Mask flip, bool isImaginary, const std::vector<PauliTerm>& terms) {
        Masks keys;
        std::vector<double> table{0};
        for (const PauliTerm& term : terms) {
            const Mask combination = expressIn(keys, term.string.z);
            table.resize(std::size_t{1} << keys.size());
            table[combination] += signOf(term.string) * static_cast<double>(term.weight.real());
        }
        walshTransform(table);
        const Kind kind = flip == 0 ? Kind::diagonalTerms : isImaginary ? Kind::imaginaryTerms : Kind::realTerms;
        Step& step = addStep(kind, flip == 0 ? Masks{} : Masks{flip}, {}, keys, 4);
        step.table = addTable(table);
        return step;
    }

    /// The step visits the elements whose column is their row with the flip, and the table has the observable's there.
    Step& addTracedTerms(Mask flip, const std::vector<PauliTerm>& terms) {
        Masks keys;
        std::vector<Complex> table{0};
        for (const PauliTerm& term : terms) {
            const Mask combination = expressIn(keys, term.string.z);
            table.resize(std::size_t{1} << keys.size());
            table[combination] += std::conj(term.string.phase()) * term.weight.real();
        }
        walshTransform(table);
        const int numRowQubits = program_.numQubits / 2;
        Step& step = addStep(Kind::tracedTerms, {}, {occupied_, flip << numRowQubits}, keys, 4);
        for (int qubit = 0; qubit < numRowQubits; qubit++)
            step.directions.at(step.numDirections++) = placeOf(bit(qubit) | bit(qubit + numRowQubits), keys);
        flops_ += 4 * powerOfTwo(numRowQubits);
        step.table = addTable(table);
        return step;
    }

    Program& program_;
    bool wantsGradients_;
    bool keepsPhase_;
    bool isSingular_ = false;
    Complex phase_ = 1;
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
    Mask occupied_;
};

}  // namespace

std::optional<Program> compile(const BatchCircuit& circuit, const BatchSpec& spec, int numBlockBits) {
    if (circuit.gates.size() > maxGates) return std::nullopt;
    Program program;
    program.numQubits = circuit.numQubits;
    program.numBlocks = 1 << std::max(0, circuit.numQubits - numBlockBits);
    program.isDensityMatrix = circuit.isDensityMatrix;
    program.hasInitialStates = spec.hasInitialStates;
    program.numObservables = static_cast<int>(circuit.observables.size());
    Compiler compiler(program, spec);
    if (spec.hasInitialStates) program.firstAddresses = compiler.addresses();
    const std::vector<Step> gates = compiler.lowerGates(circuit.gates);
    const std::vector<Step> terms = compiler.lowerObservables(circuit.observables);
    if (program.tables.size() > maxTableSize || compiler.isSingular()) return std::nullopt;
    if (spec.wantsStates || spec.wantsProbabilities || spec.numSamples > 0)
        program.lastAddresses = compiler.addresses();
    program.gates = formStages(gates, numBlockBits, program);
    program.observables = formStages(terms, numBlockBits, program);
    return program;
}

}  // namespace quest::cpu::batch
