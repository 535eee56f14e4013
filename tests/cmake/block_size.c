/* Prints the threads per block, and where the number came from. */
#include <stdio.h>

#include "circuit.h"
#include "quest.h"

static void print(const char* name) { printf("%s %s, ", getQuESTSetting(name), getQuESTSettingSource(name)); }

int main(void) {
    initCustomQuESTEnv(0, 0, 0);
    print("QUEST_DEFAULT_NUM_GPU_THREADS_PER_BLOCK");
    print("QUEST_GPU_THREADS_PER_BLOCK_SWAP_BITS");
    setQuESTNumGpuThreadsPerBlock(512);
    resetQuESTSetting("QUEST_DEFAULT_NUM_GPU_THREADS_PER_BLOCK");
    printf("then %d\n", getQuESTNumGpuThreadsPerBlock());
    finalizeQuESTEnv();
    return 0;
}
