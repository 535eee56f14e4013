#include "quest/include/older.h"

#include "api/families.hpp"
#include "api/support/boundary.hpp"
#include "api/support/check_arguments.hpp"
#include "api/support/check_registers.hpp"
#include "api/support/handles.hpp"

using namespace quest;
using namespace quest::api;

void setSeeds(unsigned* seeds, int numSeeds) {
    const Alias alias(__func__);
    setQuESTSeeds(seeds, numSeeds);
}

void setSeedsToDefault() {
    const Alias alias(__func__);
    setQuESTSeedsToDefault();
}

int getNumSeeds() {
    const Alias alias(__func__);
    return getQuESTNumSeeds();
}

void getSeeds(unsigned* seeds) {
    const Alias alias(__func__);
    getQuESTSeeds(seeds);
}

void setInputErrorHandler(void (*callback)(const char* func, const char* msg)) {
    const Alias alias(__func__);
    setQuESTInputErrorHandler(callback);
}

void setValidationOn() {
    const Alias alias(__func__);
    setQuESTValidationOn();
}

void setValidationOff() {
    const Alias alias(__func__);
    setQuESTValidationOff();
}

void setValidationEpsilon(qreal eps) {
    const Alias alias(__func__);
    setQuESTValidationEpsilon(eps);
}

void setValidationEpsilonToDefault() {
    const Alias alias(__func__);
    setQuESTValidationEpsilonToDefault();
}

qreal getValidationEpsilon() {
    const Alias alias(__func__);
    return getQuESTValidationEpsilon();
}

void setMaxNumReportedItems(qindex numRows, qindex numCols) {
    const Alias alias(__func__);
    setQuESTMaxNumReportedItems(numRows, numCols);
}

void setMaxNumReportedSigFigs(int numSigFigs) {
    const Alias alias(__func__);
    setQuESTMaxNumReportedSigFigs(numSigFigs);
}

void setNumReportedNewlines(int numNewlines) {
    const Alias alias(__func__);
    setQuESTNumReportedNewlines(numNewlines);
}

void setReportedPauliChars(const char* paulis) {
    const Alias alias(__func__);
    setQuESTReportedPauliChars(paulis);
}

void setReportedPauliStrStyle(int style) {
    const Alias alias(__func__);
    setQuESTReportedPauliStrStyle(style);
}

qindex getGpuCacheSize() {
    const Alias alias(__func__);
    return getQuESTGpuCacheSize();
}

void clearGpuCache() {
    const Alias alias(__func__);
    clearQuESTGpuCache();
}

void getEnvironmentString(char str[200]) {
    const Alias alias(__func__);
    getQuESTEnvironmentString(str);
}

void setSeeds(std::vector<unsigned> seeds) {
    const Alias alias(__func__);
    setQuESTSeeds(std::move(seeds));
}

std::vector<unsigned> getSeeds() {
    const Alias alias(__func__);
    return getQuESTSeeds();
}

// NOLINTBEGIN(bugprone-macro-parentheses)

#define QUEST_MULTIPLY(G, PARAMETERS, ARGUMENTS)             \
    void multiply##G(Qureg qureg, QUEST_UNPACK PARAMETERS) { \
        const Alias alias(__func__);                         \
        leftapply##G(qureg, QUEST_UNPACK ARGUMENTS);         \
    }

#define QUEST_MULTIPLY_LIST(G, PARAMETERS, ARGUMENTS)                         \
    QUEST_MULTIPLY(G, (int* targets, int numTargets QUEST_UNPACK PARAMETERS), \
                   (targets, numTargets QUEST_UNPACK ARGUMENTS))              \
    QUEST_MULTIPLY(G, (std::vector<int> targets QUEST_UNPACK PARAMETERS), (std::move(targets) QUEST_UNPACK ARGUMENTS))

// NOLINTEND(bugprone-macro-parentheses)

QUEST_SHARED_FAMILIES(QUEST_MULTIPLY)
QUEST_FULL_STATE_FAMILIES(QUEST_MULTIPLY)
QUEST_LIST_FAMILIES(QUEST_MULTIPLY_LIST)
QUEST_MULTIPLY(PauliStrSum, (PauliStrSum sum, Qureg workspace), (sum, workspace))

void setQuregToSuperposition(qcomp facOut, Qureg out, qcomp fac1, Qureg qureg1, qcomp fac2, Qureg qureg2) {
    const bool isStateVector = call(__func__, [&] {
        checkStateVector(*Locked(out));
        return true;
    });
    const Alias alias(__func__);
    if (isStateVector) setQuregToWeightedSum(out, {facOut, fac1, fac2}, {out, qureg1, qureg2});
}

void applyMultiStateControlledCompMatr2(Qureg qureg, std::vector<int> controls, std::vector<int> states,
                                        int numControls, int target1, int target2, CompMatr2 matrix) {
    if (lengthsAgree(__func__, controls.size(), numControls, "given and stated controls"))
        applyMultiStateControlledCompMatr2(qureg, std::move(controls), std::move(states), target1, target2, matrix);
}

void applyMultiStateControlledSqrtSwap(Qureg qureg, std::vector<int> controls, std::vector<int> states, int numControls,
                                       int qubit1, int qubit2) {
    if (lengthsAgree(__func__, controls.size(), numControls, "given and stated controls"))
        applyMultiStateControlledSqrtSwap(qureg, std::move(controls), std::move(states), qubit1, qubit2);
}
