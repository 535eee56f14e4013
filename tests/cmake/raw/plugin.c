// A shared object that reads cpuAmps.
#include "common.h"

qreal readAmp(Qureg qureg, qindex index) { return *realAt(qureg.cpuAmps, index); }
