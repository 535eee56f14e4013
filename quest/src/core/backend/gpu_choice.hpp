/** @file
 * Chooses among a machine's GPUs. The runtime is behind an interface, so that tests can stand in for any machine.
 *
 * GPUs are numbered as the runtime numbers those that are visible. The home GPU holds every state that is not split,
 * and all matrices and batches.
 */
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace quest::gpu {

struct Status {
    std::string whyUnusable;  ///< Empty if the library can run on it. Otherwise it follows "GPU 0 ".
    std::string model;        ///< Equal on GPUs that take the same programs at the same speed.
    std::size_t freeBytes = 0;
};

class Runtime {
public:
    virtual ~Runtime() = default;

    /// Why the machine shows no GPU, or nothing if it shows some.
    virtual std::optional<std::string> whyNoneVisible() = 0;

    virtual int numVisible() = 0;

    /// The GPU that the program has selected in this thread.
    virtual int current() = 0;

    /// Starts the driver on that GPU, which is slow the first time. The thread's selection stays as it is.
    virtual Status probe(int ordinal) = 0;
};

/// The machine's own. It exists in every build.
Runtime& runtime();

struct HomeChoice {
    int ordinal = -1;
    std::string whyNone;  ///< Empty if there is a home.
};

/// The first usable GPU of those `listed`. If none is listed, the current GPU is tried first and then the others.
/// A rank of a job instead takes them in turn, and tries only its own. Throws InputError if one listed is not visible.
HomeChoice chooseHome(Runtime& from, const std::vector<int>& listed, std::optional<int> rankOnNode = {});

struct Room {
    int ordinal = 0;
    std::size_t bytes = 0;
};

/// What a state in parts may take on each usable GPU of the home's model: of those listed, or else of all. A GPU that
/// is listed several times counts as several, which divide its memory.
std::vector<Room> roomsForParts(Runtime& from, const std::vector<int>& listed, int home);

/// The share of a GPU's free memory that parts may take. The rest is for scratch memory, and for later states.
std::size_t roomWithin(std::size_t freeBytes);

}  // namespace quest::gpu
