#include "gpu/program/batch/encoder.hpp"

#include <algorithm>
#include <climits>
#include <map>
#include <numeric>

#include "core/runtime/settings.hpp"
#include "gpu/program/batch/lane.hpp"
#include "gpu/program/batch/schedule.hpp"

namespace quest::gpu::batch {

namespace {

/// Shared memory serves this many address bits' worth of amplitudes at once, if they differ in the lowest bits.
constexpr int numBankBits = 3;

constexpr int minLanesPerBlock = 128;
constexpr int maxObservationsPerPass = 32;

/// The terms of one observable that connect the same addresses. Their signs are not yet in a pass's coordinates.
struct LoweredGroup {
    int observable = 0;
    Address flip = 0;
    bool isImaginary = false;
    std::vector<Term> terms{};
};

std::vector<LoweredGroup> groupsOf(const std::vector<std::vector<PauliTerm>>& observables,
                                   const Frame<Address>& frame) {
    std::vector<LoweredGroup> groups;
    for (int k = 0; k < std::ssize(observables); k++) {
        std::map<std::pair<Address, bool>, std::vector<Term>> termsOf;
        for (const auto& [string, weight] : observables[k]) {
            const ReadString elements = elementsOf(string, frame);
            termsOf[{elements.flip, elements.isImaginary}].push_back(
                {static_cast<double>(weight.real()), {elements.isNegated}});
        }
        for (auto& [key, terms] : termsOf) groups.push_back({k, key.first, key.second, std::move(terms)});
    }
    return groups;
}

/// Lays out a member's shared memory for tiles of this size, and returns the most butterflies that a pass may have.
int layOut(Shape& shape, int numTileBits) {
    shape.numTileBits = numTileBits;
    shape.lanesPerMember = 1 << (numTileBits - numAxes);
    shape.lanesPerGroup = std::min(shape.lanesPerMember, maxLanesPerGroup);
    shape.groupsPerMember = shape.lanesPerMember / shape.lanesPerGroup;
    shape.membersPerBlock = std::max(1, minLanesPerBlock / shape.lanesPerMember);

    const int capacity = std::clamp(shape.lanesPerMember / 2, 16, shape.wantsGradients ? 64 : maxButterfliesPerPass);
    shape.numPlaces = shape.wantsGradients
                          ? capacity
                          : std::clamp(shape.numObservables, maxStringsPerRead / numLaneSums, maxObservationsPerPass);
    shape.inversesOffset = shape.wantsGradients && shape.isDensityMatrix ? capacity : 0;
    shape.recordsOffset = (shape.membersPerBlock * (shape.wantsGradients ? 2 : 1) * int{sizeof(Amp)}) << numTileBits;
    shape.sumsOffset = static_cast<int>(
        std::max(sizeof(PreparedButterfly) * (capacity + shape.inversesOffset), sizeof(double) * shape.lanesPerMember));
    shape.legOffset = shape.sumsOffset + (int{sizeof(LaneSums)} * shape.groupsPerMember * shape.numPlaces);
    shape.recordBytes = shape.legOffset + int{sizeof(Leg)};
    return capacity;
}

/// A member that fits on chip stays there. Otherwise two blocks share a multiprocessor, so that one computes while the
/// other waits for memory. Returns as layOut does.
int chooseLayout(Shape& shape, const DeviceInfo& device) {
    // A size that was tuned for a register does not apply, since one small register needs small tiles to fill a GPU.
    const Index setting = settings::get(Setting::gpuTileQubits);
    const int most =
        setting == automatic ? maxTileBits : std::clamp(static_cast<int>(setting), minTileBits, maxTileBits);
    for (int numTileBits = std::min(shape.numBits, most);; numTileBits--) {
        const int capacity = layOut(shape, numTileBits);
        const std::size_t numBlocks = shape.isTiled() && setting == automatic ? 2 : 1;
        if (numBlocks * shape.sharedBytes() <= device.maxSharedBytesPerBlock || numTileBits == minTileBits)
            return capacity;
    }
}

/// Gives the lane's number the vectors, lowest bit first.
template <typename Word>
void tabulateLanes(LaneMap<Word>& map, std::span<const Address> vectors) {
    for (Word* const table : {map.byLaneInGroup, map.byGroup})
        for (int size = 1; size < maxLanesPerGroup && !vectors.empty(); size *= 2, vectors = vectors.subspan(1))
            for (int k = 0; k < size; k++) table[size + k] = static_cast<Word>(table[k] ^ vectors.front());
}

/// Makes the first vectors, which tell neighbouring lanes apart, change the bank independently. Any of the first
/// `numCandidates` may move there, and adding axes to one only changes which of a lane's slots is which.
void spreadOverBanks(std::vector<Address>& vectors, int numCandidates, const Basis& axes) {
    Basis banks;
    const auto moveNewBankTo = [&](int position) {
        for (int k = position; k < std::max(numCandidates, position + 1); k++)
            for (Address slot = 0; slot < slotsPerLane; slot++) {
                const Address vector = vectors[k] ^ axes.vectorAt(slot);
                if (!banks.add(vector & lowBits(numBankBits))) continue;
                vectors[k] = vectors[position];
                vectors[position] = vector;
                return;
            }
    };
    for (int position = 0; position < numBankBits; position++) moveNewBankTo(position);
}

/// `predicate` and `axes` are in the same coordinates.
SlotPredicate overSlots(Predicate predicate, const Address (&axes)[numAxes]) {
    SlotPredicate result{predicate};
    for (int slot = 0; slot < slotsPerLane; slot++)
        result.slots |= unsigned{hasOddParity(predicate & offsetOfSlot(axes, slot))} << slot;
    return result;
}

void widen(Range& range, int minPosition, int maxPosition) {
    range.minPosition = std::min(range.minPosition, minPosition);
    range.maxPosition = std::max(range.maxPosition, maxPosition);
}

Range emptyRangeAt(std::size_t position) {
    return {static_cast<int>(position), static_cast<int>(position), INT_MAX, -1};
}

struct Request {
    Shape shape;  ///< With the circuit's own figures and flags.
    std::vector<std::vector<PauliTerm>> observables{};
    bool hasInitialStates = false;
    bool areShots = false;
    std::vector<int> measuredQubits{};
};

class Encoder {
public:
    Encoder(Lowered lowered, Request request) : lowered_(std::move(lowered)), request_(std::move(request)) {
        shape() = request_.shape;
        shape().numObservables = static_cast<int>(request_.observables.size());
    }

