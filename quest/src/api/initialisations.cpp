#include "quest/include/initialisations.h"

#include "api/support/boundary.hpp"
#include "api/support/check_arguments.hpp"
#include "api/support/check_operators.hpp"
#include "api/support/check_registers.hpp"
#include "api/support/handles.hpp"
#include "api/support/pauli_sums.hpp"
#include "core/operations/gates.hpp"
#include "core/state/initialisations.hpp"
#include "core/state/probabilities.hpp"

using namespace quest;
using namespace quest::api;

namespace {

void writeRange(const Qureg& qureg, void (*checkKind)(const Register&), Index start, const qcomp* amps, Index count) {
    const Locked target(qureg);
    checkKind(*target);
    checkRange(start, count, 0, target->numAmps(), "amplitude");
    if (count > 0) state::writeAmplitudes(*target, start, count, nonNull(amps, "amps"));
}

void writeRows(Register& density, const state::Block& block, const qcomp* const* rows) {
    checkBlock(density, block);
    checkRowPointers(rows, block.numRows, "amps");
    state::writeBlock(density, block, rows);
}

/// Locks the inputs of a sum, and after them its output.
LockedTogether lockTerms(const Qureg& out, const Qureg* in, int numIn) {
    checkAlways(numIn >= 1, "The number of input Quregs is {}. Give at least 1.", numIn);
    std::vector<Qureg> all(nonNull(in, "in"), in + numIn);
    all.push_back(out);
    LockedTogether held(all);
    for (int k = 0; k < numIn; k++) checkSameLayout(held[numIn], held[k]);
    return held;
}

template <typename Weight>
void setToSum(const LockedTogether& held, std::span<Weight> weights) {
    std::vector<state::WeightedRegister> terms;
    for (const Weight& weight : weights) terms.push_back({weight, &held[terms.size()]});
    state::setToWeightedSum(held[weights.size()], terms);
}

void checkDistribution(std::span<const qreal> probabilities) {
    Real total = 0;
    for (const qreal probability : probabilities) {
        checkProbability(probability);
        total += probability;
    }
    checkProperty("The probabilities do not sum to 1", [&] { return std::abs(total - 1) <= validation::epsilon(); });
}

void setToWeighted(const Qureg& out, const qcomp* weights, const Qureg* in, int numIn) {
    const LockedTogether held = lockTerms(out, in, numIn);
    setToSum(held, std::span(nonNull(weights, "coeffs"), numIn));
}

void setToMixture(const Qureg& out, const qreal* weights, const Qureg* in, int numIn) {
    const LockedTogether held = lockTerms(out, in, numIn);
    checkDensityMatrix(held[numIn]);
    const std::span probabilities(nonNull(weights, "probs"), numIn);
    checkDistribution(probabilities);
    setToSum(held, probabilities);
}

void setToTrace(const Qureg& out, const Qureg& in, const int* qubits, int count, Listed listed) {
    const LockedTogether held(out, in);
    checkDensityMatrix(held[0]);
    const Mask tracedOut = checkTrace(held[1], qubits, count, listed);
    const int numLeft = in.numQubits - countBits(tracedOut);
    checkAlways(out.numQubits == numLeft, "The output Qureg has {} qubits, but {} remain. Make them equal.",
                out.numQubits, numLeft);
    checkSameDevice(held[0], held[1]);
    checkDistributedAlike(held[0], held[1]);
    state::setToPartialTrace(held[0], held[1], tracedOut);
}

}  // namespace

void initBlankState(Qureg qureg) {
    call(__func__, [&] { state::setBlank(*Locked(qureg)); });
}

void initZeroState(Qureg qureg) {
    call(__func__, [&] { state::setClassical(*Locked(qureg), 0); });
}

void initPlusState(Qureg qureg) {
    call(__func__, [&] { state::setPlus(*Locked(qureg)); });
}

void initDebugState(Qureg qureg) {
    call(__func__, [&] { state::setDebug(*Locked(qureg)); });
}

void initClassicalState(Qureg qureg, qindex stateInd) {
    call(__func__, [&] {
        const Locked target(qureg);
        checkIndex(stateInd, powerOfTwo(qureg.numQubits), "basis state");
        state::setClassical(*target, stateInd);
    });
}

void initPureState(Qureg qureg, Qureg pure) {
    call(__func__, [&] {
        const LockedTogether held(qureg, pure);
        checkStateVector(held[1]);
        checkSameSize(held[0], held[1]);
        if (!held[0].isDensityMatrix()) checkSameDevice(held[0], held[1]);
        checkDistributedAlike(held[0], held[1]);
        state::setPure(held[0], held[1]);
    });
}

void initArbitraryPureState(Qureg qureg, qcomp* amps) {
    call(__func__, [&] {
        const Locked target(qureg);
        state::setPure(*target, nonNull(amps, "amps"));
    });
}

void initArbitraryMixedState(Qureg qureg, qcomp** amps) {
    call(__func__, [&] {
        const Locked target(qureg);
        const Index size = powerOfTwo(qureg.numQubits);
        writeRows(*target, {0, 0, size, size}, amps);
    });
}

