/** @file
 * Defers diagonal operations, and groups them into tables. lowering.hpp declares PendingDiagonals.
 */
#include "cpu/tile/lowering.hpp"

#include <algorithm>
#include <utility>

#include "cpu/host/elements.hpp"

namespace quest::cpu {

namespace {

/// Keeps the search for partners linear in the length of a pass.
constexpr std::size_t maxPendingTerms = 192;

/// Filling a table's entry takes as long as multiplying hundreds of amplitudes, and is not shared among threads.
constexpr int storeBitsPerTableEntry = 11;

constexpr Mask allBits = ~Mask{0};

/// Turns a target into a control if the diagonal is 1 for one of its values, so that a step can skip those amplitudes.
bool extractControl(Operation& diagonal) {
    for (int k = 0; k < diagonal.targets.size(); k++) {
        for (const bool value : {true, false}) {
            bool isControl = true;
            for (Mask entry = 0; entry < diagonal.elements.size(); entry++)
                isControl = isControl && (hasBit(entry, k) == value || diagonal.elements[entry] == Real{1});
            if (!isControl) continue;

            const Mask control = bit(diagonal.targets[k]);
            const Controls controls{diagonal.controls.mask | control, diagonal.controls.values | (value ? control : 0)};
            const Targets rest = Targets::of(diagonal.targets.mask() & ~control);
            std::vector<Complex> elements(diagonal.elements.size() / 2);
            for (Mask entry = 0; entry < elements.size(); entry++)
                elements[entry] = diagonal.elements[diagonal.targets.gather(controls.values | rest.spread(entry))];
            diagonal = Operation::diagonal(rest, std::move(elements), controls);
            return true;
        }
    }
    return false;
}

/// The shape of a step that applies some diagonals.
struct Table {
    Mask support = 0;
    Controls shared;

    static Table of(const Operation& term, Mask lanes) {
        return {term.support(), {term.controls.mask & ~lanes, term.controls.values & ~lanes}};
    }

    [[nodiscard]] Table joinedWith(const Table& other) const {
        const Mask common = shared.mask & other.shared.mask & ~(shared.values ^ other.shared.values);
        return {support | other.support, {common, shared.values & common}};
    }

    [[nodiscard]] Mask bits(Mask lanes) const {
        return (support & ~shared.mask) | ((support & lanes) != 0 ? lanes : 0);
    }

    /// The fraction of the amplitudes that it visits.
    [[nodiscard]] double cost() const { return 1 / static_cast<double>(bit(countBits(shared.mask))); }
};

}  // namespace

PendingDiagonals::PendingDiagonals(StepWriter& writer, const TileGeometry& geometry)
    : writer_(writer),
      tableBitsLimit_(
          std::clamp(geometry.numStoreBits - storeBitsPerTableEntry, geometry.numLaneBits + 3, maxTableBits)),
      limits_(geometry.bytesPerReal == sizeof(float) ? Limits{0x1p-24, 2, 0x1p4} : Limits{0x1p-96, 0x1p32, 0x1p8}) {}

void PendingDiagonals::add(Operation diagonal) {
    if (diagonal.kind == Operation::Kind::diagonal) {
        const Complex first = diagonal.elements[0];
        if (diagonal.controls.mask == 0 && first != Real{1} && canOweScales({&first, 1})) {
            factor_ *= first;
            for (Complex& element : diagonal.elements) element = element == first ? 1 : element / first;
        }
        while (extractControl(diagonal)) {
        }
        if (diagonal.elements.size() == 1 && diagonal.elements[0] == Real{1}) return;
    }
    terms_.push_back(std::move(diagonal));
    if (terms_.size() > maxPendingTerms) writeGroup(0, 0);
}

bool PendingDiagonals::canOweScales(std::span<const Complex> scales) const {
    const auto isWithin = [](Real square, Real low, Real high) { return square >= low * low && square <= high * high; };
    const Real first = std::norm(scales[0]);
    return isWithin(std::norm(factor_) * first, limits_.minFactor, limits_.maxFactor) &&
           std::ranges::all_of(scales, [&](Complex scale) {
               return isWithin(std::norm(scale) / first, 1 / limits_.maxRatio, limits_.maxRatio);
           });
}

void PendingDiagonals::foldInto(Operation& dense) {
    const Mask targets = dense.targets.mask();
    const Mask size = bit(dense.targets.size());
    std::erase_if(terms_, [&](const Operation& term) {
        if (!isSubset(term.support(), targets)) return false;
        for (Mask column = 0; column < size; column++) {
            const Mask index = dense.targets.spread(column);
            const Complex factor = elementOf(term, index, index);
            for (Mask k = column; k < size * size; k += size) dense.elements[k] = product(dense.elements[k], factor);
        }
        return true;
    });
}

void PendingDiagonals::foldFactorInto(Operation& dense) {
    for (Complex& element : dense.elements) element = product(element, factor_);
    factor_ = 1;
}

void PendingDiagonals::flush(Mask bits) {
    // The term with the fewest controls visits the most cells, so the others gain most from joining it.
    const auto rank = [&](const Operation& term) {
        return (term.support() & bits) != 0 ? countBits(term.controls.mask) : maxIndexBits;
    };
    for (;;) {
        const auto seed = std::ranges::min_element(terms_, {}, rank);
        if (seed == terms_.end() || rank(*seed) == maxIndexBits) return;
        writeGroup(seed - terms_.begin(), bits);
    }
}

void PendingDiagonals::flushAll() {
    if (factor_ != Real{1}) terms_.insert(terms_.begin(), takeFactor());
    while (!terms_.empty()) writeGroup(0, allBits);
}

Operation PendingDiagonals::takeFactor() { return Operation::diagonal({}, {std::exchange(factor_, 1)}); }

void PendingDiagonals::writeGroup(std::size_t seed, Mask urgentBits) {
    const Mask lanes = writer_.layout().laneBits();
    std::vector<Table> shapes;
    shapes.reserve(terms_.size());
    for (const Operation& term : terms_) shapes.push_back(Table::of(term, lanes));

    Table table = shapes[seed];
    // A one-bit diagonal can usually join a later matrix, so it is left pending. If the seed is itself such a diagonal,
    // that is not happening in this circuit, and they are taken too.
    const bool takesOneBitTerms = countBits(table.support) <= 1;
    std::vector<Operation> members;
    for (std::size_t next = seed; next < shapes.size();) {
        table = table.joinedWith(shapes[next]);
        members.push_back(std::move(terms_[next]));
        terms_.erase(terms_.begin() + static_cast<Index>(next));
        shapes.erase(shapes.begin() + static_cast<Index>(next));

        next = shapes.size();
        int bestRank = 2 * maxIndexBits;
        for (std::size_t k = 0; k < shapes.size(); k++) {
            const bool isUrgent = (shapes[k].support & urgentBits) != 0;
            if (!isUrgent && !takesOneBitTerms && countBits(shapes[k].support) == 1) continue;
            const Table joined = table.joinedWith(shapes[k]);
            const int numBits = countBits(joined.bits(lanes));
            const int rank = numBits + (isUrgent ? 0 : maxIndexBits);
            if (rank >= bestRank || numBits > tableBitsLimit_ || joined.cost() > table.cost() + shapes[k].cost())
                continue;
            bestRank = rank;
            next = k;
        }
    }

    if (members.size() == 1 && members[0].kind == Operation::Kind::pauli) return writer_.multiplyLanes(members[0]);
    if (table.shared.mask == 0 && factor_ != Real{1}) members.push_back(takeFactor());
    writer_.multiplyDiagonals(members, table.bits(lanes), table.shared);
}

}  // namespace quest::cpu
