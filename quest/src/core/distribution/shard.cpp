#include "core/distribution/shard.hpp"

#include <algorithm>
#include <cmath>

#include "core/backend/backends.hpp"
#include "core/distribution/ranks.hpp"
#include "core/operations/specialisation.hpp"
#include "core/validation/checks.hpp"

namespace quest {

PauliTerm specialised(const PauliTerm& term, int numBits, Index source) {
    const PauliMasks local{term.string.x & lowBits(numBits), term.string.z & lowBits(numBits)};
    const Complex weight = term.weight * term.string.phase() * std::conj(local.phase());
    return {local, hasOddParity(term.string.z & source) ? -weight : weight};
}

std::optional<Operation> specialised(Operation operation, const StoreSpec& store) {
    return specialised(std::move(operation), Controls{~lowBits(store.numBits), static_cast<Mask>(store.firstIndex)});
}

void Shard::agreeOnTile() {
    shape_ = local_.tileShape();
    if (!link_) return;
    // Nodes may differ in their caches or threads. The smallest tile fits them all.
    constexpr int width = 8;
    const Index least = ranks::minimum((shape_.numBits << width) | shape_.numLowBits);
    shape_ = {static_cast<int>(least >> width), static_cast<int>(least & lowBits(width))};
}

void Shard::apply(const Operation& operation) {
    traffic_.numPasses++;
    if (const std::optional<Operation> own = specialised(operation, spec())) local_.apply(*own);
}

void Shard::run(const Pass& pass) {
    traffic_.numPasses++;
    Pass own{pass.tile, {}, pass.destination};
    own.operations.reserve(pass.operations.size());
    for (const Operation& operation : pass.operations)
        if (std::optional<Operation> kept = specialised(operation, spec())) own.operations.push_back(std::move(*kept));
    if (!own.operations.empty() || !own.destination.isIdentity()) local_.run(own);
}

void Shard::swapBits(const BitMap& pairs) {
    traffic_.numPasses++;
    local_.swapBits(pairs);
}

void Shard::exchange(const BitMap& pairs) {
    const Mask leaving = pairs.displaced() & localBits();
    const Mask first = spec().firstIndex;
    std::vector<comm::Trade> trades;
    for (Mask round = 0; round < bit(countBits(leaving)); round++) {
        const Mask own = (pairs(first) & leaving) ^ depositBits(round, leaving);
        const Mask image = pairs(first | own);
        const Mask varying = localBits() & ~leaving;
        trades.push_back({rankOf(image), {varying, own}, {varying, image & localBits()}});
    }
    // An amplitude stays on its rank only if the two bits of every pair agree.
    trade(trades, 1 - std::ldexp(1.0, -countBits(pairs.displaced()) / 2));
}

void Shard::flip(Mask bits) {
    const Domain whole = Domain::of(spec().numBits);
    trade({{rankOf(spec().firstIndex ^ bits), whole, whole}}, 1);
}

void Shard::applyGathered(const Operation& operation) {
    trade({}, std::ldexp(1.0, spec().numRankBits) - 1);
    traffic_.numPasses++;
    if (!link_) return;
    const auto whole = cpu::makeStore({spec().numBits + spec().numRankBits, spec().precision});
    const auto ampBytes = static_cast<Index>(bytesPerAmplitude(spec().precision));
    auto* const amps = static_cast<std::byte*>(whole->data());
    std::fill_n(amps, whole->numAmps() * ampBytes, std::byte{0});
    local_.download(0, numAmps(), amps + spec().firstIndex * ampBytes);
    ranks::merge(amps, whole->numAmps() * ampBytes);
    whole->apply(operation);
    local_.upload(0, numAmps(), amps + spec().firstIndex * ampBytes);
}

void Shard::trade(const std::vector<comm::Trade>& trades, double shareSent) {
    traffic_.numExchanges++;
    traffic_.bytesSent += std::ldexp(shareSent * static_cast<double>(bytesPerAmplitude(spec().precision)),
                                     spec().numBits + spec().numRankBits);
    if (link_ && !trades.empty()) link_->trade(trades);
}

}  // namespace quest
