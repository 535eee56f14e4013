/** @file
 * Decides when a program's register is exposed, from what quest/include/raw_amplitudes.h reports of its code.
 *
 * | Register                                            | Is exposed                                         |
 * |-----------------------------------------------------|----------------------------------------------------|
 * | On a CPU, if no code was compiled with that header  | From its creation                                  |
 * | Any, if code may use its field unannounced          | From its creation, or from that code's loading     |
 * | Distributed, if code names its field                | Likewise, since one rank cannot flush it alone     |
 * | Any other                                           | From the next use of that field, on any register   |
 *
 * A GPU register's field is `gpuAmps`; its `cpuAmps` is a mirror, which only the sync functions touch.
 */
#pragma once

#include "core/state/register.hpp"

namespace quest::api {

/// Call this as a register gets its handle. It is collective if the register is distributed.
void watchRawAccess(Register& created);

void stopWatchingRawAccess(const Register& destroyed);

}  // namespace quest::api
