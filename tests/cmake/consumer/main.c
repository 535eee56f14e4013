#include <math.h>
#include <stdio.h>

#include "quest.h"

void prepareBellState(Qureg qureg);

int main(void) {
    initQuESTEnv();
    Qureg qureg = createQureg(2);
    prepareBellState(qureg);
    const double amplitude = creal(getQuregAmp(qureg, 3));
    printf("QuEST %s API: the amplitude of |11> is %f\n", QUEST_VERSION_STRING, amplitude);
    destroyQureg(qureg);
    finalizeQuESTEnv();
    return fabs(2 * amplitude * amplitude - 1) < 1e-6 ? 0 : 1;
}