    std::optional<Encoded> run(const DeviceInfo& device) && {
        for (const LoweredButterfly& butterfly : lowered_.butterflies) reach_.add(butterfly.flip);
        reach_.topUp(unitVectors(lowered_.numQubits), request_.hasInitialStates ? lowered_.numQubits : minTileBits);
        if (reach_.size() > maxMemberBits) return std::nullopt;
        shape().numBits = reach_.size();
        const int capacity = chooseLayout(shape(), device);
        if (shape().sharedBytes() > device.maxSharedBytesPerBlock) return std::nullopt;

        line_.topUp(reach_.vectors(), numLineBits);
        for (ScheduledPass& pass :
             schedulePasses(lowered_.butterflies, line_, shape().numTileBits, shape().isTiled(), capacity))
            plans_.push_back({std::move(pass)});
        shape().numGatePasses = static_cast<int>(plans_.size());
        if (shape().isDensityMatrix)
            encodeDensityObservables();
        else
            planObservations();
        shape().numPasses = static_cast<int>(plans_.size());
        shape().firstObservingPass = static_cast<int>(
            std::ranges::find_if(plans_, [](const Plan& plan) { return !plan.groups.empty(); }) - plans_.begin());

        chooseCoordinates();
        encoded_.factorStarts = {0};
        encoded_.controls.resize(1);
        for (const Plan& plan : plans_) encodePass(plan);
        for (int k = shape().numGatePasses - 1, least = INT_MAX; k >= 0; k--)
            encoded_.passes[k].minLaterPosition = least = std::min(least, encoded_.passes[k].stages.minPosition);
        encodeMaps();
        encodeDecisions();
        encoded_.matrices = std::move(lowered_.matrices);
        return std::move(encoded_);
    }

private:
    struct Plan {
        ScheduledPass scheduled;
        std::vector<LoweredGroup> groups{};
        int numBitsBefore = 0;
        int numBitsAfter = 0;
    };

    Shape& shape() { return encoded_.shape; }

