#include "gpu/program/register_encoder.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "core/operations/matrix.hpp"
#include "core/operations/operation.hpp"
#include "core/planner/partition.hpp"

namespace quest::gpu {

namespace {

/// A product of factors: `constant`, and ofQubit[q] for each q of `qubits` that is 1.
struct PhaseProduct {
    Complex constant = 1;
    Mask qubits = 0;
    std::array<Complex, maxIndexBits> ofQubit;

    void multiply(int qubit, Complex factor) {
        ofQubit[qubit] = hasBit(qubits, qubit) ? ofQubit[qubit] * factor : factor;
        qubits |= bit(qubit);
    }

    [[nodiscard]] bool isOne() const { return qubits == 0 && constant == Complex(1); }
};

/// Phases on one or two qubits that wait to be applied together. Each is split into factors that apply always, where
/// one qubit is 1, and where two are. All the factors on one qubit then cost one multiplication of half the amplitudes.
class PendingPhases {
public:
    /// Takes a diagonal operation. Returns false if it has over two qubits, or an element whose modulus is not 1.
    bool absorb(const Operation& operation);

    /// The qubits that have factors shared with another, and those that have any.
    [[nodiscard]] Mask pairedQubits() const;
    [[nodiscard]] Mask qubits() const { return unpaired_.qubits | pairedQubits(); }

    /// Removes the factors that involve `qubit`. Their product applies where that qubit is 1.
    PhaseProduct takeFactorsOn(int qubit);

    /// Removes the factors that involve fewer than two qubits.
    PhaseProduct takeUnpaired();

private:
    struct Pair {
        Mask qubits;
        Complex factor;
    };

    PhaseProduct unpaired_;
    std::vector<Pair> pairs_;
};

bool PendingPhases::absorb(const Operation& operation) {
    const Mask support = operation.support();
    if (countBits(support) > 2) return false;

    const Targets qubits = Targets::of(support);
    std::array<Complex, 4> d;
    for (int k = 0; k < 4; k++) {
        d[k] = diagonalElement(operation, qubits.spread(k));
        // Larger and smaller factors could overflow on their way to cancelling.
        if (!(std::abs(std::norm(d[k]) - 1) < 1e-6)) return false;
    }
    const auto over = [](Complex a, Complex b) { return b == Complex(1) ? a : a * std::conj(b) / std::norm(b); };
    unpaired_.constant *= d[0];
    for (int k = 0; k < qubits.size(); k++)
        if (d[1 << k] != d[0]) unpaired_.multiply(qubits[k], over(d[1 << k], d[0]));
    if (d[0] * d[3] != d[1] * d[2] && qubits.size() == 2) pairs_.push_back({support, over(d[0] * d[3], d[1] * d[2])});
    return true;
}

Mask PendingPhases::pairedQubits() const {
    Mask qubits = 0;
    for (const Pair& pair : pairs_) qubits |= pair.qubits;
    return qubits;
}

PhaseProduct PendingPhases::takeFactorsOn(int qubit) {
    PhaseProduct product;
    if (hasBit(unpaired_.qubits, qubit)) product.constant = unpaired_.ofQubit[qubit];
    unpaired_.qubits &= ~bit(qubit);
    std::erase_if(pairs_, [&](const Pair& pair) {
        if (hasBit(pair.qubits, qubit)) product.multiply(lowestBit(pair.qubits & ~bit(qubit)), pair.factor);
        return hasBit(pair.qubits, qubit);
    });
    return product;
}

PhaseProduct PendingPhases::takeUnpaired() { return std::exchange(unpaired_, {}); }

constexpr std::uint16_t wholeBlock = 0xFFFF;

int oneTargetOpcode(const Operation& operation, bool isMasked) {
    const std::vector<Complex>& m = operation.elements;
    const bool hasRealDiagonal = m[0].imag() == 0 && m[3].imag() == 0;
    if (isFlip(operation)) return opcode::flip;
    if (isMasked) return opcode::maskedMatrix;
    if (hasRealDiagonal && m[1].imag() == 0 && m[2].imag() == 0) return opcode::realMatrix;
    if (hasRealDiagonal && m[1].real() == 0 && m[2].real() == 0) return opcode::crossMatrix;
    return opcode::matrix;
}

class InstructionWriter {
public:
    explicit InstructionWriter(RegisterPass& pass) : pass_(pass) {}

