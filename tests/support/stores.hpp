/** @file
 * Moves the oracle's vectors in and out of a back end's store.
 */
#pragma once

#include "core/backend/store.hpp"
#include "support/oracle_algebra.hpp"

namespace quest::test {

void setContents(Store& store, const oracle::Vector& amps);
oracle::Vector contentsOf(Store& store);

/// The rounding that a few hundred operations may cause.
oracle::Real toleranceOf(Precision precision);

}  // namespace quest::test
