#include "gpu/program/tile_route.hpp"

#include "core/runtime/settings.hpp"

namespace quest::gpu {

namespace {

/// The same span, in which each vector's highest bit is in no other. The vectors ascend.
std::vector<Address> inEchelonForm(const std::vector<Address>& vectors) {
    std::vector<Address> rows;
    rows.reserve(vectors.size());
    for (Address vector : vectors) {
        for (const Address row : rows) vector = std::min(vector, vector ^ row);
        if (vector == 0) continue;
        for (Address& row : rows) row = std::min(row, row ^ vector);
        rows.push_back(vector);
    }
    std::ranges::sort(rows);
    return rows;
}

Mask highestBitsOf(const std::vector<Address>& vectors) {
    Mask bits = 0;
    for (const Address vector : vectors) bits |= bit(highestBit(vector));
    return bits;
}

/// Fills a table with the XOR of every subset of the images.
void tabulate(std::span<const TileSpot> images, std::span<TileSpot> table) {
    for (std::size_t k = 1; k < table.size(); k++) table[k] = table[k & (k - 1)] ^ images[lowestBit(k)];
}

/// Swaps the cluster bit `clusterBit` of a place, as part of `incoming`, with the bit `shareBit`.
struct BitTrade {
    int clusterBit, shareBit;
    Address incoming;

    [[nodiscard]] Address difference() const { return incoming ^ (Address{1} << shareBit); }
};

/// An exchange, in terms of places.
struct Trade {
    int beforeStage;
    std::vector<Address> kept;  ///< Spans all that a share holds both before and after.
    std::vector<BitTrade> bits;
};

class Router {
public:
    Router(const TileGeometry& geometry, std::span<const StageFlips> stages) : geometry_(geometry), stages_(stages) {}

    TileRoute route(const TileEnding& ending, int maxStages, int maxExchanges) {
        stages_ = stages_.first(std::min<std::size_t>(stages_.size(), maxStages + 1));
        lowAtEnd_ = lowAddressesOf(ending);
        // The low bits at the end count as one more stage. A launch that ends early keeps those that it began with.
        int end = 0;
        do end = addRun(end);
        while (end <= numStages() && end < maxStages + 1 && std::ssize(trades_) < maxExchanges);

        TileRoute route;
        const bool isComplete = end > numStages() && numStages() <= maxStages;
        route.numStages = std::min({end, numStages(), maxStages});
        if (isComplete) return finish(std::move(route), ending, lowAtEnd_);
        // The stage after a launch's last exchange may itself be the end, which is then left to one more launch.
        if (route.numStages == numStages()) route.numStages--;
        while (!trades_.empty() && trades_.back().beforeStage >= route.numStages) {
            trades_.pop_back();
            places_.pop_back();
        }
        const BitMap unmoved;
        const Frame<Mask> unflipped(geometry_.numStoreBits);
        const TileEnding inPlace{unmoved, unflipped};
        return finish(std::move(route), inPlace, lowAddressesOf(inPlace));
    }

private:
    [[nodiscard]] int numStages() const { return static_cast<int>(stages_.size()); }
    [[nodiscard]] int numTileBits() const { return countBits(geometry_.tile); }
    [[nodiscard]] bool isInShare(Address place) const { return place >> geometry_.numShareBits == 0; }

    /// The flips that become the lowest bits of the tile when it is stored, enough to span the banks.
    [[nodiscard]] std::vector<Address> lowAddressesOf(const TileEnding& ending) const {
        const BitMap source = ending.destination.inverse();
        std::vector<Address> addresses;
        for (const int position : BitsOf(topUp(0, geometry_.tile, geometry_.numLowBits())))
            addresses.push_back(geometry_.addressOf(ending.frame.flipOf(bit(source[position]))));
        return addresses;
    }

    [[nodiscard]] std::span<const Address> needsOf(int stage) const {
        return stage < numStages() ? std::span<const Address>(stages_[stage]) : lowAtEnd_;
    }

