/** @file
 * Holds the entries of the tuning profile that apply to this machine.
 *
 * Ranks must plan alike. So all of them use the root's tuning profile, and use an entry only if all have its device.
 */
#pragma once

#include "tuning/profile_text.hpp"

namespace quest::tuning {

inline constexpr const char* profileVariable = "QUEST_TUNING_PROFILE";

enum class GpuUse : std::uint8_t { used, declined, absent };

/// Loads the tuning profile that the environment variable names. It is collective.
void start(GpuUse gpu);

/// `request` is a path, "none", or blank for the compiled tuning profile. It is collective. A failure changes nothing.
void load(std::string_view request);

/// The device's name if it is the same on every rank, and otherwise blank. It is collective.
std::string commonModel(Device device);

/// A path, "compiled", "tuneQuEST" or "none". The text is valid until the tuning profile changes.
const char* origin();

std::vector<Entry> entriesInForce();

/// Adds the entries that tuning has found to those in force.
void adopt(std::span<const Entry> found);

/// While it lives, its values override those of the tuning profile.
class Experiment {
public:
    explicit Experiment(const settings::Tuned& tuned);
    Experiment(const Experiment&) = delete;
    Experiment& operator=(const Experiment&) = delete;
    ~Experiment();
};

}  // namespace quest::tuning
