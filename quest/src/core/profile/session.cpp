#include "core/profile/session.hpp"

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <filesystem>

#include "core/backend/backends.hpp"
#include "core/distribution/ranks.hpp"
#include "core/files/atomic_file.hpp"
#include "core/profile/formats.hpp"
#include "core/profile/recorder.hpp"
#include "core/reports/output.hpp"
#include "core/tuning/saving.hpp"
#include "core/validation/checks.hpp"

namespace quest::profile {

namespace {

struct Format {
    std::string_view ending;
    std::string (*format)(const Profile& profile);
};

/// The first that matches holds.
constexpr auto formats = std::to_array<Format>({{".trace", traceOf},
                                                {".trace.json", traceOf},
                                                {".json", jsonOf},
                                                {".csv", csvOf},
                                                {".html", pageOf},
                                                {".htm", pageOf},
                                                {".txt", tableOf}});

struct Session {
    std::recursive_mutex mutex;
    Recorder recorder;
    std::atomic<bool> isRecording{false};
    std::shared_ptr<const Profile> last;
    std::optional<Output> outputAtEnd;
};

/// Never destroyed: it may hold a GPU's events when the process ends.
Session& session() {
    static Session& instance = *new Session;
    return instance;
}

}  // namespace

std::optional<Output> checkOutput(std::string_view destination, const char* subject) {
    constexpr std::string_view blanks = " \t\r\n";
    destination.remove_prefix(std::min(destination.find_first_not_of(blanks), destination.size()));
    destination = destination.substr(0, destination.find_last_not_of(blanks) + 1);
    if (destination.empty() || destination == "0") return std::nullopt;
    if (destination == "1") return Output{tableOf, ""};

    std::string lowered(destination);
    for (char& letter : lowered) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    const auto* const format =
        std::ranges::find_if(formats, [&](const Format& each) { return lowered.ends_with(each.ending); });
    insist(
        format != formats.end(),
        "{} is '{}'. Make it 1 for a table on standard error, or a file ending in .txt, .json, .csv, .html or .trace.",
        subject, destination);
    ranks::agree([&] {
        if (!ranks::isRoot()) return;
        const std::string path(destination);
        const files::AtomicFile trial(path);
        // The two kinds of profile, and their variables, are easily confused.
        insist(!tuning::holdsProfile(path),
               "{} is '{}', which would overwrite a tuning profile. Name another file, and use QUEST_TUNING_PROFILE to "
               "load that one.",
               subject, path);
    });
    // The program may change its directory before it ends.
    return Output{format->format, std::filesystem::absolute(destination).string()};
}

void start(bool usesGpu) {
    // Every rank gets the spans of all.
    constexpr int maxSpansInAll = 200'000;
    constexpr int minSpansPerRank = 1000;
    const std::scoped_lock lock(session().mutex);
    ranks::barrier();
    session().recorder.start(usesGpu, std::max(maxSpansInAll / ranks::count(), minSpansPerRank));
    if (!session().isRecording.exchange(true)) addObserver(session().recorder);
}

void stop() {
    const std::scoped_lock lock(session().mutex);
    insist(session().isRecording.exchange(false), "No profile is being recorded. Call startQuESTProfile first.");
    removeObserver(session().recorder);
    Profile own = session().recorder.stop();
    if (own.peaks[static_cast<int>(Device::gpu)]) own.gpuName = gpu::device().name;
    session().last = std::make_shared<const Profile>(mergeOverRanks(std::move(own)));
}

bool isRecording() { return session().isRecording; }

std::shared_ptr<const Profile> last() {
    const std::scoped_lock lock(session().mutex);
    return session().last;
}

void write(const Profile& profile, const Output& output) {
    ranks::agree([&] {
        if (!ranks::isRoot()) return;
        const std::string text = output.format(profile);
        if (output.path.empty()) {
            std::fflush(stdout);
            std::fputs(text.c_str(), stderr);
            return;
        }
        files::AtomicFile file(output.path);
        file.write(text.data(), text.size());
        file.commit();
    });
}

void recordUntilEnd(std::optional<Output> output, bool usesGpu) {
    const std::scoped_lock lock(session().mutex);
    if (output && !isRecording()) start(usesGpu);
    session().outputAtEnd = std::move(output);
}

void end() {
    const std::scoped_lock lock(session().mutex);
    if (isRecording()) stop();
    const std::optional<Output>& output = session().outputAtEnd;
    if (!output) return;
    try {
        write(*last(), *output);
    } catch (const InputError& error) {
        // The run cannot be repeated cheaply, so its numbers are shown rather than lost.
        if (ranks::isRoot()) reports::warn(error.what());
        write(*last(), {tableOf, ""});
    }
}

}  // namespace quest::profile