    void useSlots(Mask slots) { slots_ = Targets::of(slots); }

    void write(const Operation& operation) {
        if (operation.nonDiagonalQubits() == 0 && phases_.absorb(operation)) return;
        for (const int position : BitsOf(operation.nonDiagonalQubits())) writePhasesOn(position);
        if (operation.kind == Operation::Kind::pauli)
            writePauli(operation);
        else if (operation.kind == Operation::Kind::diagonal)
            writeDiagonal(operation);
        else if (operation.targets.size() == 1)
            writeOneTarget(operation);
        else
            writeMatrix(operation);
    }

    void writeAllPhases() {
        for (const int position : BitsOf(phases_.qubits() & slots_.mask())) writePhasesOn(position);
        while (const Mask paired = phases_.pairedQubits()) {
            const int qubit = highestBit(paired);
            writeProduct(phases_.takeFactorsOn(qubit), opcode::scaleAll, Controls::allOnes(bit(qubit)));
        }
        writeProduct(phases_.takeUnpaired(), opcode::scaleAll, {});
    }

private:
    [[nodiscard]] int slotOf(int position) const { return lowestBit(slots_.gather(bit(position))); }

    /// The instruction's operands are the values that addData adds next.
    Instruction& addInstruction(int code, Controls controls = {}) {
        const Mask slots = slots_.mask();
        Instruction& instruction = pass_.instructions.emplace_back();
        instruction.code = static_cast<std::uint8_t>(code);
        instruction.controls = controls.within(~slots);
        instruction.data = static_cast<unsigned>(pass_.data.size());
        const int mask = slots_.gather(controls.mask);
        const int values = slots_.gather(controls.values);
        for (int i = 0; i < blockLength; i++) instruction.enabled |= (i & mask) == values ? 1 << i : 0;
        return instruction;
    }

    void addData(Complex value) { pass_.data.push_back(toAmplitude<double>(value)); }

    void writeOneTarget(const Operation& operation) {
        const bool isMasked = (operation.controls.mask & slots_.mask()) != 0;
        addInstruction(oneTargetOpcode(operation, isMasked) + slotOf(operation.targets[0]), operation.controls);
        for (const Complex element : operation.elements) addData(element);
    }

    void writeMatrix(const Operation& operation) {
        const bool isPair = operation.targets.size() == 2;
        const Targets qubits = isPair ? Targets::of(operation.nonDiagonalQubits()) : slots_;
        addInstruction(
            isPair ? opcode::pairMatrix + slotPairNumber(slotOf(qubits[0]), slotOf(qubits[1])) : opcode::blockMatrix,
            operation.controls);
        BlockMatrix matrix(qubits);
        matrix.append(operation, operation.controls.values);
        for (int row = 0; row < matrix.size(); row++)
            for (int column = 0; column < matrix.size(); column++) addData(matrix.at(row, column));
    }

    /// Adds the row of a diagonal for a block whose other bits are `outside`, and returns where it is not 1.
    std::uint16_t addDiagonalRow(const Operation& operation, Mask outside) {
        std::uint16_t changed = 0;
        for (int i = 0; i < blockLength; i++) {
            const Complex element =
                diagonalElement(operation, slots_.spread(i) | outside | (operation.controls.values & ~slots_.mask()));
            addData(element);
            changed |= element != Complex(1) ? 1 << i : 0;
        }
        return changed;
    }

