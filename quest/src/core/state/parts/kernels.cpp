/** @file
 * The state kernels of a store in parts. Most run a real store's kernel on each part in turn, and add up the results.
 */
#include <algorithm>
#include <map>
#include <numeric>
#include <stdexcept>

#include "core/backend/backends.hpp"
#include "core/backend/kernels/shots.hpp"
#include "core/base/errors.hpp"
#include "core/state/parts/piecewise.hpp"
#include "core/state/parts/store.hpp"

namespace quest::parts {

namespace {

/// Calls `visit(amps)` with a pointer to complex numbers of this precision.
template <typename Visitor>
void visitTyped(std::byte* amps, Precision precision, const Visitor& visit) {
    if (precision == Precision::fp32) return visit(reinterpret_cast<std::complex<float>*>(amps));
    if (precision == Precision::fp64) return visit(reinterpret_cast<std::complex<double>*>(amps));
    visit(reinterpret_cast<Complex*>(amps));
}

Complex collect(const std::vector<std::unique_ptr<PendingSum>>& sums) {
    Complex total;
    for (const auto& sum : sums) total += sum->collect();
    return total;
}

std::unique_ptr<Store> makeWholeStore(const StoreSpec& like, int numBits) {
    const StoreSpec spec{numBits, like.precision, like.device, like.isMultithreaded};
    return spec.device == Device::gpu ? gpu::makeStore(spec) : cpu::makeStore(spec);
}

class PartedKernels final : public StateKernels {
public:
    explicit PartedKernels(PartedStore& store) : store_(store), layout_(store.layout()) {}

    void fill(Real background, Index peak, Real peakValue) override {
        Slots& slots = store_.slots();
        for (Index part = 0; part < layout_.numParts(); part++) {
            if (background == 0 && (peakValue == 0 || part != peak >> partBits()))
                slots.setZero(part);
            else
                slots.workOnPart(part, Access::overwrite, Site::anyGpu, true,
                                 [&](Store& own) { own.kernels().fill(background, peak, peakValue); });
        }
    }

    void fillDebug() override {
        forEachPart(Access::overwrite, Site::anyGpu, [](StateKernels& own) { own.fillDebug(); });
    }

    void fillPauliMatrix(const std::vector<PauliTerm>& terms) override {
        forEachPart(Access::overwrite, Site::anyGpu, [&](StateKernels& own) { own.fillPauliMatrix(terms); });
    }

    /// The state is about to be overwritten, so its parts need not be fetched for a kernel that does not read them.
    Real sumRandomWeights(std::uint64_t key, std::uint64_t stream) override {
        fill(0, 0, 0);
        Real sum = 0;
        for (Index part = 0; part < layout_.numParts(); part++)
            store_.slots().workOnPart(part, Access::read, Site::anyGpu, true,
                                      [&](Store& own) { sum += own.kernels().sumRandomWeights(key, stream); });
        return sum;
    }

    void fillRandom(std::uint64_t key, std::uint64_t stream, Real totalWeight) override {
        forEachPart(Access::overwrite, Site::anyGpu,
                    [&](StateKernels& own) { own.fillRandom(key, stream, totalWeight); });
    }

    void read(const Region& region, Complex* table) override {
        Slots& slots = store_.slots();
        std::vector<Complex> fromGpu;
        for (const auto& group : entriesByPart(region)) {
            const std::vector<Entry>& entries = group.second;
            const Index part = group.first;
            if (slots.isZero(part)) {
                for (const Entry entry : entries) table[entry.number] = 0;
            } else if (slots.holderOf(part) == Slots::host) {
                visitTyped(slots.addressOnHost(part), store_.spec().precision, [&](const auto* amps) {
                    for (const Entry entry : entries) table[entry.number] = Complex(amps[entry.offset]);
                });
            } else {
                fromGpu.resize(region.size());
                slots.workOnPart(part, Access::read, Site::anyGpu, true,
                                 [&](Store& own) { own.kernels().read(region, fromGpu.data()); });
                for (const Entry entry : entries) table[entry.number] = fromGpu[entry.number];
            }
        }
    }

    void write(const Region& region, const Complex* table) override {
        Slots& slots = store_.slots();
        for (const auto& group : entriesByPart(region)) {
            if (slots.holderOf(group.first) != Slots::host) {
                slots.workOnPart(group.first, Access::modify, Site::anyGpu, true,
                                 [&](Store& own) { own.kernels().write(region, table); });
                continue;
            }
            visitTyped(slots.addressOnHost(group.first), store_.spec().precision, [&]<typename Amp>(Amp* amps) {
                for (const Entry entry : group.second) amps[entry.offset] = Amp(table[entry.number]);
            });
        }
    }

