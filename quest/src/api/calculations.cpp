#include "quest/include/calculations.h"

#include "api/c_complex.hpp"
#include "api/support/boundary.hpp"
#include "api/support/check_arguments.hpp"
#include "api/support/check_operators.hpp"
#include "api/support/check_registers.hpp"
#include "api/support/handles.hpp"
#include "api/support/pauli_sums.hpp"
#include "core/state/expectations.hpp"
#include "core/state/initialisations.hpp"
#include "core/state/probabilities.hpp"

using namespace quest;
using namespace quest::api;

namespace {

constexpr const char* expectationName = "expectation value";

/// A matrix that was never synced is read from the host.
Elements checkObservable(const Register& source, const FullStateDiagMatr& matrix) {
    const Record& record = recordOf(matrix);
    checkWidth(matrix.numQubits, source.numQubits());
    return {matrix.cpuElems, record.flags.wasSynced == 1 ? matrix.gpuElems : nullptr, matrix.isDistributed != 0};
}

Real realExpectation(const Qureg& qureg, const FullStateDiagMatr& matrix, Power power) {
    const Locked source(qureg);
    checkObservable(*source, matrix);
    const Elements elements = syncedElements(matrix);
    checkProperty(notHermitian, [&] { return holds(matrix.isApproxHermitian, validation::areReal, matrix); });
    const Real exponent = power.exponent.real();
    checkFinite(exponent, "exponent");
    if (exponent != std::trunc(exponent) && validation::isOn())
        checkIfValidating(holds(matrix.isStrictlyNonNegative, validation::areNonNegative, matrix),
                          "The exponent {} is not an integer, but the matrix has a negative element. Use "
                          "calcExpecNonHermitianFullStateDiagMatrPower.",
                          exponent);
    checkPowerExists(matrix, exponent);
    const Complex value = state::expectationOfDiagonal(*source, elements, power);
    return source->isDensityMatrix() ? realPartOf(value, epsilonFor(*source), expectationName) : value.real();
}

qcomp complexExpectation(const Qureg& qureg, const PauliStrSum& sum) {
    const Locked source(qureg);
    return qcomp(state::expectationOfPauliSum(*source, termsOf(sum, qureg.numQubits)));
}

qcomp complexExpectation(const Qureg& qureg, const FullStateDiagMatr& matrix, Complex exponent) {
    const Locked source(qureg);
    return qcomp(state::expectationOfDiagonal(*source, checkObservable(*source, matrix), {exponent}));
}

Real probabilityOfOutcome(const Qureg& qureg, const int* qubits, const int* outcomes, int count) {
    const Locked source(qureg);
    return state::probabilityOf(*source, checkOutcomes(*source, qubits, outcomes, count));
}

/// Two registers that can be compared.
class Pair {
public:
    Pair(const Qureg& first, const Qureg& second) : held_(first, second) {
        checkSameSize(held_[0], held_[1]);
        if (numDensityMatrices() != 1) checkSameDevice(held_[0], held_[1]);
        const std::size_t density = held_[0].isDensityMatrix() ? 0 : 1;
        if (numDensityMatrices() == 1) checkDistributedAlike(held_[density], held_[1 - density]);
    }

    [[nodiscard]] Complex innerProduct() const { return state::innerProduct(held_[0], held_[1]); }

    [[nodiscard]] Real fidelity() const {
        checkAlways(numDensityMatrices() < 2,
                    "Both Quregs are density matrices. Make one a state vector, or use calcDistance.");
        return numDensityMatrices() == 0 ? std::norm(innerProduct())
                                         : realPartOf(innerProduct(), epsilon(), "fidelity");
    }

