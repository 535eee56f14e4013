#include "simulate/journal.hpp"

#include <algorithm>
#include <chrono>
#include <filesystem>

#include "core/backend/ranks.hpp"
#include "core/base/output.hpp"
#include "io/links.hpp"
#include "io/partial_files.hpp"
#include "io/shared_file.hpp"
#include "simulate/shot_run.hpp"

namespace quest::circuit {

namespace {

const std::chrono::steady_clock::time_point processStart = std::chrono::steady_clock::now();

double now() { return std::chrono::duration<double>(std::chrono::steady_clock::now() - processStart).count(); }

/// The ranks act on the last of these that any of them wants.
enum class Action : std::uint8_t { work, save, stop };

}  // namespace

Journal::Entry::Entry(Journal& journal, EntryKind kind, const Fingerprint& signature, Saver saver)
    : journal_(journal), record_(journal.nextRecord(kind, signature.value())), saver_(std::move(saver)) {
    journal_.openEntries_.push_back(this);
}

Journal::Entry::~Entry() { journal_.openEntries_.pop_back(); }

void Journal::Entry::keep(WordWriter results) {
    record_.words = std::move(results).finish();
    record_.numStates = 0;
}

void Journal::Entry::dropChildren() {
    record_.children.clear();
    record_.latest.reset();
}

Journal::Record& Journal::nextRecord(EntryKind kind, files::Word signature) {
    Record& parent = openEntries_.empty() ? root_ : openEntries_.back()->record_;
    auto next = parent.latest ? std::next(*parent.latest) : parent.children.begin();
    if (next == parent.children.end()) next = parent.children.insert(next, {kind, signature});
    isForeign_ = isForeign_ || next->kind != kind || next->signature != signature;
    checkAlways(!isForeign_ || kind != EntryKind::call,
                "The checkpoint '{}' is from another circuit, or from other values or options. Repeat the command that "
                "saved it, or name another file.",
                path_);
    checkAlways(!isForeign_,
                "The checkpoint '{}' is of this circuit, but that was simulated in another way. The choice can depend "
                "on the memory, the GPU, distribution, QUEST_LIVE_QUBITS and the release. Restore those, or delete the "
                "file to start again.",
                path_);
    parent.latest = next;
    return *next;
}

RunResult Journal::runCall(const CheckpointTiming& timing, const std::function<RunResult()>& body) {
    checkAlways(!isInCall_.exchange(true), "Another call is using the checkpoint '{}'. Make one call at a time.",
                path_);
    try {
        timing_ = timing;
        if (!isOpen_) open();
        RunResult result = body();
        if (result.wasCancelled) close();
        isInCall_ = false;
        return result;
    } catch (...) {
        if (isForeign_) close();
        isInCall_ = false;
        throw;
    }
}

void Journal::open() {
    close();
    path_ = ranks::fromRoot(path_);
    // A path that cannot be written is refused before any work.
    static_cast<void>(files::SharedFile(path_, ranks::count() > 1));
    std::error_code ignored;
    if (ranks::any(std::filesystem::exists(path_, ignored))) {
        file_ = std::make_unique<files::ProgressFile>(path_);
        const files::Words words = file_->takeWords();
        WordReader read(words);
        readChildren(root_, read, 0);
        WordReader::require(read.isAtEnd());
    }
    lastPoll_ = lastSave_ = now();
    isOpen_ = true;
}

void Journal::close() {
    isOpen_ = isForeign_ = isStopRequested_ = false;
    root_ = {};
    file_.reset();
}

void Journal::remove() {
    checkAlways(!isInCall_, "A call is using the checkpoint '{}'. Remove it afterwards.", path_);
    const bool isOwn = isOpen_;
    close();
    ranks::agree([&] {
        if (!isOwn || !ranks::isRoot()) return;
        const std::filesystem::path target = files::followLinks(path_);
        files::removeDeadPartialFiles(target);
        std::error_code error;
        std::filesystem::remove(target, error);
        checkAlways(!error, "Cannot remove '{}': {}.", path_, error.message());
    });
}

// NOLINTNEXTLINE(misc-no-recursion)
void Journal::readChildren(Record& parent, WordReader& read, int depth) {
    constexpr int maxDepth = 8;
    WordReader::require(depth <= maxDepth);
    parent.children.resize(read.size());
    for (Record& child : parent.children) {
        read(child.kind, child.signature, child.numStates, child.words);
        readChildren(child, read, depth + 1);
    }
}

// NOLINTNEXTLINE(misc-no-recursion)
void Journal::writeChildren(const Record& parent, WordWriter& write, const Record* owner, std::size_t numStates) {
    write(parent.children.size());
    for (const Record& child : parent.children) {
        write(child.kind, child.signature, &child == owner ? numStates : 0, child.words);
        writeChildren(child, write, owner, numStates);
    }
}

/// Only the innermost entry has states.
void Journal::save() {
    const double start = now();
    file_.reset();
    std::vector<Register*> states;
    for (Entry* const entry : openEntries_) {
        if (!entry->saver_) continue;
        WordWriter write;
        entry->saver_(write, states);
        entry->record_.words = std::move(write).finish();
    }
    WordWriter write;
    if (ranks::isRoot()) writeChildren(root_, write, &openEntries_.back()->record_, states.size());
    files::saveProgress(path_, std::move(write).finish(), states);
    lastSaveSeconds_ = now() - start;
    lastSaveBytes_ = states.empty() ? 0 : stateBytes_;
}

/// Until a save of this size has been timed, the disk is taken to be slow. That guess must not use up a short job.
double Journal::secondsToSave() const {
    constexpr double bytesPerSecond = 2e8;
    constexpr int maxWriters = 16;
    if (lastSaveBytes_ >= stateBytes_) return lastSaveSeconds_;
    const double guess = stateBytes_ / (bytesPerSecond * std::min(ranks::count(), maxWriters));
    return std::max(lastSaveSeconds_, std::min(guess, timing_.timeLimit.value_or(HUGE_VAL) / 4));
}

bool Journal::mustStop(double secondsOfWork) const {
    constexpr double allowance = 1.5;
    if (isStopRequested_ || !timing_.timeLimit) return isStopRequested_;
    const double secondsToExit = std::min(2.0, *timing_.timeLimit / 10);
    return now() + (allowance * (secondsOfWork + secondsToSave())) + secondsToExit >= *timing_.timeLimit;
}

void Journal::poll(double stateBytes) {
    stateBytes_ = stateBytes;
    longestGap_ = std::max(longestGap_, now() - lastPoll_);
    // By default, saving takes about a twentieth of the time, at intervals from a minute to an hour.
    const double interval = timing_.interval.value_or(std::clamp(20 * secondsToSave(), 60.0, 3600.0));
    const Action own = mustStop(longestGap_)           ? Action::stop
                       : now() - lastSave_ >= interval ? Action::save
                                                       : Action::work;
    const auto action = static_cast<Action>(-ranks::minimum(-static_cast<Index>(own)));
    if (action != Action::work) {
        try {
            save();
        } catch (const InputError& error) {
            if (action == Action::stop) throw;
            warn(fmt::format("The run goes on without a new checkpoint. {}", error.what()));
        }
        lastSave_ = now();
    }
    lastPoll_ = now();
    if (action == Action::stop) throw Cancelled();
}

/// Open MPI's launcher kills its ranks a second after it has passed on SIGTERM.
double Journal::secondsBetweenPolls() const { return std::min(0.25, timing_.interval.value_or(HUGE_VAL)); }

/// Each pause ends a pass early, and on a distributed register may cost an exchange.
Index Journal::operationsPerPause(const Register& state) const {
    return timing_.operationsPerPause.value_or(state.isDistributed() ? operationsPerProgressReport(state)
                                                                     : operationsPerProgressReport(state, 256));
}

double bytesOf(const RegisterSpec& spec) {
    return std::ldexp(static_cast<double>(bytesPerAmplitude(spec.precision)), spec.numVectorQubits());
}

RunResult runResumably(const Program& program, const InputValues& inputs, RunOptions options, const Fingerprint& data,
                       const std::function<RunResult(const RunOptions&)>& body) {
    checkAlways(program.snapshots.empty() && !options.recordsShots,
                "A checkpoint cannot hold snapshots or a record of shots. Remove those, or the checkpoint.");
    options.isCollective = true;
    checkSameOnAllRanks({program, inputs}, options);
    RunOptions anywhere = options;
    anywhere.distribution = -1;
    const Fingerprint signature = fingerprintOf({program, inputs}, anywhere).add(data.value());

    Journal& journal = *(options.journal = options.checkpoint.get());
    // A state's file is the job's last work, and is simply cancelled.
    options.onProgress = [&journal, handler = options.onProgress](RunPhase phase, double fraction) {
        const bool goesOn = !handler || handler(phase, fraction);
        if (!goesOn) journal.requestStop();
        return goesOn || phase == RunPhase::simulating;
    };
    return journal.runCall(options.timing, [&] {
        std::uint64_t seed = options.seed ? *options.seed : drawSeed();
        Journal::Entry entry(journal, EntryKind::call, signature);
        if (WordReader read = entry.saved(); !read.isAtEnd()) read(seed);
        WordWriter write;
        write(seed);
        entry.keep(std::move(write));
        options.seed = seed;
        return body(options);
    });
}

}  // namespace quest::circuit
