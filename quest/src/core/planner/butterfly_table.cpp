#include "core/planner/butterfly_table.hpp"

#include <algorithm>

namespace quest {

namespace {

using kernels::Butterfly;

/// What multiplies an amplitude, and what multiplies its partner.
struct Factors {
    Complex stay{1};
    Complex cross{0};
};

Factors factorsAt(const Operation& operation, Mask flip, Mask index) {
    if (!operation.controls.admit(index)) return {};
    const std::vector<Complex>& elements = operation.elements;
    const int row = operation.targets.gather(index);
    if (operation.kind == Operation::Kind::diagonal) return {elements[row]};
    if (operation.kind == Operation::Kind::dense) {
        const auto at = [&](int column) { return elements[(row << operation.targets.size()) + column]; };
        return {at(row), flip == 0 ? 0 : at(row ^ operation.targets.gather(flip))};
    }
    const Complex element =
        elements[1] * operation.string.phase() * Real(hasOddParity((index ^ flip) & operation.string.z) ? -1 : 1);
    return flip == 0 ? Factors{elements[0] + element} : Factors{elements[0], element};
}

/// The flip of a matrix, if all of its elements off the diagonal have the same one.
std::optional<Mask> flipOfMatrix(const Operation& operation) {
    const int numTargets = operation.targets.size();
    Mask flip = 0;
    for (Mask k = 0; k < operation.elements.size(); k++) {
        const Mask own = (k >> numTargets) ^ (k & lowBits(numTargets));
        if (own == 0 || operation.elements[k] == Complex{}) continue;
        if (flip != 0 && flip != own) return std::nullopt;
        flip = own;
    }
    return operation.targets.spread(flip);
}

/// Sets the cheapest form that the table allows.
void chooseForm(std::span<const Factors> table, bool isDiagonal, Butterfly& butterfly) {
    butterfly.form = isDiagonal ? Butterfly::Form::diagonal : Butterfly::Form::general;
    if (isDiagonal) return;
    for (const bool isReal : {true, false})
        for (const int sign : {1, -1}) {
            bool fits = true;
            for (int key = 0; key < std::ssize(table) && fits; key++) {
                const auto [stay, cross] = table[key];
                const Factors& partner = table[key ^ butterfly.keyOfFlip];
                fits = stay.imag() == 0 && (isReal ? cross.imag() : cross.real()) == 0 && partner.stay == stay &&
                       partner.cross == Real(sign) * cross;
            }
            if (!fits) continue;
            butterfly.form = isReal ? Butterfly::Form::real : Butterfly::Form::imaginary;
            butterfly.partnerSign = static_cast<std::int8_t>(sign);
            return;
        }
}

Butterfly& appendStep(const KeyMasks& keys, const kernels::Subspace& tile, kernels::ButterflyPass& pass) {
    Butterfly& butterfly = pass.butterflies.emplace_back();
    butterfly.table = static_cast<int>(pass.tables.size());
    butterfly.numKeyBits = static_cast<int>(keys.all().size());
    std::ranges::transform(keys.all(), butterfly.keyMasks.begin(), [&](Mask mask) { return tile.signsOf(mask); });
    return butterfly;
}

}  // namespace

bool KeyMasks::tryToAdd(Mask mask) {
    for (const Mask own : all()) mask ^= hasBit(mask, lowestBit(own)) ? own : 0;
    if (mask == 0) return true;
    if (size_ == std::ssize(masks_)) return false;
    // The new mask's pivot is above that of any mask which has it, so that one keeps its own.
    for (int k = 0; k < size_; k++) masks_[k] ^= hasBit(masks_[k], lowestBit(mask)) ? mask : 0;
    masks_[size_++] = mask;
    return true;
}

bool KeyMasks::tryToAdd(const KeyMasks& others) {
    KeyMasks both = *this;
    if (!std::ranges::all_of(others.all(), [&](Mask mask) { return both.tryToAdd(mask); })) return false;
    *this = both;
    return true;
}

int KeyMasks::keyAt(Mask index) const {
    int key = 0;
    for (int k = 0; k < size_; k++) key |= (hasOddParity(masks_[k] & index) ? 1 : 0) << k;
    return key;
}

Mask KeyMasks::indexWith(int key) const {
    Mask index = 0;
    for (const int k : BitsOf(key)) index |= bit(lowestBit(masks_[k]));
    return index;
}

std::optional<ButterflyShape> ButterflyShape::of(const Operation& operation) {
    const std::optional<Mask> flip =
        operation.kind == Operation::Kind::dense ? flipOfMatrix(operation) : operation.nonDiagonalQubits();
    if (!flip) return std::nullopt;
    ButterflyShape shape{*flip};
    bool fits = shape.keys.tryToAdd(operation.string.z);
    for (const int qubit : BitsOf(operation.controls.mask | operation.targets.mask()))
        fits = fits && shape.keys.tryToAdd(bit(qubit));
    return fits ? std::optional(shape) : std::nullopt;
}

void appendButterfly(const ButterflyShape& shape, std::span<const Operation* const> factors,
                     const kernels::Subspace& tile, kernels::ButterflyPass& pass) {
    Butterfly& butterfly = appendStep(shape.keys, tile, pass);
    butterfly.flip = static_cast<int>(shape.flip == 0 ? bit(pass.numTileBits - 1) : tile.placeOf(shape.flip));
    butterfly.pivot = highestBit(butterfly.flip);
    butterfly.keyOfFlip = butterfly.keyAt(butterfly.flip);
    for (int k = 0; k < 1 << kernels::butterflyPairBits; k++) {
        const int place = butterfly.placeOf(k << (pass.numTileBits - kernels::minButterflyTileBits));
        butterfly.keysOfPairs |= static_cast<Mask>(butterfly.keyAt(place)) << (8 * k);
    }

    std::array<Factors, 1 << Butterfly::maxKeyBits> storage;
    const std::span table = std::span(storage).first(powerOfTwo(butterfly.numKeyBits));
    for (const Operation* const operation : factors) {
        const auto before = storage;
        for (int key = 0; key < std::ssize(table); key++) {
            const auto [stay, cross] = factorsAt(*operation, shape.flip, shape.keys.indexWith(key));
            const Factors& partner = before[key ^ butterfly.keyOfFlip];
            table[key] = {(stay * before[key].stay) + (cross * partner.cross),
                          (stay * before[key].cross) + (cross * partner.stay)};
        }
        pass.numGates += operation->numGates;
    }

    chooseForm(table, shape.flip == 0, butterfly);
    for (const auto [stay, cross] : table) {
        if (butterfly.form == Butterfly::Form::real || butterfly.form == Butterfly::Form::imaginary)
            pass.tables.push_back({stay.real(), cross.real() + cross.imag()});
        else
            pass.tables.push_back(toAmplitude<Real>(stay));
        if (butterfly.form == Butterfly::Form::general) pass.tables.push_back(toAmplitude<Real>(cross));
    }
}

void appendOverlap(const ButterflyShape& shape, std::span<const Operation* const> terms, const kernels::Subspace& tile,
                   kernels::ButterflyPass& pass) {
    Butterfly& overlap = appendStep(shape.keys, tile, pass);
    overlap.form = Butterfly::Form::overlap;
    overlap.flip = static_cast<int>(tile.placeOf(shape.flip));
    for (Mask k = 0; k < bit(kernels::butterflyPairBits); k++)
        overlap.keysOfPairs |= static_cast<Mask>(overlap.keyAt(k << (pass.numTileBits - kernels::butterflyPairBits)))
                               << (8 * k);
    for (int key = 0; key < 1 << overlap.numKeyBits; key++) {
        Complex sum;
        for (const Operation* const term : terms) {
            const auto [stay, cross] = factorsAt(*term, shape.flip, shape.keys.indexWith(key));
            sum += shape.flip == 0 ? stay : cross;
        }
        pass.tables.push_back(toAmplitude<Real>(sum));
    }
}

}  // namespace quest
