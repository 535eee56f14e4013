/** @file
 * Starts, stops and writes the process's profiles: one of a part of the program, and one of the whole run. All but
 * the two queries are collective.
 */
#pragma once

#include <memory>
#include <string_view>

#include "profiling/profile.hpp"

namespace quest::profile {

struct Output {
    std::string (*format)(const Profile& profile);
    std::string path;  ///< Empty for standard error.
};

/// The output that a value of QUEST_PROFILE asks for, or nothing if it is blank or 0. Throws InputError if the file
/// cannot be written, or if the value is not understood, in which case the message begins with `subject`.
std::optional<Output> checkOutput(std::string_view destination, const char* subject);

void start(bool usesGpu);

/// Stops the profile of a part, or else that of the whole run. Throws InputError if neither is being recorded.
void stop();

bool isRecording();

/// The profile that was stopped last, or null.
std::shared_ptr<const Profile> last();

void write(const Profile& profile, const Output& output);

/// Has `end` write the profile of the whole run, which starts now if there is an output and it has not started.
void recordUntilEnd(std::optional<Output> output, bool usesGpu);
void end();

}  // namespace quest::profile
