/** @file
 * A plain ShotRunner on the oracle, which simulates one member after another.
 */
#pragma once

#include "core/backend/shot_batch.hpp"

namespace quest::test {

/// The circuit must outlive the runner.
std::unique_ptr<ShotRunner> makeOracleShotRunner(const ShotCircuit& circuit, Index chunkSize = 64);

}  // namespace quest::test