    /// Terms that lead out of the reachable states add nothing. A shot's last gate pass may run several times, so it
    /// does not observe.
    void planObservations() {
        std::vector<LoweredGroup> left = groupsOf(request_.observables, lowered_.frame);
        std::erase_if(left, [&](const LoweredGroup& group) { return !reach_.spans(group.flip); });
        for (bool mayJoin = !plans_.empty() && !request_.areShots; !left.empty(); mayJoin = false) {
            Plan& plan = mayJoin ? plans_.back() : plans_.emplace_back(Plan{{{}, line_}});
            Basis& tile = plan.scheduled.tile;
            std::vector<LoweredGroup> later;
            int numObservations = 0;
            for (LoweredGroup& group : left) {
                const bool isNew = plan.groups.empty() || plan.groups.back().observable != group.observable;
                const bool fits = (!isNew || numObservations < shape().numPlaces) &&
                                  (tile.size() < shape().numTileBits || tile.spans(group.flip));
                if (fits) tile.add(group.flip);
                numObservations += fits && isNew ? 1 : 0;
                (fits ? plan.groups : later).push_back(std::move(group));
            }
            left = std::move(later);
        }
    }

    /// A member's memory takes its coordinates in the order in which passes reach them, so that the addresses that may
    /// hold anything but zero are always the lowest.
    void chooseCoordinates() {
        memory_ = line_;
        if (!shape().isTiled()) memory_.topUp(reach_.vectors());
        for (Plan& plan : plans_) {
            Basis& tile = plan.scheduled.tile;
            if (!shape().isTiled()) tile = memory_;
            tile.topUp(memory_.vectors(), shape().numTileBits);
            tile.topUp(reach_.vectors(), shape().numTileBits);
            if (request_.hasInitialStates) memory_.topUp(reach_.vectors());
            plan.numBitsBefore =
                request_.hasInitialStates || (shape().isTiled() && &plan != plans_.data()) ? memory_.size() : 0;
            memory_.topUp(tile.vectors());
            plan.numBitsAfter = memory_.size();
        }
        memory_.topUp(reach_.vectors());
        memory_.topUp(unitVectors(lowered_.numQubits));
    }

    /// The tile's coordinates come first. Tiles are then numbered from those that earlier passes have written.
    Basis coordinatesOf(const Plan& plan) {
        Basis coordinates = plan.scheduled.tile;
        if (shape().isTiled()) occupied_ = {};
        Basis newDirections;
        std::vector<Address> newVectors;
        for (const Address vector : coordinates.vectors()) {
            // What is left of a vector, without its share of the new directions, is in the tile and was reached before.
            const Address direction = memory_.coordinatesOf(vector) >> plan.numBitsBefore;
            if (newDirections.add(direction)) {
                newVectors.push_back(vector);
                continue;
            }
            Address reached = vector;
            for (const int k : BitsOf(newDirections.coordinatesOf(direction))) reached ^= newVectors[k];
            occupied_.add(reached);
        }
        coordinates.topUp(memory_.vectors(), shape().numBits);
        return coordinates;
    }

    void encodePass(const Plan& plan) {
        const Basis coordinates = coordinatesOf(plan);
        Pass pass{.stages = emptyRangeAt(encoded_.stages.size()),
                  .firstButterfly = static_cast<int>(encoded_.butterflies.size()),
                  .firstObservation = static_cast<int>(encoded_.observations.size()),
                  .numBits = plan.numBitsAfter};
        for (ScheduledStage& scheduled : scheduleStages(lowered_.butterflies, plan.scheduled.butterflies)) {
            const Range range = encodeStage(scheduled, coordinates, pass.firstButterfly);
            widen(pass.stages, range.minPosition, range.maxPosition);
            pass.stages.end++;
        }
        pass.endButterfly = static_cast<int>(encoded_.butterflies.size());

        const int numLaneBits = shape().numTileBits - numAxes;
        const Address slotBits[numAxes] = {1U << numLaneBits, 2U << numLaneBits, 4U << numLaneBits};
        for (LoweredGroup group : plan.groups) {
            group.flip = coordinates.coordinatesOf(group.flip);
            for (Term& term : group.terms)
                term.isNegated = overSlots(onCoordinates(coordinates, term.isNegated.atBase), slotBits);
            std::ranges::stable_sort(group.terms, {}, [](const Term& term) { return term.isNegated.slots; });
            addGroup(group, pass.firstObservation);
        }
        pass.endObservation = static_cast<int>(encoded_.observations.size());

        if (shape().isTiled() || encoded_.tilings.empty()) {
            std::vector<Address> columns = coordinates.vectors();
            for (Address& column : columns) column = memory_.coordinatesOf(column);
            Tiling& tiling = encoded_.tilings.emplace_back();
            tabulateLanes(tiling.withinTile, std::span(columns).first(numLaneBits));
            std::copy_n(columns.begin() + numLaneBits, numAxes, tiling.withinTile.axes);
            std::copy(columns.begin() + shape().numTileBits, columns.end(), tiling.ofTile.columns);
        }
        pass.tiling = static_cast<int>(encoded_.tilings.size()) - 1;
        encoded_.passes.push_back(pass);
    }

