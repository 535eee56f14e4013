/** @file
 * Lets a job stop, and resume in another process on any number of ranks.
 *
 * The journal is a tree of entries, one for each piece of work that the job has begun: a call, a query of a batch, the
 * shots of one state, or a sequence of gates. An entry holds the results so far. A job resumes by running the same code
 * from the start. That meets the same entries in the same order, and each piece of work skips what its entry holds. So
 * the code between them, such as that of light cones and narrowed parts, knows nothing of checkpoints.
 *
 * Every rank has the same journal, and uses it from the thread that made the call.
 */
#pragma once

#include <atomic>
#include <list>

#include "circuit/dry_run.hpp"
#include "io/progress_file.hpp"
#include "simulate/options.hpp"

namespace quest::circuit {

using files::WordReader;
using files::WordWriter;

/// The kinds of entry. Their numbers are stored.
enum class EntryKind : std::uint8_t { call = 1, query = 2, shots = 3, means = 4, gates = 5 };

class Journal {
    struct Record;

public:
    /// Adds the registers whose states must be saved, as saveProgress() takes them. It may be collective.
    using Saver = std::function<void(WordWriter& write, std::vector<Register*>& states)>;

    /// An open entry. Those that are opened while it lives are its children.
    class Entry {
    public:
        /// `signature` tells this work from any other. Throws InputError if the file has other work in its place.
        Entry(Journal& journal, EntryKind kind, const Fingerprint& signature, Saver saver = {});
        Entry(const Entry&) = delete;
        Entry& operator=(const Entry&) = delete;
        ~Entry();

        /// What an earlier process wrote. It is empty for new work, and lasts until the next save.
        [[nodiscard]] WordReader saved() const { return WordReader(record_.words); }

        /// Those that go with saved(). The next save replaces the file, and there are then none.
        [[nodiscard]] std::size_t numStates() const { return journal_.file_ ? record_.numStates : 0; }
        void loadState(std::size_t number, Register& target) const { journal_.file_->loadState(number, target); }

        /// Keeps results that will not change. The saver, if there is one, is not called after this entry's end.
        void keep(WordWriter results);

        /// Call it once this entry holds its children's results.
        void dropChildren();

    private:
        friend class Journal;

        Journal& journal_;
        Record& record_;
        Saver saver_;
    };

    explicit Journal(std::string path) : path_(std::move(path)) {}

    /// Collective. Runs one call of the job, whose entries `body` opens. The first call reads the file, if there is
    /// one. After a call that was cancelled, the next is again the first.
    RunResult runCall(const CheckpointTiming& timing, const std::function<RunResult()>& body);

    /// Collective. Saves if that is due. If any rank must stop, it then throws Cancelled. Call it only after some
    /// progress, so that a job ends however short its time limit. `stateBytes` is the size of the states to save.
    void poll(double stateBytes);

    void requestStop() { isStopRequested_ = true; }

    /// Whether this rank has been asked to stop, or could not save in time after working for so long.
    [[nodiscard]] bool mustStop(double secondsOfWork = 0) const;

    /// The longest that ranks which work apart should go without a poll.
    [[nodiscard]] double secondsBetweenPolls() const;

    /// The operations that work on this register should apply between two polls.
    [[nodiscard]] Index operationsPerPause(const Register& state) const;

    /// Collective. Deletes the file if it is this job's. The next call starts a new job.
    void remove();

private:
    struct Record {
        EntryKind kind = EntryKind::call;
        files::Word signature = 0;
        std::size_t numStates = 0;
        files::Words words{};
        std::list<Record> children{};
        std::optional<std::list<Record>::iterator> latest{};  ///< The child that this process opened last.
    };

    void open();
    void close();
    Record& nextRecord(EntryKind kind, files::Word signature);
    void save();
    [[nodiscard]] double secondsToSave() const;
    static void readChildren(Record& parent, WordReader& read, int depth);
    static void writeChildren(const Record& parent, WordWriter& write, const Record* owner, std::size_t numStates);

    std::string path_;
    CheckpointTiming timing_;
    std::atomic<bool> isInCall_ = false;
    bool isOpen_ = false;
    bool isForeign_ = false;  ///< Whether the file has proved to be another job's.
    bool isStopRequested_ = false;
    Record root_;
    std::vector<Entry*> openEntries_;  ///< The innermost is last.
    std::unique_ptr<files::ProgressFile> file_;

    // Times are in seconds since the process started.
    double lastPoll_ = 0;
    double longestGap_ = 0;
    double lastSave_ = 0;
    double lastSaveSeconds_ = 0;
    double lastSaveBytes_ = 0;
    double stateBytes_ = 0;
};

/// The size of all the ranks' shares of a state.
double bytesOf(const RegisterSpec& spec);

/// Calls `body` with options that have a journal, a seed and a progress handler, and are collective. The options must
/// have a checkpoint. `data` is a hash of whatever else the call's results depend on.
RunResult runResumably(const Program& program, const InputValues& inputs, RunOptions options, const Fingerprint& data,
                       const std::function<RunResult(const RunOptions&)>& body);

}  // namespace quest::circuit
