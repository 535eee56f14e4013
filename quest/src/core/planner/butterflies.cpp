#include "core/planner/butterflies.hpp"

#include <algorithm>
#include <deque>

#include "core/backend/kernels/butterfly_pairs.hpp"
#include "core/backend/state_kernels.hpp"
#include "core/base/errors.hpp"
#include "core/planner/butterfly_table.hpp"
#include "core/planner/queue.hpp"

namespace quest {

namespace {

/// A run begins and ends with an operation that flips at least this many qubits, or is a rotation about as long a
/// string. Lighter ones fuse well as matrices.
constexpr int minWeightOfEnds = 3;

/// A pass looks past this many operations that must wait for a later one.
constexpr std::size_t maxOvertaken = 32;

/// Operations on a smaller store take less time than their tables do.
constexpr int minBitsForTables = 12;

constexpr std::size_t maxButterfliesPerPass = 256;

// In memory passes.
constexpr double costOfButterfly = 0.1;
constexpr double costOfOperation = 0.08;
constexpr double costOfCuttingOut = 2;

/// A GPU's tile is in double precision, whatever the store's, and three must fit a multiprocessor.
int tileBitsFor(const Store& store) {
    const int most = store.spec().device == Device::gpu ? 12 : kernels::PauliPass::maxBits;
    return std::min(store.tileShape().numBits, most);
}

bool suitsButterflies(const Store& store) {
    const int numBits = store.spec().numBits;
    return store.takesButterflies() && tileBitsFor(store) >= kernels::minButterflyTileBits &&
           (numBits >= minBitsForTables || numBits > store.tileShape().numBits);
}

/// Fills one pass after another, each with the earliest operations whose flips fit.
class PassFiller {
public:
    struct Product {
        ButterflyShape shape;
        std::vector<const Operation*> factors;  ///< Or the terms of an overlap.
        Index overlap;
    };

    /// Every operation must be a butterfly.
    PassFiller(std::span<const Operation> run, int numTileBits) : numTileBits_(numTileBits) {
        for (const Operation& operation : run) enqueue(operation, PairStep::none);
    }

    PassFiller(std::span<const PairStep> steps, int numTileBits) : numTileBits_(numTileBits) {
        for (const PairStep& step : steps) enqueue(step.operation, step.overlap);
    }

    /// Returns false if no operation is left.
    bool fillNext() {
        tile = {};
        products.clear();
        numOverlaps_ = 0;
        std::vector<Item> overtaken;
        while (!waiting_.empty() && overtaken.size() < maxOvertaken && products.size() < maxButterfliesPerPass &&
               numOverlaps_ < kernels::maxOverlapsAmongButterflies) {
            const Item item = waiting_.front();
            waiting_.pop_front();
            const auto canOvertake = [&](const Item& earlier) { return item.shape.commutesWith(earlier.shape); };
            if ((tile.numDimensions() < numTileBits_ || tile.contains(item.shape.flip)) &&
                std::ranges::all_of(overtaken, canOvertake))
                add(item);
            else
                overtaken.push_back(item);
        }
        waiting_.insert(waiting_.begin(), overtaken.begin(), overtaken.end());
        tile.topUp(numTileBits_);
        return !products.empty();
    }

    [[nodiscard]] kernels::ButterflyPass encode() const {
        kernels::ButterflyPass pass{tile.pass(), numTileBits_, {}, {}};
        for (const auto& [shape, factors, overlap] : products)
            (overlap == PairStep::none ? appendButterfly : appendOverlap)(shape, factors, tile, pass);
        return pass;
    }

    void copyWaitingTo(std::vector<Operation>& operations) const {
        for (const Item& item : waiting_) operations.push_back(*item.operation);
    }

    kernels::Subspace tile;
    std::vector<Product> products;

private:
    struct Item {
        ButterflyShape shape;
        const Operation* operation;
        Index overlap;
    };