    [[nodiscard]] Real distance() const {
        if (numDensityMatrices() == 2) return std::sqrt(state::squaredDistance(held_[0], held_[1]));
        const bool arePure = numDensityMatrices() == 0;
        const Real overlap = arePure ? std::abs(innerProduct()) : fidelity();
        if (validation::isNumeric())
            checkIfValidating(overlap <= 1 + 100 * epsilon(),
                              "The states' overlap is {}, above 1. Normalise them, with setQuregToRenormalized.",
                              overlap);
        return std::sqrt((arePure ? 2 : 1) * (1 - std::min(overlap, Real{1})));
    }

private:
    [[nodiscard]] int numDensityMatrices() const {
        return (held_[0].isDensityMatrix() ? 1 : 0) + (held_[1].isDensityMatrix() ? 1 : 0);
    }
    [[nodiscard]] Real epsilon() const { return std::max(epsilonFor(held_[0]), epsilonFor(held_[1])); }

    LockedTogether held_;
};

std::unique_ptr<Register> traced(const Qureg& qureg, const int* qubits, int count, Listed listed) {
    const Locked source(qureg);
    const Mask tracedOut = checkTrace(*source, qubits, count, listed);
    RegisterSpec spec = source->spec();
    spec.numQubits -= countBits(tracedOut);
    auto reduced = std::make_unique<Register>(spec);
    state::setToPartialTrace(*reduced, *source, tracedOut);
    return reduced;
}

}  // namespace

qreal calcExpecPauliStr(Qureg qureg, PauliStr str) {
    return call(__func__, [&] {
        const Locked source(qureg);
        const PauliTerm term{masksOf(str)};
        checkSupport(qureg.numQubits, term.string);
        return realPartOf(state::expectationOfPauliSum(*source, {&term, 1}), epsilonFor(*source), expectationName);
    });
}

qreal calcExpecPauliStrSum(Qureg qureg, PauliStrSum sum) {
    return call(__func__, [&] {
        const Locked source(qureg);
        const std::vector<PauliTerm> terms = termsOf(sum, qureg.numQubits);
        checkHermitian(sum);
        return realPartOf(state::expectationOfPauliSum(*source, terms), epsilonFor(*source), expectationName);
    });
}

qcomp calcExpecNonHermitianPauliStrSum(Qureg qureg, PauliStrSum sum) {
    return call(__func__, [&] { return complexExpectation(qureg, sum); });
}

qreal calcExpecFullStateDiagMatr(Qureg qureg, FullStateDiagMatr matr) {
    return call(__func__, [&] { return realExpectation(qureg, matr, {}); });
}

qreal calcExpecFullStateDiagMatrPower(Qureg qureg, FullStateDiagMatr matr, qreal exponent) {
    return call(__func__, [&] { return realExpectation(qureg, matr, {.exponent = exponent, .isReal = true}); });
}

qcomp calcExpecNonHermitianFullStateDiagMatr(Qureg qureg, FullStateDiagMatr matr) {
    return call(__func__, [&] { return complexExpectation(qureg, matr, 1); });
}

qcomp calcExpecNonHermitianFullStateDiagMatrPower(Qureg qureg, FullStateDiagMatr matr, qcomp exponent) {
    return call(__func__, [&] { return complexExpectation(qureg, matr, exponent); });
}

qreal calcProbOfBasisState(Qureg qureg, qindex index) {
    return call(__func__, [&] {
        const Locked source(qureg);
        const Index size = powerOfTwo(qureg.numQubits);
        checkIndex(index, size, "basis state");
        return source->isDensityMatrix() ? state::amplitudeAt(*source, index * (size + 1)).real()
                                         : std::norm(state::amplitudeAt(*source, index));
    });
}

qreal calcProbOfQubitOutcome(Qureg qureg, int qubit, int outcome) {
    return call(__func__, [&] { return probabilityOfOutcome(qureg, &qubit, &outcome, 1); });
}

qreal calcProbOfMultiQubitOutcome(Qureg qureg, int* qubits, int* outcomes, int numQubits) {
    return call(__func__, [&] { return probabilityOfOutcome(qureg, qubits, outcomes, numQubits); });
}

