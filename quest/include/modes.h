/** @file
 * The value that leaves a deployment choice to the library. C programs write -1.
 */
#ifndef QUEST_MODES_H
#define QUEST_MODES_H

#include "quest/include/config.h"
#include "quest/include/linkage.h"

#ifdef __cplusplus

namespace modeflag {

/// -1: the library decides whether to use distribution, the GPU or threads.
extern int USE_AUTO;

}  // namespace modeflag

#endif

#endif