    void addGroup(const LoweredGroup& group, int firstObservation) {
        std::vector<Observation>& observations = encoded_.observations;
        const auto number = static_cast<int>(encoded_.termGroups.size());
        if (std::ssize(observations) == firstObservation || observations.back().observable != group.observable)
            observations.push_back({group.observable, number, number});
        observations.back().endGroup++;
        const auto first = static_cast<int>(encoded_.terms.size());
        encoded_.terms.insert(encoded_.terms.end(), group.terms.begin(), group.terms.end());
        encoded_.termGroups.push_back(
            {group.terms.front(), group.flip, group.isImaginary, first, static_cast<int>(encoded_.terms.size())});
    }

    void encodeDensityObservables() {
        for (const LoweredGroup& group : groupsOf(request_.observables, Frame<Address>(lowered_.numQubits)))
            addGroup(group, 0);
        shape().numDensityObservations = static_cast<int>(encoded_.observations.size());
    }

    Range encodeStage(ScheduledStage& scheduled, const Basis& coordinates, int firstOfPass) {
        // The lanes take the occupied directions first, so that the lanes that hold only zeros are the last.
        occupied_.topUp(scheduled.axes.vectors());
        std::vector<Address> directions = occupied_.vectors();
        directions.insert(directions.end(), coordinates.vectors().begin(),
                          coordinates.vectors().begin() + shape().numTileBits);
        for (Address spare : directions) {
            if (scheduled.axes.size() == numAxes) break;
            for (int k = 0; k < scheduled.axes.size(); k++)
                if (hasOddParity(spare & scheduled.orientations.at(k))) spare ^= scheduled.axes.vectors()[k];
            scheduled.axes.add(spare);
        }
        Basis places = scheduled.axes;
        places.topUp(occupied_.vectors());
        const int numOccupiedBits = places.size() - numAxes;
        places.topUp(directions);

        Basis axes;
        std::vector<Address> laneVectors;
        for (const Address vector : places.vectors())
            if (axes.size() < numAxes)
                axes.add(coordinates.coordinatesOf(vector));
            else
                laneVectors.push_back(coordinates.coordinatesOf(vector));
        spreadOverBanks(laneVectors, numOccupiedBits, axes);

        Stage stage{emptyRangeAt(encoded_.butterflies.size() - firstOfPass), 1 << numOccupiedBits, {}};
        tabulateLanes(stage.places, laneVectors);
        std::ranges::copy(axes.vectors(), stage.places.axes);
        for (const int number : scheduled.butterflies) {
            const LoweredButterfly& butterfly = lowered_.butterflies[number];
            encodeButterfly(butterfly, coordinates, axes);
            widen(stage.butterflies, butterfly.factors.front().position, butterfly.factors.back().position);
            stage.butterflies.end++;
        }
        return encoded_.stages.emplace_back(stage).butterflies;
    }

    void encodeButterfly(const LoweredButterfly& lowered, const Basis& coordinates, const Basis& axes) {
        const Address offsets[numAxes] = {axes.vectors()[0], axes.vectors()[1], axes.vectors()[2]};
        const auto placed = [&](Predicate predicate) {
            return overSlots(onCoordinates(coordinates, predicate), offsets);
        };
        const SlotPredicate selector = placed(lowered.selector);
        const SlotPredicate control = placed(lowered.controls.empty() ? always : lowered.controls.front());
        int moreControls = 0;
        for (std::size_t k = 1; k < lowered.controls.size(); k++) {
            encoded_.controls.push_back({placed(lowered.controls[k]), moreControls});
            moreControls = static_cast<int>(encoded_.controls.size()) - 1;
        }
        const int axis = lowered.flip == 0 ? 0 : lowestBit(axes.coordinatesOf(coordinates.coordinatesOf(lowered.flip)));
        encoded_.butterflies.push_back(
            {selector.atBase, control.atBase, moreControls, static_cast<Slots>(selector.slots),
             static_cast<Slots>(control.slots), opcodeOf(lowered.form, axis),
             std::ranges::any_of(lowered.factors, [](const Factor& factor) { return factor.number >= 0; })});
        encoded_.factors.insert(encoded_.factors.end(), lowered.factors.begin(), lowered.factors.end());
        encoded_.factorStarts.push_back(static_cast<int>(encoded_.factors.size()));
    }

