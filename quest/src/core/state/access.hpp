/** @file
 * How the functions of this folder reach a register's amplitudes.
 *
 * Each store has its own stream. So before one store's kernel reads another, that one must have finished; and the
 * reader must finish before the call returns.
 *
 * They validate nothing but precision: the caller has checked kinds, sizes and ranges. They name qubits, see through a
 * register's queue and map, and leave an eager register in order.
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

/// The store, in order and finished, for another store's kernel to read.
Store& settled(Register& source);

// These four flush the register, and hold until its next operation.

/// From a flat index in qubit order to the index in the store.
BitRoutes storedIndices(Register& source);

/// A state vector's basis states are numbered by index bits, and a density matrix's by qubits.
Populations populationsOf(Register& source);

/// The basis states, so numbered, whose weights this rank holds, if any. Its kernels take the controlled bits as zeros.
std::optional<Controls> ownBasisStates(Register& source);

/// From qubits to the bits of that numbering.
BitMap populationBitsOf(Register& source);

/// The total of the ranks' parts of a result, if the register is distributed.
Complex summedOverRanks(const Register& source, Complex part);

/// These three describe a call's arguments, on which the ranks of a distributed register must agree. If they do not,
/// the next collective throws.
void noteArguments(const Register& state, const Fingerprint& arguments);
void noteQubits(const Register& state, std::span<const int> qubits);
void noteTerms(const Register& state, std::span<const PauliTerm> terms);

void* addressOf(const Store& store, Index index);

/// The part of `domain`, on all index bits, that lies in the store, if any does.
std::optional<Domain> ownPart(Domain domain, const Store& store);

/// A new state vector with the precision and device of `model`, not distributed.
std::unique_ptr<Register> vectorLike(const Register& model, int numQubits);

/// Throws InputError if the two differ in precision.
void requireOnePrecision(const Register& first, const Register& second);

/// All a state vector's amplitudes with the device and precision of a density matrix, copied if they are not so
/// already.
class PureOperand {
public:
    PureOperand(Register& pure, const Register& density);
    [[nodiscard]] const void* data() const { return data_; }

private:
    std::unique_ptr<Register> copy_;
    const void* data_;
};

/// Calls `visit(start, part)` for consecutive parts of a diagonal: just one, if `store` can use it as it is.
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
