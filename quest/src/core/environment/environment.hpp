/** @file
 * The life of the library in a process, and the deployments that it has to offer.
 *
 * Nothing touches the GPU's driver before `start`, nor then if the GPU is declined. Parsers need no environment, so a
 * front end can read its input first.
 */
#pragma once

#include <string>

#include "core/registers/register.hpp"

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

/// Once in a process. If it throws, it can be tried again. `communicator` is the address of an MPI_Comm, or null.
void start(Request request, bool userOwnsMpi = false, const void* communicator = nullptr);

void stop();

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

}  // namespace quest::environment
