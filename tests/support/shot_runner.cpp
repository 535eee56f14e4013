#include "support/shot_runner.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/operations.hpp"

namespace quest::test {

namespace {

oracle::Real overlap(const oracle::Vector& bra, const oracle::Vector& ket) {
    oracle::Real sum = 0;
    for (std::size_t k = 0; k < bra.size(); k++) sum += (std::conj(bra[k]) * ket[k]).real();
    return sum;
}

/// The terms' qubit q is the state's qubit map[q].
double expectationOf(const std::vector<PauliTerm>& terms, const BitMap& map, const oracle::Vector& amps) {
    oracle::Real sum = 0;
    for (const auto& [string, weight] : terms)
        sum += overlap(amps, afterOperation(relabelled(Operation::pauli(string, 0, weight), map), amps));
    return static_cast<double>(sum);
}

/// One shot on its way through the circuit.
class Member {
public:
    Member(const ShotCircuit& circuit, ShotMembers& members, std::size_t number, ShotResults& results)
        : circuit_(circuit),
          seed_(members.seed),
          group_(members.groups[number]),
          numGiven_(members.numGiven[number]),
          sampleKey_(members.sampleKeys[number]),
          decisions_(members.decisions.data() + (number * circuit.numDecisions)),
          results_(results),
          amps_(oracle::dimension(circuit.numQubits)) {}

    void run() {
        amps_[0] = 1;
        results_.weightStarts.push_back(static_cast<Index>(results_.weights.size()));
        for (const ShotStep& step : circuit_.steps) {
            const bool acts = step.condition < 0 || holds(step.condition);
            if (step.kind == ShotStep::Kind::gate) {
                if (acts) amps_ = afterOperation(step.gate, amps_);
                continue;
            }
            if (step.kind == ShotStep::Kind::logic)
                decisions_[next_].bits = logicValue(step.logic, holds(step.first), holds(step.second)) ? 1 : 0;
            else if (acts)
                fork(step);
            else
                decisions_[next_].bits = ShotDecision::wasSkippedFlag;
            next_++;
        }
        if (circuit_.wantsSamples) sample();
        if (!circuit_.observable.empty())
            results_.expectations.push_back(expectationOf(circuit_.observable, {}, amps_) /
                                            static_cast<double>(overlap(amps_, amps_)));
    }

private:
    [[nodiscard]] bool holds(int decision) const { return decisions_[decision].branch() != 0; }

    template <typename WeightOf>
    [[nodiscard]] int pick(bool isRead, int numBranches, const WeightOf& weightOf) const {
        return pickBranch(leadersDraw(seed_, group_.first, drawNumber(next_, isRead)), numBranches, weightOf);
    }

    void fork(const ShotStep& step) {
        const ForkBranches& branches = circuit_.forks[step.branches];
        const int numBranches = static_cast<int>(branches.operators.size());
        BitMap map;
        for (std::size_t k = 0; k < step.qubits.size(); k++) map.assign(static_cast<int>(k), step.qubits[k]);

        ShotDecision& decision = decisions_[next_];
        const bool isGiven = next_ < numGiven_;
        if (!isGiven && !(next_ == numGiven_ && decision.wasRead())) {
            const int first = pick(false, numBranches + 1, [&](int k) { return branches.minProbabilities[k]; });
            decision.bits = first == numBranches ? ShotDecision::wasReadFlag : static_cast<std::uint16_t>(first);
        }
        std::vector<double> weights(branches.minProbabilities.begin(), branches.minProbabilities.end() - 1);
        if (decision.wasRead())
            for (int k = 0; k < numBranches; k++) weights[k] = expectationOf(branches.effects.at(k), map, amps_);
        if (decision.wasRead() && !isGiven) {
            const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
            decision.bits |= static_cast<std::uint16_t>(pick(true, numBranches, [&](int k) {
                return excessWeight(weights[k], total, branches.minProbabilities[k]);
            }));
            if (group_.count > 1) results_.weights.insert(results_.weights.end(), weights.begin(), weights.end());
        }
        amps_ = oracle::scaled(1 / std::sqrt(oracle::Real{weights.at(decision.branch())}),
                               afterOperation(relabelled(branches.operators[decision.branch()], map), amps_));
    }

    void sample() {
        std::vector<oracle::Real> ends;
        oracle::Real total = 0;
        for (const oracle::Complex amp : amps_) ends.push_back(total += std::norm(amp));
        for (Index shot = 0; shot < group_.count; shot++)
            results_.samples.push_back(
                std::upper_bound(ends.begin(), ends.end(), total * toUniform(philox(sampleKey_, 0, shot).low)) -
                ends.begin());
    }

    const ShotCircuit& circuit_;
    std::uint64_t seed_;
    ShotGroup group_;
    int numGiven_;
    std::uint64_t sampleKey_;
    ShotDecision* decisions_;
    ShotResults& results_;
    oracle::Vector amps_;
    int next_ = 0;
};

class OracleShotRunner final : public ShotRunner {
public:
    OracleShotRunner(const ShotCircuit& circuit, Index chunkSize) : circuit_(circuit), chunkSize_(chunkSize) {}

    [[nodiscard]] Index chunkSize() const override { return chunkSize_; }
    [[nodiscard]] double estimateSeconds(Index /*numMembers*/) const override { return HUGE_VAL; }

    void run(ShotMembers& members, ShotResults& results) override {
        results = {};
        for (std::size_t k = 0; k < members.groups.size(); k++) Member(circuit_, members, k, results).run();
    }

private:
    const ShotCircuit& circuit_;
    Index chunkSize_;
};

}  // namespace

std::unique_ptr<ShotRunner> makeOracleShotRunner(const ShotCircuit& circuit, Index chunkSize) {
    return std::make_unique<OracleShotRunner>(circuit, chunkSize);
}

}  // namespace quest::test