    void mixPure(Real ownWeight, Real weight, const void* pure) override {
        forEachPart(ownWeight == 0 ? Access::overwrite : Access::modify, Site::home,
                    [&](StateKernels& own) { own.mixPure(ownWeight, weight, pure); });
    }

    Complex overlapWithPure(const void* pure) override {
        Complex sum;
        forEachPart(Access::read, Site::home, [&](StateKernels& own) { sum += own.overlapWithPure(pure); });
        return sum;
    }

    void applyDiagonal(const DiagonalPart& diagonal, const DiagonalPlacement& placement) override {
        DiagonalPlacement own = placement;
        own.domain = withinPart(placement.domain);
        for (const Index part : partsOf(placement.domain))
            store_.slots().workOnPart(part, Access::modify, Site::home, true,
                                      [&](Store& store) { store.kernels().applyDiagonal(diagonal, own); });
    }

    void applyMatrix(const WideMatrix& matrix) override {
        if (std::ssize(matrix.targets) > layout_.numWindowBits) {
            const std::unique_ptr<Store> whole = wholeCopy();
            whole->kernels().applyMatrix(matrix);
            whole->wait();
            return store_.upload(0, store_.numAmps(), whole->data());
        }
        visitHolding(matrix.targets, [&](Visit visit, const BitMap& toWindow) {
            const Controls controls = relabelled(matrix.controls, toWindow);
            const Mask inside = lowBits(layout_.numWindowBits);
            WideMatrix own = matrix;
            own.controls = controls.within(inside);
            for (int& target : own.targets) target = toWindow[target];
            visit.matters = [&](Index firstIndex) { return controls.within(~inside).admit(firstIndex); };
            visit.work = [&](Store& window, const Slots::Borrow& operand) {
                const std::size_t bytes = sizeof(NativeComplex) << (2 * matrix.targets.size());
                own.elements = static_cast<const NativeComplex*>(operand(matrix.elements, bytes));
                window.kernels().applyMatrix(own);
            };
            store_.visitor().run(visit);
        });
    }

    std::vector<Complex> reduceToBits(const std::vector<int>& kept) override {
        if (std::ssize(kept) > layout_.numWindowBits) return wholeCopy()->kernels().reduceToBits(kept);
        std::vector<Complex> matrix(powerOfTwo(2 * static_cast<int>(kept.size())));
        visitHolding(kept, [&](Visit visit, const BitMap& toWindow) {
            std::vector<int> own = kept;
            for (int& position : own) position = toWindow[position];
            visit.changesState = false;
            visit.work = [&](Store& window, const Slots::Borrow& /*operand*/) {
                std::ranges::transform(matrix, window.kernels().reduceToBits(own), matrix.begin(), std::plus{});
            };
            store_.visitor().run(visit);
        });
        return matrix;
    }

    std::vector<Real> sumPopulations(const Populations& populations, Domain domain, Mask kept) override {
        if (populations.isDensityMatrix)
            return diagonalOf(populations)->kernels().sumPopulations(onDiagonal(populations), domain, kept);
        const Mask keptWithin = kept & lowBits(partBits());
        std::vector<Real> sums(powerOfTwo(countBits(kept)));
        std::vector<std::pair<Real*, std::unique_ptr<PendingSum>>> pending;
        for (const Index part : partsOf(domain))
            store_.slots().workOnPart(part, Access::read, Site::anyGpu, false, [&](Store& own) {
                Real* sum = sums.data() + extractBits(part << partBits(), kept);
                if (keptWithin == 0)
                    pending.emplace_back(sum, own.kernels().startSumPopulations(ofPart(), withinPart(domain)));
                else
                    for (const Real value : own.kernels().sumPopulations(ofPart(), withinPart(domain), keptWithin))
                        *sum++ += value;
            });
        for (const auto& [sum, value] : pending) *sum += value->collect().real();
        return sums;
    }

    Complex expectDiagonal(const Populations& populations, Index start, const DiagonalPart& diagonal) override {
        if (populations.isDensityMatrix)
            return diagonalOf(populations)->kernels().expectDiagonal(onDiagonal(populations), start, diagonal);
        DiagonalPart share = diagonal;
        share.numBits = std::min(diagonal.numBits, partBits());
        Complex sum;
        for (const Index part : partsOf({lowBits(diagonal.numBits), static_cast<Mask>(start)})) {
            const Index first = std::max(start, part << partBits());
            share.elements = diagonal.elements + (first - start);
            store_.slots().workOnPart(part, Access::read, Site::home, false, [&](Store& own) {
                sum += own.kernels().expectDiagonal(ofPart(), first - (part << partBits()), share);
            });
        }
        return sum;
    }

