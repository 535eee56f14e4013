/** @file
 * What Quantinuum's includes add to qelib1.inc.
 */
#pragma once

#include <string>

namespace quest::circuit {

/// OpenQASM 2 that defines the native gates of hqslib1.inc.
std::string quantinuumGates();

/// OpenQASM 2 that defines the directives of hqslib1_dev.inc. They only guide a device's scheduler, so they are empty.
std::string quantinuumDirectives();

}  // namespace quest::circuit
