/** @file
 * Exponentials of Pauli sums, by Trotter-Suzuki product formulas.
 *
 * The circuit is `reps` repetitions of the formula of the given `order`, which is 1 or even. With `permuteTerms`, the
 * terms are shuffled by the seeded generator before each repetition; it may be left out. The sum itself is never
 * changed.
 */
#ifndef QUEST_TROTTERISATION_H
#define QUEST_TROTTERISATION_H

#include "quest/include/paulis.h"
#include "quest/include/qureg.h"
#include "quest/include/types.h"

QUEST_BEGIN_C_LINKAGE

/// Approximates exp(+i angle H) for a Hermitian sum H. Unlike applyPauliGadget(), there is no minus sign and no half.
void applyTrotterizedPauliStrSumGadget(Qureg qureg, PauliStrSum sum, qreal angle, int order, int reps,
                                       bool permuteTerms QUEST_OR_FALSE);

/// applyTrotterizedPauliStrSumGadget() where `control` is 1.
void applyTrotterizedControlledPauliStrSumGadget(Qureg qureg, int control, PauliStrSum sum, qreal angle, int order,
                                                 int reps, bool permuteTerms QUEST_OR_FALSE);

/// applyTrotterizedPauliStrSumGadget() where every control is 1.
void applyTrotterizedMultiControlledPauliStrSumGadget(Qureg qureg, int* controls, int numControls, PauliStrSum sum,
                                                      qreal angle, int order, int reps,
                                                      bool permuteTerms QUEST_OR_FALSE);

/// applyTrotterizedPauliStrSumGadget() where each `controls[k]` is in `states[k]`.
void applyTrotterizedMultiStateControlledPauliStrSumGadget(Qureg qureg, int* controls, int* states, int numControls,
                                                           PauliStrSum sum, qreal angle, int order, int reps,
                                                           bool permuteTerms QUEST_OR_FALSE);

/// Approximates exp(+i angle H) for any sum and any complex angle.
void applyTrotterizedNonUnitaryPauliStrSumGadget(Qureg qureg, PauliStrSum sum, qcomp angle, int order, int reps,
                                                 bool permuteTerms QUEST_OR_FALSE);

/// Approximates exp(-i time H) for a Hermitian sum H.
void applyTrotterizedUnitaryTimeEvolution(Qureg qureg, PauliStrSum hamil, qreal time, int order, int reps,
                                          bool permuteTerms QUEST_OR_FALSE);

/// Approximates exp(-tau H) for a Hermitian sum H, without renormalising.
void applyTrotterizedImaginaryTimeEvolution(Qureg qureg, PauliStrSum hamil, qreal tau, int order, int reps,
                                            bool permuteTerms QUEST_OR_FALSE);

/// Evolves a density matrix by the Lindblad equation, with jump operators `jumps` at the rates `damps`.
void applyTrotterizedNoisyTimeEvolution(Qureg qureg, PauliStrSum hamil, qreal* damps, PauliStrSum* jumps, int numJumps,
                                        qreal time, int order, int reps, bool permuteTerms QUEST_OR_FALSE);

QUEST_END_C_LINKAGE

#ifdef __cplusplus

/** @name C++ only */

/// applyTrotterizedPauliStrSumGadget() where every control is 1.
void applyTrotterizedMultiControlledPauliStrSumGadget(Qureg qureg, std::vector<int> controls, PauliStrSum sum,
                                                      qreal angle, int order, int reps, bool permuteTerms = false);

/// applyTrotterizedPauliStrSumGadget() where each `controls[k]` is in `states[k]`.
void applyTrotterizedMultiStateControlledPauliStrSumGadget(Qureg qureg, std::vector<int> controls,
                                                           std::vector<int> states, PauliStrSum sum, qreal angle,
                                                           int order, int reps, bool permuteTerms = false);

#endif

#endif
