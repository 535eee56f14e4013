/** @file
 * What lets one declaration serve C and C++. These macros are for the headers, not for programs.
 */
#ifndef QUEST_LINKAGE_H
#define QUEST_LINKAGE_H

#ifdef __cplusplus
#define QUEST_BEGIN_C_LINKAGE extern "C" {
#define QUEST_END_C_LINKAGE }
// Follows a final flag that QuEST 4.3 added, so that older calls compile. older.h does the same for C.
#define QUEST_OR_FALSE = false
#else
#define QUEST_BEGIN_C_LINKAGE
#define QUEST_END_C_LINKAGE
#define QUEST_OR_FALSE
#endif

// Lets the compiler move a call out of a loop.
#ifdef __GNUC__
#define QUEST_CONSTANT_RESULT __attribute__((const))
#else
#define QUEST_CONSTANT_RESULT
#endif

#endif
