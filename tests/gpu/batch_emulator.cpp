#include "batch_emulator.hpp"

#include <algorithm>
#include <limits>

#include "gpu/program/batch/sets.hpp"
#include "gpu/program/batch/shot_exchange.hpp"
#include "gpu/program/batch/shots.hpp"

namespace quest::test {

namespace {

using namespace gpu::batch;

constexpr double unwritten = std::numeric_limits<double>::quiet_NaN();

struct HostBlock {
    const Program& program;
    const Arrays& arrays;
    std::byte* shared;
    Index firstMember;

    [[nodiscard]] Lane laneAt(int number) const {
        const int seat = number / program.shape.lanesPerMember;
        return {program, arrays, shared, seat, firstMember + seat, seat, number % program.shape.lanesPerMember};
    }

    /// Lanes run from the last, so that one which relied on lane 0 going first would fail.
    template <typename Body>
    void forWholeGroups(const Body& body) const {
        for (int number = program.shape.lanesPerBlock() - 1; number >= 0; number--) body(laneAt(number));
    }

    template <typename Body>
    void forEachLane(const Body& body) const {
        forWholeGroups([&](const Lane& lane) {
            if (!lane.isIdle()) body(lane);
        });
    }

    template <typename Body>
    void startEachLane(const Body& body) const {
        forEachLane(body);
    }

    template <typename Body>
    void forEachMember(const Body& body) const {
        forEachLane([&](const Lane& lane) {
            if (lane.number == 0) body(lane);
        });
    }

    static void addUp(const Lane& lane, int place, const LaneSums& sums) {
        for (int k = 0; k < numLaneSums; k++) lane.sumsAt(place, lane.number / maxLanesPerGroup)[k] += sums.values[k];
    }

    static void startCopy(Amp* to, const Amp* from) { *to = *from; }
    static void finishCopies() {}
};

/// Returns the faults. Each block starts with memory in which every number is NaN.
template <typename Run>
std::vector<std::uint8_t> runBlocks(const Encoded& encoded, Arrays arrays, const Run& run) {
    const Program program = encoded.program([](const auto& table) { return table.data(); });
    const Shape& shape = encoded.shape;
    std::vector<std::uint8_t> faults(arrays.rows.numMembers, 1);
    arrays.faults = faults.data();
    for (Index first = 0; first < arrays.rows.numMembers; first += shape.membersPerBlock) {
        std::vector<Amp> shared(shape.sharedBytes() / sizeof(Amp), {unwritten, unwritten});
        std::vector<Amp> amps(shape.membersPerBlock * shape.ampsPerSeat(), {unwritten, unwritten});
        std::vector<double> numbers(shape.membersPerBlock * shape.numbersPerSeat(), unwritten);
        arrays.seatAmps = amps.data();
        arrays.seatNumbers = numbers.data();
        run(program, arrays, HostBlock{program, arrays, reinterpret_cast<std::byte*>(shared.data()), first});
    }
    return faults;
}

template <typename Interface>
class Emulated : public Interface {
public:
    explicit Emulated(Encoded batch) : encoded(std::move(batch)) {}
    [[nodiscard]] Index chunkSize() const override { return 37; }
    [[nodiscard]] double estimateSeconds(Index /*numMembers*/) const override { return 0; }

protected:
    Encoded encoded;
};

class EmulatedSets final : public Emulated<BatchRunner> {
public:
    EmulatedSets(Encoded batch, Index numSamples) : Emulated(std::move(batch)), numSamples_(numSamples) {}

    std::vector<Index> run(const BatchArrays& rows) override {
        const std::vector<std::uint8_t> faults =
            runBlocks(encoded, {.rows = rows, .numSamples = numSamples_},
                      encoded.shape.wantsGradients ? runSets<true, HostBlock> : runSets<false, HostBlock>);
        std::vector<Index> faulty;
        for (Index k = 0; k < rows.numMembers; k++)
            if (faults[k] != 0) faulty.push_back(k);
        return faulty;
    }

private:
    Index numSamples_;
};

class EmulatedShots final : public Emulated<ShotRunner> {
public:
    EmulatedShots(Encoded batch, bool wantsSamples) : Emulated(std::move(batch)), wantsSamples_(wantsSamples) {}

    void run(ShotMembers& members, ShotResults& results) override {
        const ShotExchange exchange(members, wantsSamples_);
        const Index count = std::ssize(members.groups);
        std::vector<double> energies(count * encoded.shape.numObservables, unwritten);
        std::vector<double> log(ShotExchange::maxLoggedWeights(encoded) * exchange.numLogColumns, unwritten);
        results.samples.assign(exchange.numSamples, -1);
        const Arrays arrays{.rows = {.numMembers = count,
                                     .energies = energies.data(),
                                     .samples = wantsSamples_ ? results.samples.data() : nullptr},
                            .seed = members.seed,
                            .shots = exchange.shots.data(),
                            .decisions = members.decisions.data(),
                            .weightLog = log.data(),
                            .numLogColumns = exchange.numLogColumns};
        const std::vector<std::uint8_t> faults = runBlocks(encoded, arrays, runShots<HostBlock>);
        log.resize(exchange.countWeights(encoded, members, results) * exchange.numLogColumns);
        exchange.finish(faults, energies, log.data(), results);
    }

private:
    bool wantsSamples_;
};

}  // namespace

std::unique_ptr<BatchRunner> emulatedRunner(const BatchCircuit& circuit, const BatchSpec& spec,
                                            const gpu::DeviceInfo& device) {
    std::optional<Encoded> encoded = encode(circuit, spec, device);
    return encoded ? std::make_unique<EmulatedSets>(std::move(*encoded), spec.numSamples) : nullptr;
}

std::unique_ptr<ShotRunner> emulatedRunner(const ShotCircuit& circuit, const gpu::DeviceInfo& device) {
    std::optional<Encoded> encoded = encode(circuit, device);
    return encoded ? std::make_unique<EmulatedShots>(std::move(*encoded), circuit.wantsSamples) : nullptr;
}

}  // namespace quest::test