    void writeDiagonal(const Operation& operation) {
        const Targets selectors = Targets::of(operation.targets.mask() & ~slots_.mask());
        Instruction& instruction = addInstruction(opcode::diagonal, operation.controls);
        instruction.setSelectors(Selector::of(selectors));
        instruction.enabled = 0;
        for (Mask value = 0; value < bit(selectors.size()); value++)
            instruction.enabled |= addDiagonalRow(operation, selectors.spread(value));
    }

    void writePauli(const Operation& operation) {
        const auto [x, z] = operation.string;
        Instruction& instruction = addInstruction(x == 0 ? opcode::parityDiagonal : opcode::pauli, operation.controls);
        instruction.operand = z & ~slots_.mask();
        instruction.partner = static_cast<std::uint8_t>(slots_.gather(x));
        const Complex own = operation.elements[0];
        const Complex weight = operation.elements[1] * operation.string.phase();
        for (const bool isOutsideOdd : {false, true})
            for (int i = 0; i < blockLength; i++) {
                const Complex ofPartner = hasOddParity((slots_.spread(i) ^ x) & z) != isOutsideOdd ? -weight : weight;
                addData(x == 0 ? own + ofPartner : ofPartner);
            }
        addData(own);
    }

    void writePhasesOn(int qubit) {
        if (!hasBit(phases_.qubits(), qubit)) return;
        PhaseProduct product = phases_.takeFactorsOn(qubit);
        for (const int other : BitsOf(product.qubits & slots_.mask())) {
            addInstruction(opcode::scalePair +
                           slotPairNumber(slotOf(std::min(qubit, other)), slotOf(std::max(qubit, other))));
            addData(product.ofQubit[other]);
        }
        product.qubits &= ~slots_.mask();
        writeProduct(product, opcode::scaleSlot + slotOf(qubit), {});
    }

    /// Gathers the factors, eight qubits to an instruction, and applies their product with the last instruction.
    void writeProduct(PhaseProduct product, int lastCode, Controls controls) {
        while (!product.isOne()) {
            addInstruction(countBits(product.qubits) > 2 * Selector::capacity ? int{opcode::gather} : lastCode,
                           controls);
            const Selector first = takeTable(product);
            pass_.instructions.back().setSelectors(first, takeTable(product));
        }
    }

    /// Moves the constant and the factors of up to four qubits into a table.
    Selector takeTable(PhaseProduct& product) {
        const Targets qubits = Targets::of(topUp(0, product.qubits, Selector::capacity));
        product.qubits &= ~qubits.mask();
        std::array<Complex, blockLength> table{std::exchange(product.constant, 1)};
        for (int k = 0; k < qubits.size(); k++)
            for (int entry = 0; entry < 1 << k; entry++)
                table[(1 << k) + entry] = table[entry] * product.ofQubit[qubits[k]];
        for (const Complex entry : table) addData(entry);
        return Selector::of(qubits);
    }

