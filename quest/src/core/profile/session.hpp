/** @file
 * The process's one profile: starting it, stopping it and writing it. All but the two queries are collective.
 */
#pragma once

#include <memory>
#include <string_view>

#include "core/profile/profile.hpp"

namespace quest::profile {

struct Output {
    std::string (*format)(const Profile& profile);
    std::string path;  ///< Empty for standard error.
};

/// What a value of QUEST_PROFILE asks for; nothing if it is blank or 0. Throws InputError, which begins with `subject`
/// if the value is not understood, unless the file can be written.
std::optional<Output> checkOutput(std::string_view destination, const char* subject);

void start(bool usesGpu);

/// Throws InputError if none is being recorded.
void stop();

bool isRecording();

/// The profile that was stopped last, or null.
std::shared_ptr<const Profile> last();

void write(const Profile& profile, const Output& output);

/// Has `end` write a profile, and starts one if there is an output and none is running.
void recordUntilEnd(std::optional<Output> output, bool usesGpu);
void end();

}  // namespace quest::profile
