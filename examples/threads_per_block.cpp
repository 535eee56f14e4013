// Sets the GPU's threads per block, then applies a 24-qubit Fourier transform. It also runs without a GPU.
#include <iostream>

#include "quest.h"

int main() {
    initQuESTEnv();
    reportQuESTEnv();

    std::cout << "Threads per block at first: " << getQuESTNumGpuThreadsPerBlock() << "\n";
    const int oneWarp = QUEST_COMPILE_HIP ? 64 : 32;
    setQuESTNumGpuThreadsPerBlock(oneWarp);
    std::cout << "Threads per block now: " << getQuESTNumGpuThreadsPerBlock() << "\n\n";

    Qureg qureg = createForcedQureg(24);
    initPlusState(qureg);
    reportQureg(qureg);

    applyFullQuantumFourierTransform(qureg, false);
    reportQureg(qureg);

    // The transform of a uniform superposition is the zero state.
    const bool isRight = std::abs(getQuregAmp(qureg, 0) - 1) < 1e-4 && getQuESTNumGpuThreadsPerBlock() == oneWarp;

    destroyQureg(qureg);
    finalizeQuESTEnv();
    return isRight ? 0 : 1;
}