    void enqueue(const Operation& operation, Index overlap) {
        waiting_.push_back({ButterflyShape::of(operation).value_or(ButterflyShape{}), &operation, overlap});
    }

    void add(const Item& item) {
        for (std::size_t k = products.size(); k-- > 0;) {
            auto& earlier = products[k];
            if (earlier.overlap == item.overlap && earlier.shape.flip == item.shape.flip &&
                earlier.shape.keys.tryToAdd(item.shape.keys))
                return earlier.factors.push_back(item.operation);
            if (!earlier.shape.commutesWith(item.shape)) break;
        }
        tile.include(item.shape.flip);
        products.push_back({item.shape, {item.operation}, item.overlap});
        numOverlaps_ += item.overlap == PairStep::none ? 0 : 1;
    }

    int numTileBits_;
    int numOverlaps_ = 0;
    std::deque<Item> waiting_;
};

/// Judges a run without wide operations by its first few hundred.
bool isFasterAsButterflies(std::span<const Operation> run, const Store& store) {
    constexpr std::size_t sampleSize = 512;
    const std::span<const Operation> sample = run.first(std::min(run.size(), sampleSize));
    double cost = costOfCuttingOut * static_cast<double>(sample.size()) / static_cast<double>(run.size());
    for (PassFiller filler(sample, tileBitsFor(store)); filler.fillNext();)
        cost += 1 + (costOfButterfly * static_cast<double>(filler.products.size()));

    const auto numPassesAtThatCost = static_cast<int>(cost - (costOfOperation * static_cast<double>(sample.size())));
    return numPassesAtThatCost < 1 || takesMorePassesThan(numPassesAtThatCost, sample, store);
}

}  // namespace

std::vector<Run> findButterflyRuns(std::span<const Operation> operations, const Store& store) {
    const auto canEnd = [&, suitsStore = suitsButterflies(store)](Index k) {
        return suitsStore && countBits(operations[k].nonDiagonalQubits() | operations[k].string.z) >= minWeightOfEnds;
    };
    const auto canJoin = [&](Index k) { return ButterflyShape::of(operations[k]).has_value(); };
    return findRuns(std::ssize(operations), canEnd, canJoin, [&](Run found) {
        const std::span<const Operation> run = operations.subspan(found.first, found.last - found.first);
        return std::ranges::any_of(run, isWide) || (run.size() > 1 && isFasterAsButterflies(run, store));
    });
}

void runAsButterflies(std::vector<Operation> run, Store& store, FlushState& flush) {
    flush.untouched = {};
    const auto mustStop = [&] { return !flush.unfinished.empty() || (flush.isInterruptible && isInterrupted()); };
    if (run.size() == 1) {
        if (mustStop()) return flush.unfinished.push_back(std::move(run.front()));
        return store.apply(run.front());
    }
    PassFiller filler(run, tileBitsFor(store));
    while (!mustStop() && filler.fillNext()) store.kernels().applyButterflies(filler.encode());
    filler.copyWaitingTo(flush.unfinished);
}

/// The two states' tiles take the room of one.
bool suitsButterflyPairs(const Store& store) {
    return suitsButterflies(store) && tileBitsFor(store) > kernels::minButterflyTileBits;
}

std::vector<Real> runOnPair(Store& bra, std::span<const PairStep> steps, Store& ket) {
    if (steps.empty()) return {};
    std::vector<Real> overlaps(std::ranges::max_element(steps, {}, &PairStep::overlap)->overlap + 1);
    for (PassFiller filler(steps, tileBitsFor(ket) - 1); filler.fillNext();) {
        throwIfInterrupted();
        const std::vector<Real> found = ket.kernels().applyButterfliesToPair(filler.encode(), bra.data());
        auto next = found.begin();
        for (const PassFiller::Product& product : filler.products)
            if (product.overlap != PairStep::none) overlaps[product.overlap] += *next++;
    }
    return overlaps;
}

}  // namespace quest
