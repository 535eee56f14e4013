#include "quest/include/trotterisation.h"

#include "api/support/boundary.hpp"
#include "api/support/check_arguments.hpp"
#include "api/support/check_operators.hpp"
#include "api/support/check_registers.hpp"
#include "api/support/handles.hpp"
#include "api/support/pauli_sums.hpp"
#include "core/base/errors.hpp"
#include "core/operations/trotter.hpp"
#include "core/state/capacity.hpp"

using namespace quest;
using namespace quest::api;

namespace {

using trotter::Formula;

enum class Coefficients : std::uint8_t { real, complex };

std::vector<PauliTerm> checkedTerms(const Register& target, const PauliStrSum& sum, Coefficients allowed) {
    std::vector<PauliTerm> terms = termsOf(sum, target.numQubits());
    for (const PauliTerm& term : terms) checkFinite(term.weight, "coefficient of a term");
    if (allowed == Coefficients::real) checkHermitian(sum);
    return terms;
}

void checkFormula(Formula formula, Complex angle) {
    checkFinite(angle, "angle or time");
    checkAlways(formula.order == 1 || (formula.order > 0 && formula.order % 2 == 0),
                "The Trotter order is {}. Make it 1, or positive and even.", formula.order);
    checkIfValidating(formula.numRepetitions >= 1, "The number of repetitions is {}. Make it at least 1.",
                      formula.numRepetitions);
}

auto shufflerFor(const Register& target) {
    return [&target](std::span<Index> order) { target.shuffle(order); };
}

/// The planner polls for interrupts only between its passes, and factors that are wide or merge in the queue cause
/// none.
void pollInterrupt(const Register& target) {
    if (!target.isDistributed()) throwIfInterrupted();
}

/// Approximates exp(i angle sum).
void exponentiate(const Qureg& qureg, ControlList given, const PauliStrSum& sum, Complex angle, Formula formula,
                  Coefficients allowed = Coefficients::real) {
    const Locked target(qureg);
    const std::vector<PauliTerm> terms = checkedTerms(*target, sum, allowed);
    const PauliMasks all = unionOf(terms);
    const Controls controls = checkControls(*target, given, all.x | all.z);
    checkFormula(formula, angle);
    target->fuse([&] {
        trotter::expand(terms, angle, formula, controls, shufflerFor(*target), [&](Operation factor) {
            pollInterrupt(*target);
            target->apply(std::move(factor));
        });
    });
}

std::vector<trotter::Jump> checkedJumps(const Register& target, const qreal* damps, const PauliStrSum* jumps,
                                        int count) {
    checkAlways(count >= 0, "The number of jump operators is {}. Make it at least 0.", count);
    std::vector<trotter::Jump> checked;
    checked.reserve(std::min(count, maxIndexBits));
    for (int k = 0; k < count; k++)
        checked.push_back({0, checkedTerms(target, nonNull(jumps, "jumps")[k], Coefficients::complex)});
    for (int k = 0; k < count; k++) {
        const Real rate = checked[k].rate = nonNull(damps, "damps")[k];
        checkFinite(rate, "damping rate");
        checkProperty("A damping rate is negative", [&] { return rate >= -validation::epsilon(); });
    }
    return checked;
}

}  // namespace

void applyTrotterizedPauliStrSumGadget(Qureg qureg, PauliStrSum sum, qreal angle, int order, int reps,
                                       bool permuteTerms) {
    call(__func__, [&] { exponentiate(qureg, {}, sum, angle, {order, reps, permuteTerms}); });
}

void applyTrotterizedControlledPauliStrSumGadget(Qureg qureg, int control, PauliStrSum sum, qreal angle, int order,
                                                 int reps, bool permuteTerms) {
    call(__func__, [&] { exponentiate(qureg, {&control, nullptr, 1}, sum, angle, {order, reps, permuteTerms}); });
}

void applyTrotterizedMultiControlledPauliStrSumGadget(Qureg qureg, int* controls, int numControls, PauliStrSum sum,
                                                      qreal angle, int order, int reps, bool permuteTerms) {
    call(__func__,
         [&] { exponentiate(qureg, {controls, nullptr, numControls}, sum, angle, {order, reps, permuteTerms}); });
}

void applyTrotterizedMultiControlledPauliStrSumGadget(Qureg qureg, std::vector<int> controls, PauliStrSum sum,
                                                      qreal angle, int order, int reps, bool permuteTerms) {
    call(__func__, [&] {
        exponentiate(qureg, {controls.data(), nullptr, lengthOf(controls)}, sum, angle, {order, reps, permuteTerms});
    });
}

void applyTrotterizedMultiStateControlledPauliStrSumGadget(Qureg qureg, int* controls, int* states, int numControls,
                                                           PauliStrSum sum, qreal angle, int order, int reps,
                                                           bool permuteTerms) {
    call(__func__,
         [&] { exponentiate(qureg, {controls, states, numControls}, sum, angle, {order, reps, permuteTerms}); });
}

void applyTrotterizedMultiStateControlledPauliStrSumGadget(Qureg qureg, std::vector<int> controls,
                                                           std::vector<int> states, PauliStrSum sum, qreal angle,
                                                           int order, int reps, bool permuteTerms) {
    call(__func__,
         [&] { exponentiate(qureg, controlListOf(controls, states), sum, angle, {order, reps, permuteTerms}); });
}

void applyTrotterizedNonUnitaryPauliStrSumGadget(Qureg qureg, PauliStrSum sum, qcomp angle, int order, int reps,
                                                 bool permuteTerms) {
    call(__func__, [&] { exponentiate(qureg, {}, sum, angle, {order, reps, permuteTerms}, Coefficients::complex); });
}

void applyTrotterizedUnitaryTimeEvolution(Qureg qureg, PauliStrSum hamil, qreal time, int order, int reps,
                                          bool permuteTerms) {
    call(__func__, [&] { exponentiate(qureg, {}, hamil, -time, {order, reps, permuteTerms}); });
}

void applyTrotterizedImaginaryTimeEvolution(Qureg qureg, PauliStrSum hamil, qreal tau, int order, int reps,
                                            bool permuteTerms) {
    call(__func__, [&] { exponentiate(qureg, {}, hamil, {0, tau}, {order, reps, permuteTerms}); });
}

void applyTrotterizedNoisyTimeEvolution(Qureg qureg, PauliStrSum hamil, qreal* damps, PauliStrSum* jumps, int numJumps,
                                        qreal time, int order, int reps, bool permuteTerms) {
    call(__func__, [&] {
        const Locked density(qureg);
        checkDensityMatrix(*density);
        const std::vector<PauliTerm> terms = checkedTerms(*density, hamil, Coefficients::real);
        const Formula formula{order, reps, permuteTerms};
        checkFormula(formula, time);
        const std::vector<PauliTerm> generator = trotter::lindbladian(
            terms, checkedJumps(*density, damps, jumps, numJumps), qureg.numQubits, availableBytes(Device::cpu));
        density->fuse([&] {
            trotter::expand(generator, {0, -time}, formula, {}, shufflerFor(*density), [&](Operation factor) {
                pollInterrupt(*density);
                density->applyToVector(std::move(factor));
            });
        });
    });
}
