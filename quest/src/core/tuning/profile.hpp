/** @file
 * The text of a tuning profile. docs/file-formats.md describes it.
 */
#pragma once

#include <span>
#include <string>

#include "core/settings/tuned.hpp"

namespace quest::tuning {

/// Room for about 3,000 entries.
inline constexpr std::size_t maxProfileBytes = std::size_t{1} << 20;

struct Entry {
    std::string model;  ///< Of the device.
    settings::Tuned tuned;
    double secondsBefore = 0;  ///< These two are for people to read, and 0 if nothing was measured.
    double secondsAfter = 0;
};

/// Throws InputError, in which `name` stands for the profile.
std::vector<Entry> parseProfile(std::string_view text, const std::string& name);

std::string textOf(std::span<const Entry> entries);

/// Appends the additions, each in place of any entry for its device, model, precision and size.
void merge(std::vector<Entry>& entries, std::span<const Entry> additions);

/// Such as "gpu, double, 26 qubits".
std::string describeKey(const settings::Tuned& tuned);

/// "NAME=VALUE" for each value that is given, between spaces.
std::string describeValues(const settings::Layer& values);

}  // namespace quest::tuning