    RegisterPass& pass_;
    Targets slots_;
    PendingPhases phases_;
};

/// Register stages leave no gate to the addresses, so each bit of a place is an index bit.
void layOutStage(RegisterStage& stage, Mask slots, const TileGeometry& geometry, const Swizzle& swizzle) {
    std::array<int, maxTileBits + maxClusterBits> ofTile{};
    std::array<int, maxTileBits + maxClusterBits> positions{};
    std::vector<Address> offsets(geometry.numShareBits);
    int count = 0;
    for (const int position : BitsOf(geometry.tile)) ofTile[count++] = position;
    Mask others = 0;
    for (int k = 0; k < count; k++) {
        positions[k] = ofTile[lowestBit(swizzle.places().vectors()[k])];
        if (k >= geometry.numShareBits) {
            stage.clusterPositions[k - geometry.numShareBits] = static_cast<std::uint8_t>(positions[k]);
            continue;
        }
        offsets[k] = swizzle.offsetOfBit(k);
        if (hasBit(slots, positions[k]))
            stage.slotOffsets[countBits(slots & lowBits(positions[k]))] = swizzle.offsetOfBit(k);
        else
            others |= bit(k);
    }
    // Neighbouring threads differ in as many bits as possible that spread over the banks.
    Mask leading = 0;
    for (const int k : BitsOf(others))
        if (swizzle.spreadsOverBanks(offsets, leading | bit(k))) leading |= bit(k);
    int next = 0;
    for (const Mask part : {leading, others & ~leading})
        for (const int k : BitsOf(part)) {
            stage.blockOffsets[next] = static_cast<std::uint16_t>(offsets[k]);
            stage.blockPositions[next++] = static_cast<std::uint8_t>(positions[k]);
        }
}

ArithmeticCount arithmeticPerEnabledAmplitude(int code) {
    // A row covers the opcodes up to that of the next row. A complex product takes four multiplies, and six FLOPs.
    using Row = std::pair<int, ArithmeticCount>;
    static constexpr std::array<Row, 12> costs{{{opcode::matrix, {8, 14}},
                                                {opcode::realMatrix, {4, 6}},
                                                {opcode::maskedMatrix, {8, 14}},
                                                {opcode::flip, {0, 0}},
                                                {opcode::scaleSlot, {2.5, 3.75}},
                                                {opcode::scalePair, {1, 1.5}},
                                                {opcode::pairMatrix, {16, 30}},
                                                {opcode::gather, {0.5, 0.75}},
                                                {opcode::scaleAll, {4.5, 6.75}},
                                                {opcode::diagonal, {4, 6}},
                                                {opcode::pauli, {8, 14}},
                                                {opcode::blockMatrix, {64, 128}}}};
    return std::prev(std::ranges::upper_bound(costs, code, {}, &Row::first))->second;
}

}  // namespace

RegisterPass encodeRegisterPass(const Pass& pass, const TileGeometry& geometry, int effort) {
    const std::vector<Group> groups = partition(pass.operations, {.universe = pass.tile, .size = numSlots}, effort);
    RegisterPass encoded;
    InstructionWriter writer(encoded);
    std::vector<RegisterStage> stages;
    std::vector<StageFlips> flips;
    stages.reserve(groups.size());
    flips.reserve(groups.size());
    for (const Group& group : groups) {
        std::ranges::transform(Targets::of(group.qubits), flips.emplace_back().begin(),
                               [&](int position) { return geometry.addressOf(bit(position)); });
        RegisterStage& stage = stages.emplace_back();
        stage.firstInstruction = static_cast<unsigned>(encoded.instructions.size());
        writer.useSlots(group.qubits);
        for (const int member : group.members) writer.write(pass.operations[member]);
        if (&group == &groups.back()) writer.writeAllPhases();
        stage.endInstruction = static_cast<unsigned>(encoded.instructions.size());
    }
    encoded.programs = makePrograms<RegisterStage>(pass, geometry, flips, Frame<Mask>(geometry.numStoreBits),
                                                   [&](std::size_t k, const Swizzle& swizzle) {
                                                       layOutStage(stages[k], groups[k].qubits, geometry, swizzle);
                                                       return stages[k];
                                                   });
    return encoded;
}

ArithmeticCount arithmeticPerAmplitude(const TileProgram<RegisterStage>& program,
                                       const std::vector<Instruction>& instructions) {
    const unsigned end = program.numStages == 0 ? 0 : program.stages[program.numStages - 1].endInstruction;
    ArithmeticCount total;
    for (unsigned k = program.stages[0].firstInstruction; k < end; k++) {
        const Instruction& instruction = instructions[k];
        const int numEnabled = countBits(instruction.code == opcode::blockMatrix ? wholeBlock : instruction.enabled);
        const double share = numEnabled / static_cast<double>(blockLength * bit(countBits(instruction.controls.mask)));
        const ArithmeticCount each = arithmeticPerEnabledAmplitude(instruction.code);
        total = {total.multiplies + share * each.multiplies, total.flops + share * each.flops};
    }
    return total;
}

}  // namespace quest::gpu
