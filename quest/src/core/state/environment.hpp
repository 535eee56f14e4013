/** @file
 * The library's environment: the devices, threads and ranks that it offers, the choice among them for a register, and
 * how a process joins and ends a job.
 */
#pragma once

#include <cstdio>
#include <string>

#include "core/state/register.hpp"
#include "core/state/splitting.hpp"

namespace quest::environment {

/// The user's flags: 1 demands a deployment, 0 declines it, and -1 leaves it to the library.
struct Request {
    int distribution = -1;
    int gpu = -1;
    int threads = -1;
};

struct State {
    bool isMultithreaded = false;
    bool isGpuAccelerated = false;
    bool isDistributed = false;
    bool isMpiUserOwned = false;
    bool isGpuSharingEnabled = false;
    Real defaultEpsilon = 0;
    std::string whyNoGpu;  ///< Empty if the GPU is in use.
};

/// Throws InputError for a flag that is not valid.
void checkFlags(Request request);

/// Throws InputError if the environment has already begun.
void checkUnstarted();

void begin(State fresh);
void end();

bool isForkedChild();

/// Gives every rank the same fresh seeds.
void seedFromEntropy();

/// Whether this process is a forked child, and the register needs the GPU or MPI, which only the parent can use.
bool isLostToFork(const RegisterSpec& spec);

bool isLive();

/// Throws InputError unless the environment is live.
const State& current();

inline void requireLive() { current(); }

/// Chooses a register's device, threads and distribution, and refuses bad flags. Register checks that it fits.
/// What has no `purpose` is not a state, and is never split into parts.
RegisterSpec deploy(int numQubits, bool isDensityMatrix, Request request = {}, Precision precision = nativePrecision,
                    const std::optional<splitting::Purpose>& purpose = splitting::Purpose{});

/// Starts MPI, or checks that the user has started it. `communicator` is the address of an MPI_Comm, or null.
void joinRanks(bool isWanted, bool userOwnsMpi, const void* communicator);

/// Selects the GPU that each rank has taken, and checks that they differ. It is collective.
void bindRanksToGpus(bool mayShare);

/// Prints the text once and ends the job, whether all ranks call this or only some.
[[noreturn]] void exitJob(const std::string& text, std::FILE* stream, int status);

}  // namespace quest::environment
