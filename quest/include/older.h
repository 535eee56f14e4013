/** @file
 * Names and signatures from QuEST 4.2.
 *
 * A program that uses one of these names for something else defines `QUEST_OMIT_OLDER_NAMES` before it includes
 * quest.h.
 */
#ifndef QUEST_OLDER_H
#define QUEST_OLDER_H

#include "quest/include/debug.h"
#include "quest/include/operations.h"
#include "quest/include/trotterisation.h"

#ifndef QUEST_OMIT_OLDER_NAMES

QUEST_BEGIN_C_LINKAGE

/** @name Renamed in QuEST 4.3 */

/// The older name of setQuESTSeeds().
void setSeeds(unsigned* seeds, int numSeeds);

/// The older name of setQuESTSeedsToDefault().
void setSeedsToDefault(void);

/// The older name of getQuESTNumSeeds().
int getNumSeeds(void);

/// The older name of getQuESTSeeds().
void getSeeds(unsigned* seeds);

/// The older name of setQuESTInputErrorHandler().
void setInputErrorHandler(void (*callback)(const char* func, const char* msg));

/// The older name of setQuESTValidationOn().
void setValidationOn(void);

/// The older name of setQuESTValidationOff().
void setValidationOff(void);

/// The older name of setQuESTValidationEpsilon().
void setValidationEpsilon(qreal eps);

/// The older name of setQuESTValidationEpsilonToDefault().
void setValidationEpsilonToDefault(void);

/// The older name of getQuESTValidationEpsilon().
qreal getValidationEpsilon(void);

/// The older name of setQuESTMaxNumReportedItems().
void setMaxNumReportedItems(qindex numRows, qindex numCols);

/// The older name of setQuESTMaxNumReportedSigFigs().
void setMaxNumReportedSigFigs(int numSigFigs);

/// The older name of setQuESTNumReportedNewlines().
void setNumReportedNewlines(int numNewlines);

/// The older name of setQuESTReportedPauliChars().
void setReportedPauliChars(const char* paulis);

/// The older name of setQuESTReportedPauliStrStyle().
void setReportedPauliStrStyle(int style);

/// The older name of getQuESTGpuCacheSize().
qindex getGpuCacheSize(void);

/// The older name of clearQuESTGpuCache().
void clearGpuCache(void);

/// The older name of getQuESTEnvironmentString().
void getEnvironmentString(char str[200]);

QUEST_END_C_LINKAGE

#ifdef __cplusplus

/** @name C++ only */

/// The older name of setQuESTSeeds().
void setSeeds(std::vector<unsigned> seeds);

/// The older name of getQuESTSeeds().
std::vector<unsigned> getSeeds();

/// The form with a redundant `numControls`, which must be the vectors' length.
void applyMultiStateControlledCompMatr2(Qureg qureg, std::vector<int> controls, std::vector<int> states,
                                        int numControls, int target1, int target2, CompMatr2 matrix);

/// The form with a redundant `numControls`, which must be the vectors' length.
void applyMultiStateControlledSqrtSwap(Qureg qureg, std::vector<int> controls, std::vector<int> states, int numControls,
                                       int qubit1, int qubit2);

#else

// Before QuEST 4.3 these had no final flag. Each macro appends `false`, which the ellipsis swallows if the flag was
// given. Counting the macro's arguments would go wrong at the commas of a compound literal.

static inline void quest_applyQuantumFourierTransform(Qureg qureg, int* targets, int numTargets, bool inverse, ...) {
    applyQuantumFourierTransform(qureg, targets, numTargets, inverse);
}
#define applyQuantumFourierTransform(...) quest_applyQuantumFourierTransform(__VA_ARGS__, false)

static inline void quest_applyFullQuantumFourierTransform(Qureg qureg, bool inverse, ...) {
    applyFullQuantumFourierTransform(qureg, inverse);
}
#define applyFullQuantumFourierTransform(...) quest_applyFullQuantumFourierTransform(__VA_ARGS__, false)

