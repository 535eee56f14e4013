#include "cpu/tile/step_writer.hpp"

#include <algorithm>
#include <utility>

#include "cpu/host/elements.hpp"

namespace quest::cpu {

namespace {

/// Addresses this far apart compete for the same set of an L1 cache.
constexpr Mask bytesPerCacheWay = 4096;

/// Each larger stride also toggles these bits of the cache set. Any three of them XOR to something other than 0.
constexpr std::array<Mask, 8> setToggles{0b000111, 0b011001, 0b101010, 0b110100,
                                         0b011111, 0b101100, 0b110001, 0b001110};

using Action = Step::Action;

Form formOf(const Submatrix& matrix) {
    const std::size_t size = matrix.rows.size();
    if (size != 2 && size != 4) return Form::general;
    for (std::size_t row = 0; row < size; row++)
        if (matrix.elements[row * (size + 1)] != Real{1}) return row + 1 == size ? Form::unitButLast : Form::general;
    return size == 4 && std::ranges::all_of(matrix.elements, isReal) ? Form::unitReal : Form::unit;
}

/// All the unions of some of `masks`, in binary order.
std::vector<Mask> combinationsOf(std::span<const Mask> masks) {
    std::vector<Mask> combinations(powerOfTwo(static_cast<int>(masks.size())));
    for (std::size_t k = 1; k < combinations.size(); k++)
        combinations[k] = combinations[k & (k - 1)] | masks[lowestBit(k)];
    return combinations;
}

/// The product of the diagonals at `base` plus each combination of `bits`. The table doubles with each bit, and a
/// diagonal is multiplied in as soon as the table covers its qubits.
std::vector<Complex> tabulate(std::span<const Operation> diagonals, std::span<const Mask> bits, Mask base) {
    const std::vector<Mask> indices = combinationsOf(bits);
    std::vector<Complex> table(indices.size(), 1);
    for (std::size_t size = 1; size <= table.size(); size *= 2) {
        std::copy_n(table.data(), size / 2, table.data() + size / 2);
        for (const Operation& diagonal : diagonals) {
            const Mask needed = diagonal.support() & indices.back();
            if (!isSubset(needed, indices[size - 1]) || (size > 1 && isSubset(needed, indices[size / 2 - 1]))) continue;
            for (std::size_t k = 0; k < size; k++)
                table[k] = product(table[k], elementOf(diagonal, base | indices[k], base | indices[k]));
        }
    }
    return table;
}

}  // namespace

Layout::Layout(Mask tile, const TileGeometry& geometry) : tile_(tile), numLaneBits_(geometry.numLaneBits) {
    for (int laneBit = 0; laneBit < numLaneBits_; laneBit++) bitOfLane_.at(laneBit) = storedBitOfLane(laneBit);

    Mask stride = 2 * geometry.numLanes() * geometry.bytesPerReal;
    const Mask grain = std::max<Mask>(stride, cacheLineBytes);
    std::size_t numSkewed = 0;
    for (const int position : BitsOf(cellBits())) {
        const Mask skew = stride < bytesPerCacheWay ? 0 : setToggles[numSkewed++ % setToggles.size()] * grain;
        toggles_[position] = (stride + skew % bytesPerCacheWay) / geometry.bytesPerReal;
        stride *= 2;
    }
}

Mask Layout::indexOfLane(Mask lane) const {
    Mask index = 0;
    for (const int laneBit : BitsOf(lane)) index |= bit(bitOfLane_[laneBit]);
    return index;
}

Mask Layout::toggleOf(Mask cellBits) const {
    Mask toggle = 0;
    for (const int position : BitsOf(cellBits)) toggle ^= toggles_[position];
    return toggle;
}

void Layout::flip(int target, Controls control) {
    if (control.values == 0) origin_ ^= toggles_[target];
    if (control.mask != 0) toggles_[lowestBit(control.mask)] ^= toggles_[target];
}

void Layout::exchange(int laneBit, int cellBit) {
    toggles_[bitOfLane_[laneBit]] = toggles_[cellBit];
    bitOfLane_[laneBit] = cellBit;
}

StepWriter::StepWriter(Mask tile, const TileGeometry& geometry) : geometry_(geometry), layout_(tile, geometry) {
    for (const int position : BitsOf(layout_.cellBits()))
        program_.gather.append({layout_.toggleOf(bit(position)), bit(position)});
}

void StepWriter::beginStage(Mask block) {
    releaseWaiting(block_);
    block_ = block;
    Stage& stage = program_.stages.emplace_back();
    for (const int position : BitsOf(layout_.cellBits() & ~block))
        stage.blocks.append({layout_.toggleOf(bit(position)), bit(position)});
}

void StepWriter::transpose(int laneBit, int cellBit) {
    releaseWaiting(bit(cellBit));
    std::vector<Mask> cellBits{bit(cellBit)};
    Mask laneBits = bit(laneBit);

    // Joins the step before if that is another single transposition, of other bits.
    std::vector<Step>& steps = program_.stages.back().steps;
    if (!steps.empty() && countBits(steps.back().laneBits) == 1 && !hasBit(steps.back().laneBits, laneBit) &&
        lastEvicted_ != none && lastEvicted_ != cellBit) {
        const bool isLower = lowestBit(steps.back().laneBits) < laneBit;
        cellBits.insert(isLower ? cellBits.begin() : cellBits.end(), bit(lastEvicted_));
        laneBits |= steps.back().laneBits;
        steps.pop_back();
    }
    const std::vector<Mask> rows = combinationsOf(cellBits);
    Step& step = addStep(Action::transpose, rows.back(), {});
    step.laneBits = static_cast<int>(laneBits);
    setRows(step, rows);

    lastEvicted_ = layout_.bitOfLane(laneBit);
    block_ ^= bit(cellBit) | bit(lastEvicted_);
    layout_.exchange(laneBit, cellBit);
}

void StepWriter::swap(Mask bits, Mask first, Mask second, Controls controls) {
    releaseWaiting(bits | controls.mask);
    if (countBits(bits) == 1 && countBits(controls.mask) <= 1 && isSubset(controls.mask, block_)) {
        layout_.flip(lowestBit(bits), controls);
        lastEvicted_ = none;
        return;
    }
    const Mask laneControls = controls.mask & layout_.laneBits();
    setRows(addStep(laneControls == 0 ? Action::swap : Action::swapLanes, bits, controls), std::array{first, second});
    if (laneControls == 0) return;
    std::vector<Complex> flags(geometry_.numLanes());
    for (Mask lane = 0; lane < flags.size(); lane++)
        flags[lane] = ((layout_.indexOfLane(lane) ^ controls.values) & laneControls) == 0 ? 1 : 0;
    addCell(flags);
}

void StepWriter::multiply(const Submatrix& matrix, Controls controls) {
    releaseWaiting(matrix.bits | controls.mask);
    if (const std::optional<Shear> shear = asShear(matrix)) {
        if (countBits(matrix.bits) > 1 || controls.mask != 0)
            return addShears({&*shear, 1}, matrix.rows, matrix.bits, controls);
        waitingShears_.insert(shear->isImaginary ? waitingShears_.begin() : waitingShears_.end(), *shear);
        if (waitingShears_.size() == maxShearBits) releaseShears();
        return;
    }
    Step& step = addStep(Action::multiply, matrix.bits, controls);
    step.form = formOf(matrix);
    setRows(step, matrix.rows);
    addPairs(matrix.elements);
}

void StepWriter::rotate(Rotations rotations) {
    releaseWaiting(rotations.bits());
    if (rotations.count > 1) return addRotations(rotations);
    if (waitingRotation_.count == 0) {
        waitingRotation_ = std::move(rotations);
        return;
    }
    const Rotations first = std::exchange(waitingRotation_, {});
    Rotations both{4, {}, first.coefficients};
    both.coefficients.insert(both.coefficients.end(), rotations.coefficients.begin(), rotations.coefficients.end());
    for (const Mask high : rotations.rows)
        for (const Mask low : first.rows) both.rows.push_back(high | low);
    addRotations(both);
}

void StepWriter::multiplyDiagonals(std::span<const Operation> diagonals, Mask tableBits, Controls shared) {
    releaseWaiting(tableBits | shared.mask);
    const int numLaneBits = (tableBits & layout_.laneBits()) != 0 ? geometry_.numLaneBits : 0;
    std::vector<Mask> bits;
    bits.reserve(countBits(tableBits));
    for (int laneBit = 0; laneBit < numLaneBits; laneBit++) bits.push_back(bit(layout_.bitOfLane(laneBit)));
    // The entries that one block uses lie together.
    for (const Mask group : {block_, ~(block_ | layout_.laneBits())})
        for (const int position : BitsOf(tableBits & group)) bits.push_back(bit(position));

    addStep(numLaneBits > 0 ? Action::multiplyLanes : Action::multiply, 0, shared, std::span(bits).subspan(numLaneBits),
            bit(numLaneBits + 1));
    const std::vector<Complex> table = tabulate(diagonals, bits, shared.values);
    if (numLaneBits == 0) return addPairs(table);
    for (std::size_t k = 0; k < table.size(); k += geometry_.numLanes())
        addCell(std::span(table).subspan(k, geometry_.numLanes()));
}

void StepWriter::multiplyLanes(const Operation& operation) {
    releaseWaiting(operation.support());
    const Mask lanes = layout_.laneBits();
    const Mask x = operation.string.x;
    std::vector<Mask> flips;
    if (x != 0) flips.push_back(x);
    for (const int target : operation.targets) flips.push_back(bit(target));
    const std::vector<Mask> rows = combinationsOf(flips);
    const Mask pivots = x != 0 ? bit(highestBit(x)) : rows.back();
    const Mask parityBits = operation.string.z & ~(lanes | pivots);

    setRows(addStep(Action::multiplyLanes, pivots, operation.controls, std::array{parityBits},
                    2 * geometry_.numLanes() * rows.size() * rows.size()),
            rows);
    std::vector<Complex> cell(geometry_.numLanes());
    const auto addMatrixAt = [&](Mask base) {
        for (const Mask row : rows) {
            for (const Mask column : rows) {
                for (Mask lane = 0; lane < cell.size(); lane++) {
                    const Mask index = base | layout_.indexOfLane(lane);
                    cell[lane] = elementOf(operation, index ^ row, index ^ column);
                }
                addCell(cell);
            }
        }
    };
    const Mask admitted = operation.controls.values & ~lanes;
    addMatrixAt(admitted);
    if (parityBits != 0) addMatrixAt(admitted | bit(lowestBit(parityBits)));
}

Program StepWriter::finish(const BitMap& destination) {
    releaseWaiting(block_);
    const BitMap source = destination.inverse();
    for (const int position : BitsOf(destination(layout_.cellBits())))
        program_.scatter.append({layout_.toggleOf(bit(source[position])), bit(position)});
    program_.scatterOrigin.address = layout_.addressOf(0);
    return std::move(program_);
}

Step& StepWriter::addStep(Action action, Mask fixed, Controls controls, std::span<const Mask> selectors,
                          Mask selectorStride) {
    const Mask outer = ~(block_ | layout_.laneBits());
    Step& step = program_.stages.back().steps.emplace_back();
    step.action = action;
    step.outerControls = {controls.mask & outer, controls.values & outer};
    step.origin.address = layout_.addressOf(controls.values & block_);

    for (const int position : BitsOf(block_ & ~(fixed | controls.mask))) {
        Position toggle{.address = layout_.toggleOf(bit(position))};
        for (std::size_t k = 0; k < selectors.size(); k++)
            if (hasBit(selectors[k], position)) toggle.selector = selectorStride << k;
        step.walk.append(toggle);
    }
    for (std::size_t k = 0; k < selectors.size(); k++)
        if ((selectors[k] & outer) != 0)
            step.outerSelectors.at(step.numOuterSelectors++) = {selectors[k] & outer, selectorStride << k};

    std::vector<Real>& coefficients = program_.coefficients;
    if (action == Action::multiplyLanes || action == Action::swapLanes)
        while (coefficients.size() % geometry_.numLanes() != 0) coefficients.push_back(0);
    step.coefficients = std::ssize(coefficients);
    return step;
}

void StepWriter::setRows(Step& step, std::span<const Mask> rows) const {
    step.numRows = static_cast<int>(rows.size());
    step.origin.address ^= layout_.toggleOf(rows[0]);
    for (int k = 1; k < step.numRows; k++) step.rows[k] = layout_.toggleOf(rows[k] ^ rows[0]);
}

void StepWriter::addPairs(std::span<const Complex> values) {
    for (const Complex value : values) {
        program_.coefficients.push_back(value.real());
        program_.coefficients.push_back(value.imag());
    }
}

void StepWriter::addCell(std::span<const Complex> values) {
    for (const Complex value : values) program_.coefficients.push_back(value.real());
    for (const Complex value : values) program_.coefficients.push_back(value.imag());
}

std::optional<StepWriter::Shear> StepWriter::asShear(const Submatrix& matrix) {
    if (matrix.rows.size() != 2 || formOf(matrix) != Form::unit) return {};
    const Complex upper = matrix.elements[1];
    const Complex lower = matrix.elements[2];
    if (isReal(upper) && isReal(lower)) return Shear{matrix.bits, false, upper.real(), lower.real()};
    if (isImaginary(upper) && isImaginary(lower)) return Shear{matrix.bits, true, upper.imag(), lower.imag()};
    return {};
}

void StepWriter::addShears(std::span<const Shear> shears, std::span<const Mask> rows, Mask fixed, Controls controls) {
    Step& step = addStep(Action::shear, fixed, controls);
    setRows(step, rows);
    for (const Shear& shear : shears) {
        step.numImaginary += shear.isImaginary ? 1 : 0;
        program_.coefficients.push_back(shear.upper);
        program_.coefficients.push_back(shear.lower);
    }
}

void StepWriter::releaseShears() {
    std::vector<Mask> bits(waitingShears_.size());
    std::ranges::transform(waitingShears_, bits.begin(), &Shear::bit);
    const std::vector<Mask> rows = combinationsOf(bits);
    addShears(waitingShears_, rows, rows.back(), {});
    waitingShears_.clear();
}

void StepWriter::addRotations(const Rotations& rotations) {
    Step& step = addStep(Action::rotate, rotations.bits(), {});
    step.numRotations = rotations.count;
    setRows(step, rotations.rows);
    for (const Real value : rotations.coefficients) program_.coefficients.push_back(value);
}

void StepWriter::releaseWaiting(Mask bits) {
    if ((waitingRotation_.bits() & bits) != 0) addRotations(std::exchange(waitingRotation_, {}));
    if (std::ranges::any_of(waitingShears_, [&](const Shear& shear) { return (shear.bit & bits) != 0; }))
        releaseShears();
}

}  // namespace quest::cpu
