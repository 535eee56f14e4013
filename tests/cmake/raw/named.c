// Reads and writes cpuAmps with no sync.
#include "common.h"

int main(int argc, char** argv) {
    const Qureg qureg = startWith(argc, argv);
    const qindex own = qureg.numAmpsPerNode;
    const bool isLast = qureg.rank == qureg.numNodes - 1;
    printf("before: %s\n", fuses(qureg) ? "fused" : "eager");

    // Only one rank looks, which it could not do alone if gates were queued.
    applyPauliX(qureg, 3);
    applySwap(qureg, 3, 5);
    if (qureg.rank == 0) check(*realAt(qureg.cpuAmps, 32) == 1, "the first read sees earlier gates");

    qcomp* const kept = qureg.cpuAmps;
    applySwap(qureg, 5, numQubits - 1);
    if (isLast) check(*realAt(kept, (1 << (numQubits - 1)) % own) == 1, "a kept pointer sees a later gate");

    memset((void*)kept, 0, own * sizeof(qcomp));
    if (qureg.rank == 0) *realAt(kept, 6) = 1;
    applyPauliX(qureg, 0);
    check(calcProbOfBasisState(qureg, 7) == 1, "a gate follows a write");

    const Qureg later = createCloneQureg(qureg);
    printf("later: %s\n", fuses(later) ? "fused" : "eager");
    applyPauliX(later, 1);
    if (later.rank == 0) check(*realAt(later.cpuAmps, 5) == 1, "a later register is seen too");
    finalizeQuESTEnv();
    return 0;
}
