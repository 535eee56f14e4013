/** @file
 * The QUEST_VERSION macros, under the header name that QuEST 4.0 and 4.1 gave them.
 */
#ifndef QUEST_VERSION_H
#define QUEST_VERSION_H

#include "quest/include/config.h"

#endif