void initRandomPureState(Qureg qureg) {
    call(__func__, [&] {
        const Locked target(qureg);
        state::setRandomPure(*target, target->drawKey());
    });
}

void initRandomMixedState(Qureg qureg, qindex numPureStates) {
    call(__func__, [&] {
        const Locked target(qureg);
        checkDensityMatrix(*target);
        checkAlways(numPureStates >= 1, "The number of pure states is {}. Make it at least 1.", numPureStates);
        state::setRandomMixed(*target, numPureStates, target->drawKey());
    });
}

void setQuregAmps(Qureg qureg, qindex startInd, qcomp* amps, qindex numAmps) {
    call(__func__, [&] { writeRange(qureg, checkStateVector, startInd, amps, numAmps); });
}

void setQuregAmps(Qureg qureg, qindex startInd, std::vector<qcomp> amps) {
    call(__func__, [&] { writeRange(qureg, checkStateVector, startInd, amps.data(), std::ssize(amps)); });
}

void setDensityQuregFlatAmps(Qureg qureg, qindex startInd, qcomp* amps, qindex numAmps) {
    call(__func__, [&] { writeRange(qureg, checkDensityMatrix, startInd, amps, numAmps); });
}

void setDensityQuregFlatAmps(Qureg qureg, qindex startInd, std::vector<qcomp> amps) {
    call(__func__, [&] { writeRange(qureg, checkDensityMatrix, startInd, amps.data(), std::ssize(amps)); });
}

void setDensityQuregAmps(Qureg qureg, qindex startRow, qindex startCol, qcomp** amps, qindex numRows, qindex numCols) {
    call(__func__, [&] { writeRows(*Locked(qureg), {startRow, startCol, numRows, numCols}, amps); });
}

void setDensityQuregAmps(Qureg qureg, qindex startRow, qindex startCol, std::vector<std::vector<qcomp>> amps) {
    call(__func__, [&] {
        const Index numCols = amps.empty() ? 0 : std::ssize(amps[0]);
        std::vector<const qcomp*> rows;
        for (const auto& row : amps) {
            checkLength(row.size(), numCols, "amplitudes in a later row");
            rows.push_back(row.data());
        }
        writeRows(*Locked(qureg), {startRow, startCol, std::ssize(amps), numCols}, rows.data());
    });
}

void setQuregToClone(Qureg outQureg, Qureg inQureg) {
    call(__func__, [&] {
        const LockedTogether held(outQureg, inQureg);
        checkSameShape(held[0], held[1]);
        if (!held[0].isDensityMatrix()) checkSameDevice(held[0], held[1]);
        state::setToClone(held[0], held[1]);
    });
}

void setQuregToWeightedSum(Qureg out, qcomp* coeffs, Qureg* in, int numIn) {
    call(__func__, [&] { setToWeighted(out, coeffs, in, numIn); });
}

void setQuregToWeightedSum(Qureg out, std::vector<qcomp> coeffs, std::vector<Qureg> in) {
    call(__func__,
         [&] { setToWeighted(out, coeffs.data(), in.data(), commonLength(coeffs, in, "coefficients and Quregs")); });
}

void setQuregToMixture(Qureg out, qreal* probs, Qureg* in, int numIn) {
    call(__func__, [&] { setToMixture(out, probs, in, numIn); });
}

void setQuregToMixture(Qureg out, std::vector<qreal> probs, std::vector<Qureg> in) {
    call(__func__,
         [&] { setToMixture(out, probs.data(), in.data(), commonLength(probs, in, "probabilities and Quregs")); });
}

qreal setQuregToRenormalized(Qureg qureg) {
    return call(__func__, [&] {
        const Locked target(qureg);
        const Real total = state::probabilityOf(*target);
        checkProperty("The state's total probability is zero or not a number",
                      [&] { return std::abs(total) > validation::epsilon(); });
        const Real factor = 1 / (target->isDensityMatrix() ? total : std::sqrt(total));
        target->applyToVector(gates::phase(factor, {}));
        return factor;
    });
}

void setQuregToPauliStrSum(Qureg qureg, PauliStrSum sum) {
    call(__func__, [&] {
        const Locked target(qureg);
        checkDensityMatrix(*target);
        state::setToPauliSum(*target, termsOf(sum, qureg.numQubits));
    });
}

void setQuregToPartialTrace(Qureg out, Qureg in, int* traceOutQubits, int numTraceQubits) {
    call(__func__, [&] { setToTrace(out, in, traceOutQubits, numTraceQubits, Listed::tracedOut); });
}

void setQuregToPartialTrace(Qureg out, Qureg in, std::vector<int> traceOutQubits) {
    call(__func__, [&] { setToTrace(out, in, traceOutQubits.data(), lengthOf(traceOutQubits), Listed::tracedOut); });
}

void setQuregToReducedDensityMatrix(Qureg out, Qureg in, int* retainQubits, int numRetainQubits) {
    call(__func__, [&] { setToTrace(out, in, retainQubits, numRetainQubits, Listed::retained); });
}

void setQuregToReducedDensityMatrix(Qureg out, Qureg in, std::vector<int> retainQubits) {
    call(__func__, [&] { setToTrace(out, in, retainQubits.data(), lengthOf(retainQubits), Listed::retained); });
}
