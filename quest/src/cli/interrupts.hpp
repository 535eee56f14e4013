/** @file
 * Ctrl-C, and the other signals that ask the process to end.
 *
 * They keep their default action, which stops even a long kernel at once, except while there is a file to clean up.
 */
#pragma once

namespace quest::cli {

/// From now on, a signal is only noted. One that the process was told to ignore stays ignored.
void deferInterrupts();

bool wasInterrupted();

/// Restores the default action, and ends the process if a signal was noted.
void resumeInterrupts();

}  // namespace quest::cli
