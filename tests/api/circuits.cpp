// Many calls together: fusion, reads in between, raw memory, the seeded generator and threads.
#include <catch2/catch.hpp>
#include <thread>

#include "api/catalogue/arguments.hpp"
#include "api/catalogue/models.hpp"
#include "api/catalogue/steps.hpp"

namespace quest::test {

namespace {

void checkRandomCircuits(int numQubits, bool isDensityMatrix) {
    Random random(numQubits);
    std::vector<Circuit> circuits;
    for (const Style style : {Style::unbroken, Style::physical, Style::unphysical})
        circuits.push_back(drawCircuit(style, numQubits, isDensityMatrix, 80, random));

    forEachDeployment([&](const Deployment& deployment) {
        const Owned qureg(deployment.create(numQubits, isDensityMatrix));
        for (const Circuit& circuit : circuits) circuit.check(qureg, deployment);
    });
}

/// Makes the calls without checking anything, as Catch's assertions are for the main thread alone.
void replay(const std::vector<Step>& steps, Qureg qureg, const Deployment& deployment) {
    for (const Step& step : steps) {
        Arguments arguments(*step.function, step.inputs, qureg, deployment);
        step.function->call(arguments);
    }
}

void forEachEagerHostDeployment(const std::function<void(const Deployment&, bool)>& body) {
    forEachDeploymentAndKind([&](const Deployment& deployment, bool isDensityMatrix) {
        if (deployment.isEager && !deployment.isGpu && !deployment.isSingle && !deployment.isInParts())
            body(deployment, isDensityMatrix);
    });
}

}  // namespace

TEST_CASE("random circuits on state vectors match the oracle", "[circuits]") {
    checkRandomCircuits(GENERATE(range(1, 15)), false);
}

TEST_CASE("random circuits on density matrices match the oracle", "[circuits]") {
    checkRandomCircuits(GENERATE(range(1, 8)), true);
}

TEST_CASE("a density matrix follows its state vector through a thousand gates", "[circuits]") {
    Random random(1);
    const Circuit circuit = drawCircuit(Style::unbroken, 6, false, 1000, random);
    forEachDeployment([&](const Deployment& deployment) {
        const Owned density = quregHolding(oracle::pureState(circuit.first.amps, true), deployment);
        replay(circuit.steps, density, deployment);
        requireState(density, oracle::pureState(circuit.last.amps, true));
    });
}

TEST_CASE("cpuAmps is current and in order after each function on an eager host register", "[circuits]") {
    forEachEagerHostDeployment([](const Deployment& deployment, bool isDensityMatrix) {
        const int numQubits = isDensityMatrix ? 3 : 7;
        const Owned qureg(deployment.create(numQubits, isDensityMatrix));
        Random random(2);
        for (const Function& function : catalogue()) {
            if (!function.accepts(isDensityMatrix)) continue;
            const Circuit call = drawCall(function, numQubits, isDensityMatrix, random);
            INFO(call.steps[0].description());

            std::ranges::copy(toQcomps(call.first.amps), qureg.cpuAmps);
            call.steps[0].run(qureg, deployment);
            requireClose(rawAmplitudesOf(qureg), call.last.amps);
        }
    });
}

TEST_CASE("raw reads and writes may come between the calls of an eager circuit", "[circuits]") {
    forEachEagerHostDeployment([](const Deployment& deployment, bool isDensityMatrix) {
        Random random(3);
        oracle::State state = random.arbitraryState(isDensityMatrix ? 4 : 9, isDensityMatrix);
        const Owned qureg = quregHolding(state, deployment);
        for (int k = 0; k < 100; ++k) {
            const int index = random.integer(0, static_cast<int>(qureg.numAmps) - 1);
            state.amps[index] = random.complex() / 16.0L;
            qureg.cpuAmps[index] = qcomp(state.amps[index]);

            const Step step = drawStep(Style::unphysical, state, random);
            INFO(step.description());
            step.run(qureg, deployment);
            requireClose(rawAmplitudesOf(qureg), state.amps);
        }
    });
}

TEST_CASE("seeded measurements take one draw each from std::mt19937_64", "[circuits]") {
    forEachDeploymentAndKind([](const Deployment& deployment, bool isDensityMatrix) {
        const std::vector<unsigned> seeds = {12345, 0, 4'000'000'000};
        setQuESTSeeds(seeds);
        std::mt19937_64 engine = model::generator(seeds);

        Random random(4);
        const Owned qureg(deployment.create(4, isDensityMatrix));
        const Owned hamiltonian(createInlinePauliStrSum("1 XZ\n2 ZY\n3 YY"));
        for (int k = 0; k < 30; ++k) {
            oracle::State state = random.validState(4, isDensityMatrix);
            load(qureg, state);

            // None of these may take a draw.
            applyTrotterizedPauliStrSumGadget(qureg, hamiltonian, 0, 2, 3, true);
            requireClose(applyForcedQubitMeasurement(qureg, 3, 1), oracle::collapse(state, {3}, 1),
                         toleranceFor(qureg));

            const oracle::Qubits qubits = random.qubits(1 + k % 3, 4);
            const qindex outcome =
                k % 6 == 0 ? applyQubitMeasurement(qureg, qubits[0]) : applyMultiQubitMeasurement(qureg, qubits);
            REQUIRE(outcome == static_cast<qindex>(model::measure(state, qubits, engine).front().real()));
            requireState(qureg, state);
        }
    });
}

TEST_CASE("threads may use separate registers at once", "[circuits]") {
    Random random(5);
    const std::array circuits = {drawCircuit(Style::unbroken, 10, false, 60, random),
                                 drawCircuit(Style::unbroken, 5, true, 60, random),
                                 drawCircuit(Style::unbroken, 6, false, 200, random)};

    forEachDeployment([&](const Deployment& deployment) {
        std::array<oracle::Vector, circuits.size()> results;
        std::vector<std::thread> threads;
        threads.reserve(circuits.size());
        for (std::size_t k = 0; k < circuits.size(); ++k) {
            threads.emplace_back([&, k] {
                const Owned qureg = quregHolding(circuits[k].first, deployment);
                replay(circuits[k].steps, qureg, deployment);
                results[k] = amplitudesOf(qureg);
            });
        }
        for (std::thread& thread : threads) thread.join();
        for (std::size_t k = 0; k < circuits.size(); ++k)
            requireClose(results[k], circuits[k].last.amps, deployment.isSingle ? singleTolerance : nativeTolerance);
    });
}

}  // namespace quest::test
