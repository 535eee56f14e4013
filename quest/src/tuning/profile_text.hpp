/** @file
 * The text of a tuning profile. docs/file-formats.md describes it.
 */
#pragma once

#include <span>
#include <string>

#include "core/runtime/setting_table.hpp"

namespace quest::tuning {

/// This leaves room for about 3,000 entries.
inline constexpr std::size_t maxProfileBytes = std::size_t{1} << 20;

struct Entry {
    std::string model;  ///< The device's name.
    settings::Tuned tuned;
    double secondsBefore = 0;  ///< These two are for people to read, and 0 if nothing was measured.
    double secondsAfter = 0;
};

/// Throws InputError, in which `name` stands for the tuning profile.
std::vector<Entry> parseProfile(std::string_view text, const std::string& name);

/// Whether the text claims to be a tuning profile, even a damaged one.
bool claimsToBeProfile(std::string_view text);

/// These give the text of a whole tuning profile, and of one entry.
std::string textOf(std::span<const Entry> entries);
std::string textOf(const Entry& entry);

/// Whether two entries are for the same device, model, precision and size.
bool haveSameKey(const Entry& first, const Entry& second);

/// Appends the additions, each in place of any entry with the same key.
void merge(std::vector<Entry>& entries, std::span<const Entry> additions);

/// Such as "gpu, double, 26 qubits".
std::string describeKey(const settings::Tuned& tuned);

/// "NAME=VALUE" for each value that is given, separated by spaces.
std::string describeValues(const settings::Layer& values);

}  // namespace quest::tuning
