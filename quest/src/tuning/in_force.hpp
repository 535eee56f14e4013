/** @file
 * The tuning profile in force: those of its entries that are for this machine.
 *
 * Ranks must plan alike, so all take the root's profile, and an entry only if all have its device.
 */
#pragma once

#include "tuning/profile_text.hpp"

namespace quest::tuning {

inline constexpr const char* profileVariable = "QUEST_TUNING_PROFILE";

enum class GpuUse : std::uint8_t { used, declined, absent };

/// Loads the profile that the variable names. It is collective.
void start(GpuUse gpu);

/// `request` is a path, "none", or blank for the compiled profile. It is collective, and all or nothing.
void load(std::string_view request);

/// The name that the device has on every rank, or blank. It is collective.
std::string commonModel(Device device);

/// A path, "compiled", "tuneQuEST" or "none". It lasts until the profile changes.
const char* origin();

std::vector<Entry> entriesInForce();

/// Adds what tuning has found.
void adopt(std::span<const Entry> found);

/// Puts values in force, above the profile's, while it lives.
class Experiment {
public:
    explicit Experiment(const settings::Tuned& tuned);
    Experiment(const Experiment&) = delete;
    Experiment& operator=(const Experiment&) = delete;
    ~Experiment();
};

}  // namespace quest::tuning
