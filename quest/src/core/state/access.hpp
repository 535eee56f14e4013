/** @file
 * What the files of this folder share to reach a register's amplitudes.
 *
 * Each store has its own stream. So a store must have finished before another store's kernel reads it, and that kernel
 * must finish before the call returns.
 *
 * The functions of namespace `state` validate only precision: the caller has checked kinds, sizes and ranges. They take
 * qubits and not index bits, account for a register's queue and qubit map, and leave an eager register in order.
 */
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <span>

#include "core/backend/state_kernels.hpp"
#include "core/base/fingerprint.hpp"
#include "core/state/register.hpp"

namespace quest::state {

/// Tables that pass through scratch memory are cut into parts of at most 2^partBits entries.
inline constexpr int partBits = 20;

/// Puts the register in order and waits for its store, so that another store's kernel may read it.
Store& settled(Register& source);

// The next four functions flush the register, and their results are valid until its next operation.

/// Maps a flat index in qubit order to the index in the store.
BitRoutes storedIndices(Register& source);

/// Locates the weights of the basis states. A state vector's basis states are numbered by index bits, and a density
/// matrix's by qubits.
Populations populationsOf(Register& source);

/// The basis states whose weights this rank holds, if any, numbered as by populationsOf. The kernels take the
/// controlled bits as zeros.
std::optional<Controls> ownBasisStates(Register& source);

/// Maps each qubit to its bit in the numbering of populationsOf.
BitMap populationBitsOf(Register& source);

/// The total of the ranks' parts of a result, if the register is distributed.
Complex summedOverRanks(const Register& source, Complex part);

/// These three record a call's arguments. If a distributed register's ranks disagree, the next collective throws.
void noteArguments(const Register& state, const Fingerprint& arguments);
void noteQubits(const Register& state, std::span<const int> qubits);
void noteTerms(const Register& state, std::span<const PauliTerm> terms);

void* addressOf(const Store& store, Index index);

/// The part of `domain`, on all index bits, that lies in the store, if any does.
std::optional<Domain> ownPart(Domain domain, const Store& store);

/// A new state vector with the precision and device of `model`, neither distributed nor in parts.
std::unique_ptr<Register> vectorLike(const Register& model, int numQubits);

/// Throws InputError if the two differ in precision.
void requireOnePrecision(const Register& first, const Register& second);

/// Gives all of a state vector's amplitudes on the device and in the precision of a density matrix, copying if need be.
class PureOperand {
public:
    PureOperand(Register& pure, const Register& density);
    [[nodiscard]] const void* data() const { return data_; }

private:
    std::unique_ptr<Register> copy_;
    const void* data_;
};

/// Calls `visit(start, part)` for consecutive parts of a diagonal. If `store` can use it unchanged, there is one part.
template <typename Visitor>
void forEachPart(Elements diagonal, int numBits, Power power, const Store& store, const Visitor& visit) {
    const Device device = diagonal.device != nullptr ? store.spec().device : Device::cpu;
    const NativeComplex* elements = device == Device::gpu ? diagonal.device : diagonal.host;
    const bool isReady = device == store.spec().device && !power.changesElements();
    const int numPartBits = isReady ? numBits : std::min(numBits, partBits);
    for (Index start = 0; start < powerOfTwo(numBits); start += powerOfTwo(numPartBits))
        visit(start, DiagonalPart{elements + start, device, numPartBits, power});
}

}  // namespace quest::state
