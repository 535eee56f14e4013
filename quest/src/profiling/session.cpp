#include "profiling/session.hpp"

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <filesystem>

#include "core/backend/backends.hpp"
#include "core/backend/ranks.hpp"
#include "core/base/checks.hpp"
#include "core/base/output.hpp"
#include "io/atomic_file.hpp"
#include "profiling/formats.hpp"
#include "profiling/recorder.hpp"
#include "tuning/saving.hpp"

namespace quest::profile {

namespace {

struct Format {
    std::string_view ending;
    std::string (*format)(const Profile& profile);
};

/// The first ending that matches decides the format.
constexpr auto formats = std::to_array<Format>({{".trace", traceOf},
                                                {".trace.json", traceOf},
                                                {".json", jsonOf},
                                                {".csv", csvOf},
                                                {".html", pageOf},
                                                {".htm", pageOf},
                                                {".txt", tableOf}});

class Recording {
public:
    [[nodiscard]] bool isOn() const { return isOn_; }

    /// Forgets what was recorded before.
    void start(bool usesGpu) {
        // The limit is shared, because every rank receives the spans of all ranks.
        constexpr int maxSpansInAll = 200'000;
        constexpr int minSpansPerRank = 1000;
        ranks::barrier();
        recorder_.start(usesGpu, std::max(maxSpansInAll / ranks::count(), minSpansPerRank));
        if (!isOn_.exchange(true)) addObserver(recorder_);
    }

    std::shared_ptr<const Profile> stop() {
        checkAlways(isOn_.exchange(false), "No profile is being recorded. Call startQuESTProfile first.");
        removeObserver(recorder_);
        Profile own = recorder_.stop();
        if (own.peaks[static_cast<int>(Device::gpu)]) own.gpuName = gpu::device().name;
        return std::make_shared<const Profile>(mergeOverRanks(std::move(own)));
    }

private:
    Recorder recorder_;
    std::atomic<bool> isOn_{false};
};

/// The whole run is recorded apart, so that a program that profiles a part of itself takes nothing from QUEST_PROFILE.
struct Session {
    std::recursive_mutex mutex;
    Recording part;
    Recording wholeRun;
    std::shared_ptr<const Profile> last;
    std::shared_ptr<const Profile> ofWholeRun;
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
    checkAlways(
        format != formats.end(),
        "{} is '{}'. Make it 1 for a table on standard error, or a file ending in .txt, .json, .csv, .html or .trace.",
        subject, destination);
    ranks::agree([&] {
        if (!ranks::isRoot()) return;
        const std::string path(destination);
        const files::AtomicFile trial(path);
        // QUEST_PROFILE is easily confused with QUEST_TUNING_PROFILE.
        checkAlways(
            !tuning::holdsProfile(path),
            "{} is '{}', which would overwrite a tuning profile. Name another file, and use QUEST_TUNING_PROFILE to "
            "load that one.",
            subject, path);
    });
    // The program may change its directory before it ends.
    return Output{format->format, std::filesystem::absolute(destination).string()};
}

void start(bool usesGpu) {
    const std::scoped_lock lock(session().mutex);
    session().part.start(usesGpu);
}

void stop() {
    const std::scoped_lock lock(session().mutex);
    if (session().part.isOn())
        session().last = session().part.stop();
    else
        session().last = session().ofWholeRun = session().wholeRun.stop();
}

bool isRecording() { return session().part.isOn() || session().wholeRun.isOn(); }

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
    if (output && !session().wholeRun.isOn()) session().wholeRun.start(usesGpu);
    session().outputAtEnd = std::move(output);
}

void end() {
    const std::scoped_lock lock(session().mutex);
    while (isRecording()) stop();
    const std::optional<Output>& output = session().outputAtEnd;
    if (!output) return;
    try {
        write(*session().ofWholeRun, *output);
    } catch (const InputError& error) {
        // The run cannot be repeated cheaply, so its numbers are shown rather than lost.
        if (ranks::isRoot()) warn(error.what());
        write(*session().ofWholeRun, {tableOf, ""});
    }
}

}  // namespace quest::profile
