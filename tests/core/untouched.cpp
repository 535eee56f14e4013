/** @file
 * Circuits that start from a basis state, on the real stores.
 */
#include <catch2/catch.hpp>

#include "core/backend/backends.hpp"
#include "core/operations/gates.hpp"
#include "core/planner/engine.hpp"
#include "core/runtime/launch.hpp"
#include "support/matchers.hpp"
#include "support/operations.hpp"
#include "support/scoped_setting.hpp"
#include "support/stores.hpp"

namespace quest::test {

namespace {

constexpr int numBits = 12;
constexpr Mask start = 0b1001'0110'0101;

/// A store in the basis state, with an engine that has been told so, and what the oracle makes of the same gates.
struct Experiment : Observer {
    explicit Experiment(Device device)
        : store((device == Device::gpu ? gpu::makeStore : cpu::makeStore)({numBits, Precision::fp64, device})) {
        expected[start] = 1;
        setContents(*store, expected);
        engine.expectBasisState(start);
        addObserver(*this);
    }
    Experiment(const Experiment&) = delete;
    Experiment& operator=(const Experiment&) = delete;
    ~Experiment() override { removeObserver(*this); }

    void begin(const Launch& launch) override {
        numMemoryPasses += static_cast<double>(launch.work.bytesModified) / (16 << numBits);
    }
    void end(const Launch& /*launch*/) noexcept override {}

    void apply(const Operation& operation) {
        expected = afterOperation(operation, expected);
        engine.defer(operation);
    }

    void requireRight() {
        engine.flush(QubitOrder::restored);
        requireClose(contentsOf(*store), expected, toleranceOf(Precision::fp64));
    }

    ScopedSetting cpuTile{Setting::cpuTileQubits, 5};
    ScopedSetting gpuTile{Setting::gpuTileQubits, 5};
    std::unique_ptr<Store> store;
    Engine engine{*store};
    oracle::Vector expected = oracle::Vector(bit(numBits));
    double numMemoryPasses = 0;
};

Device anyDevice() {
    return GENERATE(filter([](Device device) { return device == Device::cpu || !gpu::whyUnavailable(); },
                           values({Device::cpu, Device::gpu})));
}

Operation flip(int target, Mask controls) {
    return Operation::dense({target}, {0, 1, 1, 0}, Controls::allOnes(controls));
}

}  // namespace

TEST_CASE("a circuit that spreads from a basis state gives the oracle's state") {
    const Device device = anyDevice();
    Random random(41);
    for (int trial = 0; trial < 6; trial++) {
        CAPTURE(device, trial);
        Experiment experiment(device);
        Mask reached = 0;
        for (const int qubit : shuffled(random, lowBits(numBits))) {
            const oracle::Qubits q = random.qubits(3, numBits);
            experiment.apply(flip(q[0], bit(q[1])));
            experiment.apply(flip(q[2], 0));
            if (trial % 2 == 1) experiment.apply(Operation::swap(q[0], q[1]));
            if (countBits(reached) < 7 + trial) reached |= bit(qubit);
            for (int k = 0; k < 3; k++) experiment.apply(randomOperation(random, numBits, reached, 2));
            if (trial % 3 == 2) experiment.engine.flush(qubit % 2 == 0 ? QubitOrder::any : QubitOrder::restored);
        }
        experiment.requireRight();
    }
}

TEST_CASE("qubits that are only read or flipped cost nothing") {
    Experiment experiment(anyDevice());
    for (int layer = 0; layer < 10; layer++) {
        experiment.apply(flip(11 - layer % 4, bit(7)));
        experiment.apply(flip(7, 0));
        for (int qubit = 0; qubit < 6; qubit++) {
            experiment.apply(
                gates::pauliRotation({bit(qubit), bit((qubit + 1) % 6) | bit(qubit + 6)}, Real(layer + 1)));
        }
        if (layer == 4) experiment.engine.flush(QubitOrder::any);
    }
    experiment.requireRight();
    // Dozens of passes, each over 1/64 of the state.
    REQUIRE(experiment.numMemoryPasses < 1);
}

TEST_CASE("amplitudes that were written behind the planner's back are not lost") {
    const Device device = anyDevice();
    for (const int position : BitsOf(lowBits(numBits))) {
        Experiment experiment(device);
        experiment.expected[start ^ bit(position)] = 1e-11;
        setContents(*experiment.store, experiment.expected);
        for (const int qubit : {0, 1, 2}) experiment.apply(gates::hadamard(qubit));
        experiment.apply(flip(3, bit(position == 3 ? 4 : position)));
        experiment.requireRight();
    }
}

}  // namespace quest::test