    /// The map from a number to the address of the index that is `origin`, XOR flips[k] for each bit k of the number.
    [[nodiscard]] AffineMap addressesOf(const Frame<Address>& frame, const std::vector<Address>& flips,
                                        Address origin = 0) const {
        AffineMap map{memory_.coordinatesOf(frame.origin() ^ frame.flipOf(origin))};
        std::ranges::transform(flips, map.columns,
                               [&](Address flip) { return memory_.coordinatesOf(frame.flipOf(flip)); });
        return map;
    }

    void encodeMaps() {
        const Frame<Address>& frame = lowered_.frame;
        const int numQubits = shape().isDensityMatrix ? shape().numQubits / 2 : shape().numQubits;
        const auto onDiagonal = [&](std::vector<Address> flips) {
            for (Address& flip : flips) flip |= shape().isDensityMatrix ? flip << numQubits : 0;
            return flips;
        };
        Basis measuredFirst;
        for (const int qubit : request_.measuredQubits) measuredFirst.add(Address{1} << qubit);
        shape().numMeasuredQubits = measuredFirst.size();
        measuredFirst.topUp(unitVectors(numQubits));

        std::vector<Address> support = unitVectors(numQubits);
        Address least = 0;
        if (!shape().isDensityMatrix) {
            // Counting through a basis in reduced echelon form visits its span in ascending order.
            Basis span;
            for (const Address vector : reach_.vectors()) span.add(frame.qubitsFlippedBy(vector));
            support.clear();
            for (const Address unit : unitVectors(lowered_.numQubits))
                if (const Address rest = span.remainderOf(unit); rest != unit) support.push_back(unit ^ rest);
            least = span.remainderOf(frame.qubitsFlippedBy(frame.origin()));
        }
        shape().numSampledBits = static_cast<int>(support.size());
        AffineMap states{least};
        std::ranges::copy(support, states.columns);
        encoded_.maps = {addressesOf(Frame<Address>(lowered_.numQubits), unitVectors(shape().numQubits)),
                         addressesOf(frame, unitVectors(shape().numQubits)),
                         addressesOf(frame, onDiagonal(measuredFirst.vectors())),
                         addressesOf(frame, onDiagonal(support), least), states};
    }

    void encodeDecisions() {
        shape().numDecisions = static_cast<int>(lowered_.decisions.size());
        for (const DecisionStep& step : lowered_.decisions)
            shape().maxStrings = std::max(shape().maxStrings, step.numStrings);
        for (const ReadString& string : lowered_.strings)
            encoded_.strings.push_back(
                {memory_.coordinatesOf(string.flip), onCoordinates(memory_, string.isNegated), string.isImaginary});
        encoded_.decisions = std::move(lowered_.decisions);
        encoded_.numbers = std::move(lowered_.numbers);
    }

    Lowered lowered_;
    Request request_;
    Encoded encoded_;
    std::vector<Plan> plans_;

    Basis reach_;     ///< Spans the addresses that can ever hold anything but zero.
    Basis line_;      ///< The vectors that every tile has.
    Basis memory_;    ///< The coordinates of a member's memory, and then those of the addresses beyond it.
    Basis occupied_;  ///< Spans the directions in a tile that may, so far, lead to anything but zero.
};

}  // namespace

std::optional<Encoded> encode(const BatchCircuit& circuit, const BatchSpec& spec, const DeviceInfo& device) {
    std::optional<Lowered> lowered = lower(circuit, spec.wantsStates);
    if (!lowered) return std::nullopt;
    const Shape shape{.numQubits = circuit.numQubits,
                      .isDensityMatrix = circuit.isDensityMatrix,
                      .wantsGradients = spec.wantsGradients};
    std::optional<Encoded> encoded =
        Encoder(std::move(*lowered), {shape, circuit.observables, spec.hasInitialStates, false, spec.measuredQubits})
            .run(device);
    if (encoded) encodeFormulas(circuit, *encoded);
    return encoded;
}

std::optional<Encoded> encode(const ShotCircuit& circuit, const DeviceInfo& device) {
    std::optional<Lowered> lowered = lower(circuit);
    if (!lowered) return std::nullopt;
    Request request{.shape = {.numQubits = circuit.numQubits}, .areShots = true};
    if (!circuit.observable.empty()) request.observables = {circuit.observable, {PauliTerm{}}};
    return Encoder(std::move(*lowered), std::move(request)).run(device);
}

}  // namespace quest::gpu::batch
