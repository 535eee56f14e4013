// Names gpuAmps only in a kernel, which runs on a stream of the program's own. With UNNAMED, it names nothing.
#include "common.h"

__global__ void copyAmp(Qureg qureg, qindex index, qreal* out) {
#ifndef UNNAMED
    *out = reinterpret_cast<const qreal*>(qureg.gpuAmps)[2 * index];
#endif
}

int main(int argc, char** argv) {
    const Qureg qureg = startWith(argc, argv);
    printf("before: %s\n", fuses(qureg) ? "fused" : "eager");
#ifndef UNNAMED
    qreal* seen = nullptr;
    cudaStream_t stream = nullptr;
    check(cudaMallocHost(&seen, sizeof *seen) == cudaSuccess && cudaStreamCreate(&stream) == cudaSuccess, "CUDA works");
    applyPauliX(qureg, 3);
    applySwap(qureg, 3, 5);
    copyAmp<<<1, 1, 0, stream>>>(qureg, 32, seen);
    check(cudaStreamSynchronize(stream) == cudaSuccess && *seen == 1, "a kernel sees earlier gates");
#endif
    finalizeQuESTEnv();
    return 0;
}
