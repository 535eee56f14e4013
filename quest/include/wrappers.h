/** @file
 * The functions that return a qcomp, for C programs that include them by this name.
 */
#ifndef QUEST_WRAPPERS_H
#define QUEST_WRAPPERS_H

#include "quest/include/calculations.h"
#include "quest/include/qureg.h"

#endif
