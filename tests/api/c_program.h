/** @file
 * A C11 program of two files that both include quest.h. Each function returns the line of its first failed check, or 0.
 */
#ifndef QUEST_TESTS_C_PROGRAM_H
#define QUEST_TESTS_C_PROGRAM_H

#ifdef __cplusplus
extern "C" {
#else
#include "quest.h"

#define CHECK_CLOSE(actual, expected) \
    if (!(cabsl((long double _Complex)(actual) - (expected)) < 1e-5L)) return __LINE__
#endif

int checkMatrixMacros(void);
int checkChannelMacros(void);
int checkPauliMacros(void);
int checkComplexResults(void);
int checkComplexCallbacks(void);
int checkOlderArgumentLists(void);
void reportScalarsFromC(void);

#ifdef __cplusplus
}
#endif

#endif