static inline void quest_applyTrotterizedPauliStrSumGadget(Qureg qureg, PauliStrSum sum, qreal angle, int order,
                                                           int reps, bool permuteTerms, ...) {
    applyTrotterizedPauliStrSumGadget(qureg, sum, angle, order, reps, permuteTerms);
}
#define applyTrotterizedPauliStrSumGadget(...) quest_applyTrotterizedPauliStrSumGadget(__VA_ARGS__, false)

static inline void quest_applyTrotterizedControlledPauliStrSumGadget(Qureg qureg, int control, PauliStrSum sum,
                                                                     qreal angle, int order, int reps,
                                                                     bool permuteTerms, ...) {
    applyTrotterizedControlledPauliStrSumGadget(qureg, control, sum, angle, order, reps, permuteTerms);
}
#define applyTrotterizedControlledPauliStrSumGadget(...) \
    quest_applyTrotterizedControlledPauliStrSumGadget(__VA_ARGS__, false)

static inline void quest_applyTrotterizedMultiControlledPauliStrSumGadget(Qureg qureg, int* controls, int numControls,
                                                                          PauliStrSum sum, qreal angle, int order,
                                                                          int reps, bool permuteTerms, ...) {
    applyTrotterizedMultiControlledPauliStrSumGadget(qureg, controls, numControls, sum, angle, order, reps,
                                                     permuteTerms);
}
#define applyTrotterizedMultiControlledPauliStrSumGadget(...) \
    quest_applyTrotterizedMultiControlledPauliStrSumGadget(__VA_ARGS__, false)

static inline void quest_applyTrotterizedMultiStateControlledPauliStrSumGadget(Qureg qureg, int* controls, int* states,
                                                                               int numControls, PauliStrSum sum,
                                                                               qreal angle, int order, int reps,
                                                                               bool permuteTerms, ...) {
    applyTrotterizedMultiStateControlledPauliStrSumGadget(qureg, controls, states, numControls, sum, angle, order, reps,
                                                          permuteTerms);
}
#define applyTrotterizedMultiStateControlledPauliStrSumGadget(...) \
    quest_applyTrotterizedMultiStateControlledPauliStrSumGadget(__VA_ARGS__, false)

static inline void quest_applyTrotterizedNonUnitaryPauliStrSumGadget(Qureg qureg, PauliStrSum sum, qcomp angle,
                                                                     int order, int reps, bool permuteTerms, ...) {
    applyTrotterizedNonUnitaryPauliStrSumGadget(qureg, sum, angle, order, reps, permuteTerms);
}
#define applyTrotterizedNonUnitaryPauliStrSumGadget(...) \
    quest_applyTrotterizedNonUnitaryPauliStrSumGadget(__VA_ARGS__, false)

static inline void quest_applyTrotterizedUnitaryTimeEvolution(Qureg qureg, PauliStrSum hamil, qreal time, int order,
                                                              int reps, bool permuteTerms, ...) {
    applyTrotterizedUnitaryTimeEvolution(qureg, hamil, time, order, reps, permuteTerms);
}
#define applyTrotterizedUnitaryTimeEvolution(...) quest_applyTrotterizedUnitaryTimeEvolution(__VA_ARGS__, false)

static inline void quest_applyTrotterizedImaginaryTimeEvolution(Qureg qureg, PauliStrSum hamil, qreal tau, int order,
                                                                int reps, bool permuteTerms, ...) {
    applyTrotterizedImaginaryTimeEvolution(qureg, hamil, tau, order, reps, permuteTerms);
}
#define applyTrotterizedImaginaryTimeEvolution(...) quest_applyTrotterizedImaginaryTimeEvolution(__VA_ARGS__, false)

static inline void quest_applyTrotterizedNoisyTimeEvolution(Qureg qureg, PauliStrSum hamil, qreal* damps,
                                                            PauliStrSum* jumps, int numJumps, qreal time, int order,
                                                            int reps, bool permuteTerms, ...) {
    applyTrotterizedNoisyTimeEvolution(qureg, hamil, damps, jumps, numJumps, time, order, reps, permuteTerms);
}
#define applyTrotterizedNoisyTimeEvolution(...) quest_applyTrotterizedNoisyTimeEvolution(__VA_ARGS__, false)

#endif

#endif

#endif
