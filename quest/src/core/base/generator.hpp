/** @file
 * The library's seeded random generator. It is drawn from as in QuEST, so a seeded program keeps its outcomes.
 */
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/base/types.hpp"

namespace quest::generator {

enum class Origin : std::uint8_t { user, entropy };

void seed(std::span<const unsigned> values, Origin origin);
std::vector<unsigned> seeds();

/// Fresh seeds from the operating system.
std::vector<unsigned> entropy();

/// From now on, a forked child takes fresh seeds, unless the user has chosen them.
void keepForksIndependent();

/// Draws the `qreal` in [0, 1) that decides a measurement.
Real uniform();

/// A key for counter-based bulk randomness, such as a random state or a batch of shots.
std::uint64_t key();

void shuffle(std::span<Index> order);

/// One line of text, which docs/file-formats.md defines.
std::string describeState();

/// Throws InputError unless the text is from describeState(). The seeds then count as the user's.
void restoreState(std::string_view text);

/// Returns a function that restores the generator to its present state.
std::function<void()> bookmark();

}  // namespace quest::generator