qreal calcProbOfMultiQubitOutcome(Qureg qureg, std::vector<int> qubits, std::vector<int> outcomes) {
    return call(__func__, [&] {
        return probabilityOfOutcome(qureg, qubits.data(), outcomes.data(),
                                    commonLength(qubits, outcomes, "qubits and outcomes"));
    });
}

void calcProbsOfAllMultiQubitOutcomes(qreal* outcomeProbs, Qureg qureg, int* qubits, int numQubits) {
    call(__func__, [&] {
        const Locked source(qureg);
        checkTargets(*source, qubits, numQubits);
        state::probabilitiesOfAllOutcomes(*source, std::span(qubits, numQubits), nonNull(outcomeProbs, "outcomeProbs"));
    });
}

std::vector<qreal> calcProbsOfAllMultiQubitOutcomes(Qureg qureg, std::vector<int> qubits) {
    return call(__func__, [&] {
        const Locked source(qureg);
        checkTargets(*source, qubits.data(), lengthOf(qubits));
        checkFits(std::ldexp(sizeof(qreal), lengthOf(qubits)), Device::cpu, "vector of probabilities");
        std::vector<qreal> probabilities(powerOfTwo(lengthOf(qubits)));
        state::probabilitiesOfAllOutcomes(*source, qubits, probabilities.data());
        return probabilities;
    });
}

qreal calcTotalProb(Qureg qureg) {
    return call(__func__, [&] { return state::probabilityOf(*Locked(qureg)); });
}

qreal calcPurity(Qureg qureg) {
    return call(__func__, [&] { return state::purity(*Locked(qureg)); });
}

qcomp calcInnerProduct(Qureg qureg, Qureg other) {
    return call(__func__, [&] { return qcomp(Pair(qureg, other).innerProduct()); });
}

qreal calcFidelity(Qureg qureg, Qureg other) {
    return call(__func__, [&] { return Pair(qureg, other).fidelity(); });
}

qreal calcDistance(Qureg qureg, Qureg other) {
    return call(__func__, [&] { return Pair(qureg, other).distance(); });
}

Qureg calcPartialTrace(Qureg qureg, int* traceOutQubits, int numTraceQubits) {
    return call(__func__, [&] { return publish(traced(qureg, traceOutQubits, numTraceQubits, Listed::tracedOut)); });
}

Qureg calcPartialTrace(Qureg qureg, std::vector<int> traceOutQubits) {
    return call(__func__, [&] {
        return publish(traced(qureg, traceOutQubits.data(), lengthOf(traceOutQubits), Listed::tracedOut));
    });
}

Qureg calcReducedDensityMatrix(Qureg qureg, int* retainQubits, int numRetainQubits) {
    return call(__func__, [&] { return publish(traced(qureg, retainQubits, numRetainQubits, Listed::retained)); });
}

Qureg calcReducedDensityMatrix(Qureg qureg, std::vector<int> retainQubits) {
    return call(__func__,
                [&] { return publish(traced(qureg, retainQubits.data(), lengthOf(retainQubits), Listed::retained)); });
}

// The forms that C programs call: see c_complex.hpp.
namespace quest::c_forms {

extern "C" CComplex calcInnerProduct(Qureg qureg, Qureg other) {
    return toC(call(__func__, [&] { return qcomp(Pair(qureg, other).innerProduct()); }));
}

extern "C" CComplex calcExpecNonHermitianPauliStrSum(Qureg qureg, PauliStrSum sum) {
    return toC(call(__func__, [&] { return complexExpectation(qureg, sum); }));
}

extern "C" CComplex calcExpecNonHermitianFullStateDiagMatr(Qureg qureg, FullStateDiagMatr matr) {
    return toC(call(__func__, [&] { return complexExpectation(qureg, matr, 1); }));
}

extern "C" CComplex calcExpecNonHermitianFullStateDiagMatrPower(Qureg qureg, FullStateDiagMatr matr, qcomp exponent) {
    return toC(call(__func__, [&] { return complexExpectation(qureg, matr, exponent); }));
}

}  // namespace quest::c_forms