    /// Finds a share for the longest run of stages from `first`, and returns the end of that run.
    int addRun(int first) {
        if (geometry_.numClusterBits() == 0) {
            places_.emplace_back().topUp(unitVectors(numTileBits()));
            return numStages() + 1;
        }
        Basis needed;
        needed.topUp(unitVectors(geometry_.numLowBits()));
        int end = first;
        for (; end <= numStages(); end++) {
            Basis wider = needed;
            for (const Address flip : needsOf(end)) wider.add(flip);
            if (wider.size() > geometry_.numShareBits) break;
            needed = std::move(wider);
        }
        // Spare room goes to what is needed soonest, unless it would have to be fetched.
        for (int later = end; later <= numStages(); later++)
            for (const Address flip : needsOf(later))
                if (needed.size() < geometry_.numShareBits &&
                    (places_.empty() || isInShare(places_.back().coordinatesOf(flip))))
                    needed.add(flip);
        if (places_.empty())
            load(needed);
        else
            exchange(needed, first);
        return end;
    }

    void load(Basis needed) {
        const std::vector<Address> units = unitVectors(numTileBits());
        needed.topUp(units, geometry_.numShareBits);
        Basis& places = places_.emplace_back();
        places.topUp(inEchelonForm(needed.vectors()));
        places.topUp(units);
    }

    void exchange(const Basis& needed, int beforeStage) {
        const Basis before = places_.back();
        std::vector<Address> wanted = needed.vectors();
        for (Address& vector : wanted) vector = before.coordinatesOf(vector);
        wanted = inEchelonForm(wanted);

        Trade& trade = trades_.emplace_back(Trade{beforeStage, {}, {}});
        Mask spare = lowBits(geometry_.numShareBits) & ~highestBitsOf(wanted);
        for (const Address place : wanted) {
            if (isInShare(place)) {
                trade.kept.push_back(place);
                continue;
            }
            trade.bits.push_back({highestBit(place), highestBit(spare), place});
            spare &= ~bit(highestBit(spare));
        }
        for (const int k : BitsOf(spare)) trade.kept.push_back(Address{1} << k);

        // The trade swaps each outgoing bit with its incoming vector, and fixes the rest of this basis.
        Basis parts;
        for (const BitTrade& one : trade.bits) parts.topUp({Address{1} << one.shareBit, one.incoming});
        parts.topUp(trade.kept);
        std::vector<Address> units = unitVectors(numTileBits());
        parts.topUp({units.begin() + geometry_.numShareBits, units.end()});
        for (Address& place : units) {
            const Address coordinates = parts.coordinatesOf(place);
            for (std::size_t k = 0; k < trade.bits.size(); k++)
                if (hasOddParity((coordinates >> (2 * k)) & 3)) place ^= trade.bits[k].difference();
            place = before.vectorAt(place);
        }
        places_.emplace_back().topUp(units);
    }

    [[nodiscard]] ShareExchange encode(const Trade& trade, const Swizzle& swizzle) const {
        ShareExchange exchange;
        exchange.beforeStage = static_cast<std::uint8_t>(trade.beforeStage);
        exchange.numRounds = static_cast<std::uint8_t>(lowBits(static_cast<int>(trade.bits.size())));
        for (std::size_t k = 0; k < trade.bits.size(); k++) {
            const BitTrade& one = trade.bits[k];
            exchange.owns[k] = swizzle.offsetAt(Address{1} << one.shareBit);
            exchange.differences[k] = swizzle.offsetAt(one.difference());
            exchange.distances[k] = static_cast<std::uint16_t>(one.incoming >> geometry_.numShareBits);
            exchange.ofClusterBit[one.clusterBit - geometry_.numShareBits] = exchange.differences[k];
        }
        std::vector<Address> kept = trade.kept;
        for (Address& place : kept) place = swizzle.offsetAt(place);
        kept = inEchelonForm(kept);
        const auto takeHighest = [&] {
            const auto offset = static_cast<std::uint16_t>(kept.back());
            kept.pop_back();
            return offset;
        };
        exchange.upperHalf = takeHighest();
        for (exchange.batchLength = 1; exchange.batchLength < ShareExchange::maxBatchLength && !kept.empty();
             exchange.batchLength *= 2) {
            const std::uint16_t offset = takeHighest();
            for (int k = 0; k < exchange.batchLength; k++)
                exchange.inBatch[exchange.batchLength + k] = exchange.inBatch[k] ^ offset;
        }
        exchange.numBatchBits = static_cast<std::uint8_t>(kept.size());
        std::ranges::copy(kept, exchange.ofBatchBit);
        return exchange;
    }

