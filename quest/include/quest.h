/** @file
 * Everything that a program needs, in C11 or C++17 and later.
 */
#ifndef QUEST_QUEST_H
#define QUEST_QUEST_H

#include "quest/include/calculations.h"
#include "quest/include/channels.h"
#include "quest/include/config.h"
#include "quest/include/debug.h"
#include "quest/include/decoherence.h"
#include "quest/include/environment.h"
#include "quest/include/experimental.h"
#include "quest/include/initialisations.h"
#include "quest/include/matrices.h"
#include "quest/include/modes.h"
#include "quest/include/multiplication.h"
#include "quest/include/older.h"
#include "quest/include/operations.h"
#include "quest/include/paulis.h"
#include "quest/include/perftune.h"
#include "quest/include/precision.h"
#include "quest/include/qureg.h"
#include "quest/include/single_precision.h"
#include "quest/include/trotterisation.h"
#include "quest/include/types.h"
#include "quest/include/wrappers.h"

#endif
