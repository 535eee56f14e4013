/* A second file that includes quest.h, so that a definition in a header would fail to link. */
#include "quest.h"

void prepareBellState(Qureg qureg) {
    applyHadamard(qureg, 0);
    applyControlledPauliX(qureg, 0, 1);
}
