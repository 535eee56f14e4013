/** @file
 * How this copy of the library was built. Every switch, such as QUEST_COMPILE_CUDA, is defined as 0 or 1.
 */
#ifndef QUEST_CONFIG_H
#define QUEST_CONFIG_H

// CMake writes this file at the top of the build folder, and installs it here. It cannot write quest/include/config.h
// there, since `quest` is the command.
#include "quest_config.h"

#endif
