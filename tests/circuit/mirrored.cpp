#include "mirrored.hpp"

#include <algorithm>
#include <numeric>

namespace quest::test {

namespace {

int countOf(const oracle::Qubits& qubits) { return static_cast<int>(qubits.size()); }

/// Bit 0 is rightmost.
char& bitOf(std::string& outcome, qindex bit) { return outcome[outcome.size() - 1 - bit]; }

void addTo(MirroredCircuit::Branches& branches, const std::string& outcome, oracle::Real weight, oracle::State state) {
    state.amps = oracle::scaled(weight, state.amps);
    if (oracle::totalProbability(state) < 1e-15L) return;
    const auto [found, isNew] = branches.try_emplace(outcome, state);
    if (!isNew) found->second.amps = oracle::weightedSum(1, found->second.amps, 1, state.amps);
}

oracle::Operator stringOn(const std::string& letters, const oracle::Qubits& qubits) {
    oracle::PauliString string(std::ranges::max(qubits) + 1);
    for (std::size_t k = 0; k < qubits.size(); k++)
        string[qubits[k]] = static_cast<int>(std::string_view("IXYZ").find(letters[k]));
    return oracle::pauliString(string);
}

std::string joined(const std::vector<std::string>& strings) {
    return std::accumulate(strings.begin(), strings.end(), std::string());
}

}  // namespace

std::vector<qcomp> flattened(const std::vector<oracle::Matrix>& matrices) {
    oracle::Vector elements;
    for (const oracle::Matrix& matrix : matrices)
        for (const oracle::Vector& row : matrix) elements.insert(elements.end(), row.begin(), row.end());
    return toQcomps(elements);
}

oracle::Vector rowsOf(const oracle::State& density) {
    oracle::Vector elements;
    for (std::size_t row = 0; row < density.numRows(); row++)
        for (std::size_t column = 0; column < density.numRows(); column++) elements.push_back(density.at(row, column));
    return elements;
}

oracle::State reducedTo(const oracle::State& density, const oracle::Qubits& qubits) {
    oracle::State reduced{countOf(qubits), true, oracle::Vector(oracle::dimension(2 * qubits.size()))};
    const oracle::Qubits others = oracle::otherQubits(density.numQubits, qubits);
    for (std::size_t row = 0; row < density.numRows(); row++)
        for (std::size_t column = 0; column < density.numRows(); column++)
            if (oracle::gatherBits(row, others) == oracle::gatherBits(column, others))
                reduced.at(oracle::gatherBits(row, qubits), oracle::gatherBits(column, qubits)) +=
                    density.at(row, column);
    return reduced;
}

MirroredCircuit::MirroredCircuit(int numQubits, int numBits)
    : numQubits_(numQubits),
      builder_(createCircuitBuilder(numQubits)),
      branches_{{std::string(numBits, '0'), oracle::classicalState(numQubits, true)}} {
    if (numBits > 0) addCircuitBits(builder_, "c", numBits);
}

oracle::State MirroredCircuit::mean() const {
    Branches merged;
    for (const auto& [outcome, state] : branches_) addTo(merged, "", 1, state);
    return merged.at("");
}

Distribution MirroredCircuit::distribution() const {
    Distribution probabilities;
    for (const auto& [outcome, state] : branches_)
        probabilities[outcome] = static_cast<double>(oracle::totalProbability(state));
    return probabilities;
}

void MirroredCircuit::gate(const oracle::Matrix& matrix, const oracle::Qubits& qubits, int condition) {
    if (condition >= 0) beginCircuitIf(builder_, getCircuitExprOfBit(builder_, condition));
    addCircuitMatrix(builder_, qubits.data(), countOf(qubits), flattened({matrix}).data(), nullptr, nullptr);
    if (condition >= 0) endCircuitBlock(builder_);
    for (auto& [outcome, state] : branches_)
        if (condition < 0 || outcome[outcome.size() - 1 - condition] == '1')
            oracle::applyGate(state, oracle::dense(matrix, qubits));
}

void MirroredCircuit::scramble(const oracle::Qubits& qubits, Random& random) {
    for (std::size_t k = 1; k < qubits.size(); k++) gate(random.unitary(4), {qubits[k], qubits[k - 1]});
}

void MirroredCircuit::add(CircuitChannel channel, const oracle::Qubits& qubits) {
    addCircuitChannel(builder_, channel, qubits.data(), countOf(qubits));
    destroyCircuitChannel(channel);
}

void MirroredCircuit::mirror(const std::vector<oracle::ChannelTerm>& terms) {
    for (auto& [outcome, state] : branches_) oracle::applyChannel(state, terms);
}

void MirroredCircuit::kraus(const std::vector<oracle::Matrix>& operators, const oracle::Qubits& qubits) {
    add(createKrausChannel(countOf(qubits), flattened(operators).data(), std::ssize(operators)), qubits);
    std::vector<oracle::ChannelTerm> terms;
    terms.reserve(operators.size());
    for (const oracle::Matrix& matrix : operators) terms.push_back({1, oracle::dense(matrix, qubits)});
    mirror(terms);
}

void MirroredCircuit::paulis(const std::vector<std::string>& strings, const std::vector<double>& probabilities,
                             const oracle::Qubits& qubits) {
    add(createPauliChannel(countOf(qubits), joined(strings).c_str(), probabilities.data(), std::ssize(strings)),
        qubits);
    std::vector<oracle::ChannelTerm> terms{{1, oracle::sequence({})}};
    for (std::size_t k = 0; k < strings.size(); k++) {
        terms[0].weight -= probabilities[k];
        terms.push_back({probabilities[k], stringOn(strings[k], qubits)});
    }
    mirror(terms);
}

/// The oracle sums the exponential's series, so it does not assume that the generators commute.
void MirroredCircuit::lindblad(const std::vector<std::string>& strings, const std::vector<double>& rates,
                               const oracle::Qubits& qubits) {
    add(createPauliLindbladChannel(countOf(qubits), joined(strings).c_str(), rates.data(), std::ssize(strings)),
        qubits);
    std::vector<oracle::ChannelTerm> generator{{0, oracle::sequence({})}};
    for (std::size_t k = 0; k < strings.size(); k++) {
        generator[0].weight -= rates[k];
        generator.push_back({rates[k], stringOn(strings[k], qubits)});
    }
    for (auto& [outcome, state] : branches_) {
        oracle::State term = state;
        for (int order = 1; oracle::length(term.amps) > 1e-17L; order++) {
            oracle::applyChannel(term, generator);
            term.amps = oracle::scaled(1.0L / order, term.amps);
            state.amps = oracle::weightedSum(1, state.amps, 1, term.amps);
        }
    }
}

void MirroredCircuit::prepare(const oracle::State& state, const oracle::Qubits& qubits) {
    if (state.isDensityMatrix)
        addCircuitDensityMatrix(builder_, qubits.data(), countOf(qubits), toQcomps(rowsOf(state)).data());
    else
        addCircuitStateVector(builder_, qubits.data(), countOf(qubits), toQcomps(state.amps).data());
    const oracle::State prepared = state.isDensityMatrix ? state : oracle::pureState(state.amps, true);
    const oracle::Qubits others = oracle::otherQubits(numQubits_, qubits);
    for (auto& [outcome, whole] : branches_) {
        const oracle::State rest = reducedTo(whole, others);
        for (std::size_t row = 0; row < whole.numRows(); row++)
            for (std::size_t column = 0; column < whole.numRows(); column++)
                whole.at(row, column) =
                    prepared.at(oracle::gatherBits(row, qubits), oracle::gatherBits(column, qubits)) *
                    rest.at(oracle::gatherBits(row, others), oracle::gatherBits(column, others));
    }
}

void MirroredCircuit::measure(int qubit, int bit) {
    const qindex target = bit;
    addCircuitMeasurement(builder_, &qubit, &target, 1);
    Branches next;
    for (const auto& [before, state] : branches_)
        for (const int value : {0, 1}) {
            std::string outcome = before;
            bitOf(outcome, bit) = static_cast<char>('0' + value);
            oracle::State projected = state;
            oracle::applyGate(projected, oracle::projector({qubit}, value));
            addTo(next, outcome, 1, projected);
        }
    branches_ = next;
}

void MirroredCircuit::reset(int qubit) {
    addCircuitReset(builder_, &qubit, 1);
    mirror({{1, oracle::dense({{1, 0}, {0, 0}}, {qubit})}, {1, oracle::dense({{0, 1}, {0, 0}}, {qubit})}});
}

void MirroredCircuit::readoutError(const std::vector<double>& probabilities, const std::vector<qindex>& bits) {
    addCircuitReadoutError(builder_, bits.data(), static_cast<int>(bits.size()), probabilities.data());
    Branches next;
    for (const auto& [before, state] : branches_) {
        std::string outcome = before;
        std::size_t truth = 0;
        for (std::size_t k = 0; k < bits.size(); k++) truth |= std::size_t{bitOf(outcome, bits[k]) == '1'} << k;
        for (std::size_t reported = 0; reported < oracle::dimension(bits.size()); reported++) {
            for (std::size_t k = 0; k < bits.size(); k++)
                bitOf(outcome, bits[k]) = (reported >> k) % 2 == 0 ? '0' : '1';
            addTo(next, outcome, probabilities[(truth << bits.size()) + reported], state);
        }
    }
    branches_ = next;
}

qindex MirroredCircuit::snapshot(SnapshotKind kind, SnapshotMode mode, const oracle::Qubits& qubits,
                                 const std::vector<qindex>& indices) {
    SnapshotSpec spec{};
    spec.kind = kind;
    spec.mode = mode;
    spec.qubits = qubits.data();
    spec.numQubits = countOf(qubits);
    spec.indices = indices.empty() ? nullptr : indices.data();
    spec.numIndices = std::ssize(indices);
    return addCircuitSnapshot(builder_, spec);
}

Histogram OwnedRun::histogram() const {
    Histogram found;
    for (qindex k = 0; k < counts.numOutcomes; k++) found[getShotOutcome(counts, k)] = getShotCount(counts, k);
    return found;
}

oracle::Vector OwnedRun::entry(qindex snapshot, qindex number) const {
    const Snapshot found = getSnapshot(counts, snapshot);
    REQUIRE(number < found.numEntries);
    oracle::Vector values;
    for (qindex k = number * found.entrySize; k < (number + 1) * found.entrySize; k++)
        values.push_back(found.isComplex ? oracle::Complex(found.values[2 * k], found.values[(2 * k) + 1])
                                         : oracle::Complex(found.values[k]));
    return values;
}

void forEachMethod(const std::vector<Deployment>& places, const std::function<void(const Options&, bool)>& body) {
    for (const Deployment& deployment : places)
        for (const CircuitMethod method : bothSimulationMethods)
            deployment.use([&] {
                CAPTURE(method);
                const Options options(deployment);
                setCircuitDistribution(options, deployment.isDistributed ? 1 : 0);
                setCircuitMethod(options, method);
                body(options, method == CIRCUIT_METHOD_DENSITY);
            });
}

}  // namespace quest::test