    /// Each visit brings the qubits of as many terms as will fit.
    Complex expectPauliSum(const std::vector<PauliTerm>& terms) override {
        std::vector<PauliTerm> waiting;
        std::vector<PauliTerm> tooWide;
        for (const PauliTerm& term : terms)
            (store_.visitor().canHold(term.string.x) ? waiting : tooWide).push_back(term);
        Complex sum;
        while (!waiting.empty()) {
            sum += expectInOneVisit(waiting);
            if (!waiting.empty()) throwIfInterrupted();
        }
        if (!tooWide.empty())
            for (const Complex overlap : piecewise::overlaps(store_, tooWide, store_)) sum += overlap;
        return sum;
    }

    Complex tracePauliSum(const std::vector<PauliTerm>& terms, const BitRoutes& routes) override {
        Complex sum;
        forEachPart(Access::read, Site::anyGpu, [&](StateKernels& own) { sum += own.tracePauliSum(terms, routes); });
        return sum;
    }

    /// Every part draws every shot, and keeps its own, so a seed gives the outcomes that it gives on a whole state.
    std::vector<OutcomeCount> sample(const Populations& populations, const Shots& shots) override {
        if (populations.isDensityMatrix)
            return diagonalOf(populations)->kernels().sample(onDiagonal(populations), shots);
        const Domain all = Domain::of(layout_.numBits);
        const std::vector<Real> weights = sumPopulations(populations, all, all.varying & ~lowBits(partBits()));
        Shots own = shots;
        own.totalWeight = std::reduce(weights.begin(), weights.end());
        kernels::checkTotalWeight(own.totalWeight);
        const auto ticketsOf = [&](Real weight) {
            const auto count = static_cast<Index>(weight / own.totalWeight * kernels::ticketsInAll);
            return count > powerOfTwo(partBits()) ? count : 0;
        };
        for (const Real weight : weights) own.tickets.inAll += ticketsOf(weight);
        kernels::Tally tally;
        for (Index part = 0; part < layout_.numParts(); part++, own.tickets.before += own.tickets.own) {
            own.tickets.own = ticketsOf(weights[part]);
            if (own.tickets.own == 0) continue;
            if (own.tickets.before > 0) throwIfInterrupted();
            own.firstState = part << partBits();
            store_.slots().workOnPart(part, Access::read, Site::anyGpu, false,
                                      [&](Store& store) { tally.add(store.kernels().sample(ofPart(), own)); });
        }
        return tally.finish();
    }

    // NOLINTBEGIN(readability-named-parameter)
    void copyFrom(const Store&) override { needOneAddress(); }
    void combine(Index, Index, const std::vector<WeightedAmplitudes>&) override { needOneAddress(); }
    void trace(const void*, const BitRoutes&, const BitRoutes&, Index) override { needOneAddress(); }
    void multiply(const std::vector<PauliTerm>&, const void*, bool) override { needOneAddress(); }
    void pack(const Stretch&, void*) override { needOneAddress(); }
    void unpack(const Stretch&, const void*) override { needOneAddress(); }
    void swapWith(const Stretch&, void*, Mask) override { needOneAddress(); }
    void applyButterflies(const kernels::ButterflyPass&) override { needOneAddress(); }
    std::vector<Real> applyButterfliesToPair(const kernels::ButterflyPass&, void*) override { needOneAddress(); }
    Complex innerProduct(const void*) override { needOneAddress(); }
    Real squaredDistance(const void*) override { needOneAddress(); }
    std::vector<Real> overlapPauliTerms(const std::vector<PauliTerm>&, const void*) override { needOneAddress(); }
    // NOLINTEND(readability-named-parameter)

private:
    struct Entry {
        Index number;  ///< In the region's table.
        Mask offset;   ///< In its part.
    };

    [[noreturn]] static void needOneAddress() {
        throw std::logic_error("this kernel needs a state that is not in parts");
    }

    [[nodiscard]] int partBits() const { return layout_.numPartBits; }
    [[nodiscard]] Populations ofPart() const { return {partBits(), false, {}}; }

    [[nodiscard]] Domain withinPart(Domain domain) const {
        return {domain.varying & lowBits(partBits()), domain.fixed & lowBits(partBits())};
    }

