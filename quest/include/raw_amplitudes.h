/** @file
 * Tells the library whether a program names `cpuAmps` or `gpuAmps`, so that it can queue gates wherever the program
 * could not see the difference. qureg.h includes this after it has declared those fields. Programs call nothing here.
 *
 * Each name becomes a macro for the same field, reached through a function, as `st_mtime` is a macro in POSIX. A
 * program that has other uses for the names can define QUEST_PLAIN_AMPS, and its gates are then applied at the call.
 */
#ifndef QUEST_RAW_AMPLITUDES_H
#define QUEST_RAW_AMPLITUDES_H

#include "quest/include/linkage.h"

QUEST_BEGIN_C_LINKAGE

// These run as a program or a shared object is loaded.

/// The code was compiled with this header, so the library will hear of its uses of the fields.
void questNoteHeader(void);

/// The code names the field, and calls questExposeAmps() before each use.
void questNoteCpuAmps(void);
void questNoteGpuAmps(void);

/// The code may use the field with no such call.
void questNotePlainCpuAmps(void);
void questNotePlainGpuAmps(void);

// These run at a use. `isGpu` chooses between the registers on a CPU and those on a GPU.

/// The address, which never changes, of the number of live registers that are not yet exposed.
const int* questGetNumUnexposed(int isGpu) QUEST_CONSTANT_RESULT;

/// Brings those registers up to date, and keeps them so after every later call.
void questExposeAmps(int isGpu);

QUEST_END_C_LINKAGE

#if defined(__GNUC__) && defined(__ELF__) && !defined(__NVCOMPILER) && !defined(QUEST_BUILDING_LIBRARY)

// Code that uses only the types need not link the library. Priority 101 precedes the program's own initialisers.
#pragma weak questNoteHeader
__attribute__((constructor(101))) static void questOnLoad(void) {
    void (*const noteHeader)(void) = questNoteHeader;
    if (!noteHeader) return;
#ifdef QUEST_PLAIN_AMPS
    questNotePlainCpuAmps();
    questNotePlainGpuAmps();
#else
    noteHeader();
#endif
}

#if defined(QUEST_PLAIN_AMPS)
#elif defined(__CUDACC__) || defined(__HIP__)

// A kernel cannot call the host, and the host's compiler never sees its body. But a device variable that the kernel
// instantiates is declared on the host too, and its type brings a function that runs at load time.
template <void (*note)(void)>
struct QuESTLoadHook {
    __attribute__((constructor, used)) static void run() { note(); }
};

template <void (*note)(void)>
__attribute__((device)) QuESTLoadHook<note> questLoadHook;

template <void (*note)(void)>
__attribute__((host)) __attribute__((device)) inline int questUseAmps() {
    (void)sizeof(QuESTLoadHook<note>);
    (void)&questLoadHook<note>;
    return 0;
}

#define cpuAmps cpuAmpsField.at[questUseAmps<questNotePlainCpuAmps>()]
#define gpuAmps gpuAmpsField.at[questUseAmps<questNotePlainGpuAmps>()]

#else

// The entry in .init_array is assembled only where the function is inlined, and so only if the field is named.
#define QUEST_DEFINE_USE(function, note, isGpu)                                                     \
    extern __inline__ __attribute__((gnu_inline, always_inline)) int function(void) {               \
        __asm__(".pushsection .init_array.00101,\"aw\"\n.balign 8\n.dc.a " #note "\n.popsection");  \
        if (__atomic_load_n(questGetNumUnexposed(isGpu), __ATOMIC_ACQUIRE)) questExposeAmps(isGpu); \
        return 0;                                                                                   \
    }
QUEST_DEFINE_USE(questUseCpuAmps, questNoteCpuAmps, 0)
QUEST_DEFINE_USE(questUseGpuAmps, questNoteGpuAmps, 1)
#undef QUEST_DEFINE_USE

#define cpuAmps cpuAmpsField.at[questUseCpuAmps()]
#define gpuAmps gpuAmpsField.at[questUseGpuAmps()]

#endif
#endif

#endif
