#include "common.hpp"

#include <cmath>

#include "support/random.hpp"

namespace quest::test {

Options::Options() : CircuitOptions(createCircuitOptions()) {
    setCircuitShots(*this, 20000);
    setCircuitSeed(*this, 1);
}

Options::Options(const Deployment& deployment) : Options() {
    setCircuitGpuAccel(*this, deployment.isGpu ? 1 : 0);
    if (deployment.isSingle) setCircuitPrecision(*this, 32);
}

Histogram takeHistogram(ShotCounts counts) {
    Histogram histogram;
    for (qindex k = 0; k < counts.numOutcomes; k++) {
        const std::string outcome = getShotOutcome(counts, k);
        if (k > 0 && histogram.rbegin()->first >= outcome) FAIL("outcomes must ascend, but " << outcome << " does not");
        histogram.emplace_hint(histogram.end(), outcome, getShotCount(counts, k));
    }
    destroyShotCounts(counts);
    return histogram;
}

Outcome run(Circuit circuit, const Options& options) {
    const CircuitResult result = runCircuit(circuit, options);
    Outcome outcome{takeHistogram(result.counts), result};
    qindex total = 0;
    for (const auto& [bits, count] : outcome.counts) total += count;
    REQUIRE(total == (result.wasCancelled ? 0 : result.numShots));
    return outcome;
}

Outcome run(const std::string& text, const Options& options) { return run(OwnedCircuit(text), options); }

std::string certainOutcome(const std::string& text) {
    CAPTURE(text);
    const Histogram counts = run(text).counts;
    REQUIRE(counts.size() == 1);
    return counts.begin()->first;
}

void requireDistribution(const Histogram& counts, const Distribution& expected) {
    double numShots = 0;
    for (const auto& [outcome, count] : counts) {
        CAPTURE(outcome, count);
        REQUIRE(expected.contains(outcome));
        numShots += static_cast<double>(count);
    }
    for (const auto& [outcome, probability] : expected) {
        CAPTURE(outcome, probability);
        const double count = counts.contains(outcome) ? static_cast<double>(counts.at(outcome)) : 0;
        const double deviation = std::sqrt(numShots * probability * std::max(0.0, 1 - probability));
        REQUIRE(count == Approx(numShots * probability).epsilon(0).margin((6 * deviation) + 3));
    }
}

Distribution distributionOf(const oracle::State& state) {
    const std::vector<oracle::Real> probabilities = oracle::probabilities(state, oracle::firstQubits(state.numQubits));
    Distribution distribution;
    for (std::size_t index = 0; index < probabilities.size(); index++) {
        std::string bits;
        for (int qubit = state.numQubits; qubit-- > 0;) bits += ((index >> qubit) & 1) != 0 ? '1' : '0';
        if (probabilities[index] > 1e-15L) distribution[bits] = static_cast<double>(probabilities[index]);
    }
    return distribution;
}

std::string refusalOf(const std::string& text, const Options& options) {
    try {
        run(text, options);
    } catch (const Refusal& refusal) {
        return refusal.what();
    }
    FAIL("this was not refused:\n" << text.substr(0, 500));
    return "";
}

void requireActsAs(const std::string& text, const oracle::Operator& expected, const Deployment& deployment,
                   bool isDensityMatrix) {
    CAPTURE(text);
    const OwnedCircuit circuit(text);
    oracle::State state = Random(text.size()).validState(getCircuitNumQubits(circuit), isDensityMatrix);
    const Owned<Qureg> qureg = quregHolding(state, deployment);
    applyCircuit(qureg, circuit);
    oracle::applyGate(state, expected);
    // OpenQASM's angles are doubles, whatever qreal is.
    requireClose(amplitudesOf(qureg), state.amps, std::max(toleranceFor(qureg), 1e-12L));
}

}  // namespace quest::test