    /// The parts that hold some of the domain, apart from those that are known to be zero.
    std::vector<Index> partsOf(Domain domain) {
        const Slots& slots = store_.slots();
        // NOLINTNEXTLINE(clang-analyzer-core.BitwiseShift): a part has fewer bits than an index.
        const Domain numbers{domain.varying >> partBits(), domain.fixed >> partBits()};
        std::vector<Index> found;
        for (Index k = 0; k < numbers.size(); k++)
            if (const auto part = static_cast<Index>(depositBits(k, numbers.varying) | numbers.fixed);
                !slots.isZero(part))
                found.push_back(part);
        return found;
    }

    /// A read leaves out the parts that are known to be zero. Each part's kernels know its place in the state.
    void forEachPart(Access access, Site site, const std::function<void(StateKernels&)>& work) {
        Slots& slots = store_.slots();
        for (Index part = 0; part < layout_.numParts(); part++)
            if (access != Access::read || !slots.isZero(part))
                slots.workOnPart(part, access, site, true, [&](Store& own) { work(own.kernels()); });
    }

    [[nodiscard]] std::map<Index, std::vector<Entry>> entriesByPart(const Region& region) const {
        std::map<Index, std::vector<Entry>> groups;
        for (Index column = 0; column < region.numColumns; column++)
            for (Index row = 0; row < region.numRows; row++) {
                const Mask index = region.routes(region.start + row + (column * region.columnStride));
                groups[static_cast<Index>(index >> partBits())].push_back(
                    {(column * region.numRows) + row, index & lowBits(partBits())});
            }
        return groups;
    }

    /// The diagonal of a density matrix is so much smaller that it is simply gathered, to be used with onDiagonal.
    std::unique_ptr<Store> diagonalOf(const Populations& populations) {
        std::unique_ptr<Store> diagonal = makeWholeStore(store_.spec(), populations.numQubits);
        std::vector<Complex> table(diagonal->numAmps());
        read({0, 1, std::ssize(table), 1, populations.diagonal}, table.data());
        diagonal->kernels().write({0, 1, std::ssize(table), 1, onDiagonal(populations).diagonal}, table.data());
        return diagonal;
    }

    static Populations onDiagonal(const Populations& populations) {
        Populations plain{populations.numQubits, true, {}};
        plain.diagonal.addRun(0, lowBits(populations.numQubits));
        return plain;
    }

    /// Takes the terms that it has served out of the list.
    Complex expectInOneVisit(std::vector<PauliTerm>& waiting) {
        Visitor& visitor = store_.visitor();
        Visit visit{.changesState = false};
        std::vector<PauliTerm> terms;
        std::erase_if(waiting, [&](const PauliTerm& term) {
            if (!visitor.canHold(visit.needed | term.string.x)) return false;
            visit.needed |= term.string.x;
            terms.push_back(term);
            return true;
        });
        const BitMap arrangement = visitor.arrangementFor(visit);
        for (PauliTerm& term : terms) term.string = {arrangement(term.string.x), arrangement(term.string.z)};
        std::vector<std::unique_ptr<PendingSum>> sums;
        visit.work = [&](Store& window, const Slots::Borrow& /*operand*/) {
            std::vector<PauliTerm> own = terms;
            for (PauliTerm& term : own) term = specialised(term, layout_.numWindowBits, window.spec().firstIndex);
            sums.push_back(window.kernels().startExpectPauliSum(own));
        };
        visitor.run(visit);
        return collect(sums);
    }

    /// Gives `run` a visit whose windows hold these index bits, and says where each bit will be. The bits that a window
    /// has no room for change places with bits within a part, and afterwards change back.
    void visitHolding(const std::vector<int>& bits, const std::function<void(Visit, const BitMap& toWindow)>& run) {
        Mask needed = 0;
        for (const int position : bits) needed |= bit(position);
        BitMap pairs;
        while (!store_.visitor().canHold(pairs(needed)))
            pairs.swapImages(highestBit(pairs(needed)), lowestBit(~pairs(needed)));
        store_.swapBits(pairs);
        const Visit visit{.needed = pairs(needed)};
        try {
            run(visit, pairs.then(store_.visitor().arrangementFor(visit)));
        } catch (const std::bad_alloc&) {
            store_.swapBits(pairs);
            throw;
        }
        store_.swapBits(pairs);
    }

    /// For a matrix that has more rows than a window has amplitudes, which takes a very low cap on memory.
    std::unique_ptr<Store> wholeCopy() {
        std::unique_ptr<Store> whole = makeWholeStore(store_.spec(), layout_.numBits);
        store_.download(0, store_.numAmps(), whole->data());
        return whole;
    }

    PartedStore& store_;
    const Layout& layout_;
};

}  // namespace

std::unique_ptr<StateKernels> makeKernels(PartedStore& store) { return std::make_unique<PartedKernels>(store); }

}  // namespace quest::parts
