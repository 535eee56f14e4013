// Never names a field itself, but may load a shared object that does.
#include <dlfcn.h>

#include "common.h"

int main(int argc, char** argv) {
    const Qureg qureg = startWith(argc, argv);
    printf("before: %s\n", fuses(qureg) ? "fused" : "eager");
    if (argc > 2) {
        applyPauliX(qureg, 3);
        void* const plugin = dlopen(argv[2], RTLD_NOW);
        check(plugin != NULL, "the shared object loads");
        qreal (*readAmp)(Qureg, qindex) = NULL;
        *(void**)&readAmp = dlsym(plugin, "readAmp");
        if (qureg.rank == 0) check(readAmp(qureg, 8) == 1, "it sees a gate from before it was loaded");
        applyPauliX(qureg, 0);
        if (qureg.rank == 0) check(readAmp(qureg, 9) == 1, "it sees a later gate");
    }
    finalizeQuESTEnv();
    return 0;
}