    [[nodiscard]] TileTransfer transferOf(const Swizzle& swizzle, const TileEnding* ending) const {
        const auto indexAt = [&](int placeBit) {
            const Mask index = geometry_.indexOf(swizzle.places().vectors()[placeBit]);
            return ending == nullptr ? index : ending->destination(ending->frame.qubitsFlippedBy(index));
        };
        // Indices are in echelon form, so that neighbouring threads take neighbouring ones.
        Basis indices;
        for (int k = 0; k < geometry_.numShareBits; k++) indices.add(geometry_.addressOf(indexAt(k)));
        std::vector<TileSpot> spots;
        spots.reserve(maxTileBits);
        for (const Address index : inEchelonForm(indices.vectors()))
            spots.push_back({geometry_.indexOf(index), swizzle.offsetAt(indices.coordinatesOf(index))});
        TileTransfer transfer;
        tabulate(std::span(spots).last(TileTransfer::batchBits), transfer.inBatch);
        spots.resize(spots.size() - TileTransfer::batchBits);
        spots.resize(maxTileBits - TileTransfer::batchBits);
        std::copy_n(spots.begin(), TileTransfer::numLowBits, transfer.ofLowBit);
        tabulate(std::span(spots).subspan(TileTransfer::numLowBits, TileTransfer::numMiddleBits),
                 transfer.ofMiddleBits);
        tabulate(std::span(spots).last(TileTransfer::numHighBits), transfer.ofHighBits);
        for (int k = geometry_.numShareBits; k < numTileBits(); k++)
            transfer.ofClusterBit[k - geometry_.numShareBits] = indexAt(k);
        return transfer;
    }

    void encodeMovesOfWholeTiles(const TileEnding& ending, TileLayout& layout) const {
        const Mask tile = geometry_.tile;
        const BitMap source = ending.destination.inverse();
        for (const int position : BitsOf(tile)) {
            const Mask wire = bit(source[position]);
            if (ending.frame.isOddAtZero(wire)) layout.flipped |= bit(position);
            const Mask controls = ending.frame.parityOf(wire) & ~tile;
            if (controls == 0) continue;
            layout.controls[countBits(layout.controlled)] = extractBits(controls, ~tile);
            layout.controlled |= bit(position);
        }
        for (const int position : BitsOf(source.displaced() & ~tile)) {
            if (source[position] < position) continue;
            std::uint8_t* pair = layout.swaps.pairs[layout.swaps.numPairs++];
            for (const int end : {position, source[position]})
                *pair++ = static_cast<std::uint8_t>(countBits(lowBits(end) & ~tile));
        }
    }

    TileRoute finish(TileRoute route, const TileEnding& ending, std::vector<Address> storedLowest) const {
        for (Address& vector : storedLowest) vector = places_.back().coordinatesOf(vector);
        const BankPatterns patterns(geometry_.numShareBits, geometry_.bytesPerAmplitude, inEchelonForm(storedLowest));
        for (const Basis& places : places_) route.swizzles.emplace_back(places, patterns);
        for (const Trade& trade : trades_) route.exchanges.push_back(encode(trade, route.swizzles.front()));

        TileLayout& layout = route.layout;
        layout.setBits(geometry_.tile);
        layout.numBits = geometry_.numShareBits;
        layout.numClusterBits = geometry_.numClusterBits();
        layout.numTiles = powerOfTwo(geometry_.numStoreBits - numTileBits());
        layout.isCopiedPlainly = settings::get(Setting::gpuStages) == static_cast<std::int64_t>(GpuStages::portable);
        layout.load = transferOf(route.swizzles.front(), nullptr);
        layout.store = transferOf(route.swizzles.back(), &ending);
        encodeMovesOfWholeTiles(ending, layout);
        return route;
    }

    const TileGeometry& geometry_;
    std::span<const StageFlips> stages_;
    std::vector<Address> lowAtEnd_;
    std::vector<Basis> places_;  ///< For each run, the address at each bit of a place.
    std::vector<Trade> trades_;
};

}  // namespace

int TileGeometry::numLowBits() const {
    return std::clamp(numShareBits - numSlots, 0, highestBit(bytesPerLine / bytesPerAmplitude));
}

TileRoute routeTile(const TileGeometry& geometry, std::span<const StageFlips> stages, const TileEnding& ending,
                    int maxStages, int maxExchanges) {
    return Router(geometry, stages).route(ending, maxStages, maxExchanges);
}

}  // namespace quest::gpu
