/** @file
 * The deployments that the running library has to offer, and the choice among them for a register.
 */
#pragma once

#include <cstdio>
#include <string>

#include "core/state/register.hpp"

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

/// Each throws InputError: for a flag that is not valid, and once the environment has begun.
void checkFlags(Request request);
void checkUnstarted();

void begin(State fresh);
void end();

bool isForkedChild();

/// Gives every rank the same fresh seeds.
void seedFromEntropy();

/// Whether this process is a forked child, and such a register can therefore only be its parent's.
bool isLostToFork(const RegisterSpec& spec);

bool isLive();

/// Throws InputError unless the environment is live.
const State& current();

inline void requireLive() { current(); }

/// Chooses where a register goes, refusing bad flags. Whether it fits is left to Register.
RegisterSpec deploy(int numQubits, bool isDensityMatrix, Request request = {}, Precision precision = nativePrecision);

bool isUnderLauncher();

/// Starts MPI, or checks that the program has. `communicator` is the address of an MPI_Comm, or null.
void joinRanks(bool isWanted, bool userOwnsMpi, const void* communicator);

/// Gives each rank a GPU of its node, in turn. It is collective.
void bindRanksToGpus(bool mayShare);

/// Prints the text once and ends the job, whether all ranks call this or only some.
[[noreturn]] void exitJob(const std::string& text, std::FILE* stream, int status);

}  // namespace quest::environment
