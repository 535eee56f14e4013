#include "support/registers.hpp"

namespace quest::test {

Owned<Qureg> quregHolding(const oracle::State& state, const Deployment& deployment) {
    const Qureg qureg = deployment.create(state.numQubits, state.isDensityMatrix);
    load(qureg, state);
    return Owned(qureg);
}

void load(Qureg qureg, const oracle::State& state) {
    if (state.isDensityMatrix) {
        setDensityQuregFlatAmps(qureg, 0, toQcomps(state.amps));
    } else {
        setQuregAmps(qureg, 0, toQcomps(state.amps));
    }
}

void loadOutOfOrder(Qureg qureg, const oracle::State& state, int qubit1, int qubit2) {
    const auto exchanged = [&](std::size_t index) {
        const std::size_t differ = ((index >> qubit1) ^ (index >> qubit2)) & 1U;
        return index ^ (differ << qubit1) ^ (differ << qubit2);
    };
    oracle::State swapped = state;
    for (std::size_t column = 0; column < state.amps.size() / state.numRows(); ++column)
        for (std::size_t row = 0; row < state.numRows(); ++row)
            swapped.at(exchanged(row), exchanged(column)) = state.at(row, column);

    load(qureg, swapped);
    if (qubit1 != qubit2) applySwap(qureg, qubit1, qubit2);
}

oracle::Vector amplitudesOf(Qureg qureg) {
    if (qureg.isDensityMatrix == 0) return toOracle(getQuregAmps(qureg, 0, qureg.numAmps).data(), qureg.numAmps);

    const qindex size = qindex{1} << qureg.numQubits;
    const std::vector<std::vector<qcomp>> rows = getDensityQuregAmps(qureg, 0, 0, size, size);
    oracle::Vector amps;
    amps.reserve(qureg.numAmps);
    for (qindex column = 0; column < size; ++column)
        for (const std::vector<qcomp>& row : rows) amps.emplace_back(row.at(column));
    return amps;
}

oracle::State stateOf(Qureg qureg) { return {qureg.numQubits, qureg.isDensityMatrix != 0, amplitudesOf(qureg)}; }

oracle::Vector rawAmplitudesOf(Qureg qureg) { return toOracle(qureg.cpuAmps, qureg.numAmps); }

// Only a single-precision register in a build of another precision hides its amplitudes.
oracle::Real toleranceFor(Qureg qureg) { return qureg.cpuAmps == nullptr ? singleTolerance : nativeTolerance; }

void requireState(Qureg qureg, const oracle::State& expected, Caller caller) {
    requireClose(amplitudesOf(qureg), expected.amps, toleranceFor(qureg), caller);
}

oracle::Vector toOracle(const qcomp* values, qindex count) { return {values, values + count}; }

std::vector<qcomp> toQcomps(const oracle::Vector& vector) { return {vector.begin(), vector.end()}; }

std::vector<std::vector<qcomp>> toQcomps(const oracle::Matrix& matrix) {
    std::vector<std::vector<qcomp>> rows;
    rows.reserve(matrix.size());
    for (const oracle::Vector& row : matrix) rows.push_back(toQcomps(row));
    return rows;
}

std::vector<qcomp*> pointersTo(std::vector<std::vector<qcomp>>& rows) {
    std::vector<qcomp*> pointers;
    pointers.reserve(rows.size());
    for (std::vector<qcomp>& row : rows) pointers.push_back(row.data());
    return pointers;
}

PauliStr toPauliStr(const oracle::PauliString& string) {
    PauliStr masks{};
    for (std::size_t qubit = 0; qubit < string.size(); ++qubit)
        (qubit < 32 ? masks.lowPaulis : masks.highPaulis) |= static_cast<PAULI_MASK_TYPE>(string[qubit])
                                                             << (2 * (qubit % 32));
    return masks;
}

PauliStrSum toPauliStrSum(const oracle::PauliSum& sum) {
    std::vector<PauliStr> strings;
    std::vector<qcomp> coefficients;
    for (const oracle::PauliTerm& term : sum) {
        strings.push_back(toPauliStr(term.string));
        coefficients.emplace_back(term.coefficient);
    }
    return createPauliStrSum(strings, coefficients);
}

}  // namespace quest::test
