/** @file
 * Decides whether a state is split into parts, and with which layout, from the settings and the memory that is free.
 */
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/state/parts/layout.hpp"
#include "core/state/register.hpp"

namespace quest::splitting {

/// Code that names gpuAmps needs one address for each state. This may be called before any initialiser has run.
void noteGpuAmpsNamed();

struct Purpose {
    bool isPrivate = false;  ///< Whether the program never sees the register, as with that of a circuit's run.
    int numAlike = 1;        ///< How many such states must be held at once.

    // The work that it is expected to do. For a register of the program's, these can only be guesses.
    double numOperations = 1e4;
    double numReads = 10;
};

/// Why a register like this may not be split, as a sentence; or nothing if it may.
std::optional<std::string> whyForbidden(const RegisterSpec& spec, const Purpose& purpose);

/// The value for RegisterSpec::maxBytesPerGpu.
std::size_t allowanceFor(const RegisterSpec& spec, const Purpose& purpose);

/// Whether the register may be split, and would not fit its device whole.
bool isNeeded(const RegisterSpec& spec);

/// The layout that the register would get now, if it fits. This starts the driver on every GPU that it may use.
std::optional<parts::Layout> layoutOf(const RegisterSpec& spec, int numAlike = 1);

/// The layout on the GPUs that the settings describe, whatever this machine has. Throws InputError if there is none.
parts::Layout modelledLayoutOf(const RegisterSpec& spec);

/// The most qubits that a register like this can have in parts now.
int maxQubits(RegisterSpec spec, int numAlike = 1);

/// Whether it fits in parts, and should then be faster than on the CPU or is asked for by QUEST_SPLIT.
bool isPreferred(const RegisterSpec& spec, const Purpose& purpose);

/// Counts a layout's memory on the host as taken, for as long as the result lives. Pinned memory need not show in what
/// the system says of the process.
std::shared_ptr<void> reserveOnHost(const parts::Layout& layout);

/// Throws the InputError for a register that does not fit even in parts.
[[noreturn]] void refuse(const RegisterSpec& spec);

}  // namespace quest::splitting
