/** @file
 * A state vector or density matrix: its amplitudes, its queue of operations, and the map from qubits to index bits.
 *
 * A density matrix of n qubits is a vector of 2n: row qubit q is vector qubit q, and column qubit q is q + n.
 * One thread may use a register at a time. Each rank holds a share of a distributed register, whose highest index bits
 * spell the rank. Making a distributed register is collective, and so is all that may flush it.
 */
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "core/backend/shard.hpp"
#include "core/backend/store.hpp"
#include "core/base/errors.hpp"
#include "core/base/types.hpp"

namespace quest {

/// Records which of a register's two copies is the newer, as Kokkos's DualView does. The library works on the device's
/// copy. A CPU register has only one, but is marked in the same way, so a program meets the same errors everywhere.
class Marks {
public:
    [[nodiscard]] bool isNewer(Device side) const { return isMarked_ && side_ == side; }

    /// Throws InputError if the other side is marked.
    void modify(Device side) {
        if (isMarked_ && side_ != side) refuse();
        isMarked_ = true;
        side_ = side;
    }

    void clear() { isMarked_ = false; }

private:
    [[noreturn]] void refuse() const {
        throw InputError(side_ == Device::cpu
                             ? "The register's CPU copy is marked as modified, so its GPU copy cannot be changed too. "
                               "Call syncQuregToGpuIfNeeded first."
                             : "The register's GPU copy has been modified, so its CPU copy cannot be marked too. Call "
                               "syncQuregFromGpuIfNeeded before writing to cpuAmps.");
    }

    bool isMarked_ = false;
    Device side_ = Device::cpu;
};

struct RegisterSpec {
    int numQubits = 0;
    bool isDensityMatrix = false;
    Precision precision = nativePrecision;
    Device device = Device::cpu;
    bool isMultithreaded = false;
    int numRankBits = 0;  ///< It is divided among 2^numRankBits ranks.

    /// If this is not 0, a state that is larger, or that the home GPU has no room for, is split into parts.
    std::size_t maxBytesPerGpu = 0;

    [[nodiscard]] int numVectorQubits() const { return isDensityMatrix ? 2 * numQubits : numQubits; }
    [[nodiscard]] int numLocalBits() const { return numVectorQubits() - numRankBits; }
};

class Register {
public:
    /// The amplitudes start undefined. Throws InputError, naming the largest register that fits, if this one does not.
    explicit Register(const RegisterSpec& spec);

    /// A model of the first rank's share, with no amplitudes. It plans operations and counts their traffic.
    struct Modelled {};
    Register(const RegisterSpec& spec, Modelled tag);

    Register(const Register&) = delete;
    Register& operator=(const Register&) = delete;
    ~Register();

    [[nodiscard]] const RegisterSpec& spec() const { return spec_; }
    [[nodiscard]] int numQubits() const { return spec_.numQubits; }
    [[nodiscard]] bool isDensityMatrix() const { return spec_.isDensityMatrix; }
    [[nodiscard]] Index numAmps() const { return powerOfTwo(spec_.numVectorQubits()); }

    [[nodiscard]] bool isDistributed() const { return spec_.numRankBits > 0; }

    /// Whether several GPUs, or a GPU and the host, hold it. Its store then has no data(), and it is not distributed.
    [[nodiscard]] bool isInParts() const;

    /// This rank's share: the flat indices from firstIndex() on, while the qubits are in order.
    [[nodiscard]] Index numLocalAmps() const { return powerOfTwo(spec_.numLocalBits()); }
    [[nodiscard]] Index firstIndex() const;

    /// psi -> U psi, or rho -> U rho U^dagger.
    void apply(Operation operation);

    /// Acts on the vector's qubits: psi -> M psi, rho -> M rho, or a channel on row and column qubits together.
    void applyToVector(Operation operation);

    /// rho -> rho M.
    void applyOnRight(Operation operation);

    /// Queues what `body` applies, whatever the execution policy. An eager register is current and in order afterwards.
    void fuse(const std::function<void()>& body);

    /// The store, with every queued operation submitted. Vector qubit q is then index bit map()[q].
    Store& flushed();

    /// The store, flushed and with qubit q at index bit q.
    Store& ordered();

    /// Drops the queued operations and resets the map, which leaves the amplitudes undefined.
    void discard();

    /// Discards the state and returns the store, for a caller that will write every amplitude in order.
    Store& overwritten();

    /// Tells the planner, after an initialisation, that only this amplitude is not zero.
    void expectBasisState(Index index);

    /// The store, flushed and with these vector qubits, at most numLocalBits(), off the rank bits.
    Store& holding(Mask qubits);

    /// The store, flushed and with vector qubit qubits[k] at rank bit k. After this or `holding`, call `flushed`, so
    /// that an eager register is put back in order.
    Store& splitOn(const std::vector<int>& qubits);

    /// Applies operations that only move amplitudes, for a reader that will undo them. The register is not marked.
    void permuteBy(const std::vector<Operation>& operations);

    /// Makes the amplitudes of a flushed register those of the rank whose first index differs in these bits.
    void flipRankBits(Mask bits);

    /// The map is valid from a call that returns the store until the next operation.
    [[nodiscard]] const BitMap& map() const;

    /// Draws from the seeded generator for work on this register. Ranks that have done work of their own may have
    /// drawn different amounts, so all take the root's draw if the register is distributed.
    [[nodiscard]] Real drawUniform() const;
    [[nodiscard]] std::uint64_t drawKey() const;
    void shuffle(std::span<Index> order) const;

    /// Flushes and waits. It also restores qubit order, unless the register is in parts, which no program can see.
    void synchronise();

    /// The program may now hold the amplitudes' address, so the register is eager from here on, unless the user has
    /// demanded deferred execution.
    void expose();
    [[nodiscard]] bool isExposed() const;

    /// While it has a view, the register is eager whatever the user has demanded.
    /// Throws InputError if the register is in parts.
    void addView();
    void removeView();

    /// A view's owner may work on any stream of the GPU, so each call on a viewed register begins and ends by waiting.
    [[nodiscard]] bool isViewedOnGpu() const { return spec_.device == Device::gpu && hasViews(); }

    /// The amplitudes of a CPU register, or a GPU register's mirror, whose pages cost nothing until they are touched.
    [[nodiscard]] void* hostData() const;

    /// Null for a CPU register, and for one in parts.
    [[nodiscard]] void* deviceData() const;

    /// An address for Qureg's communication buffers, which must not be null although exchanges do not use them.
    [[nodiscard]] void* tokenBuffer(Device device) const;

    /// Zeros unless the register is distributed, in parts or modelled.
    [[nodiscard]] Traffic traffic() const;

    /// These synchronise, then copy a range of this rank's share between a GPU register and its mirror.
    void copyToHost(Index start, Index count);
    void copyToDevice(Index start, Index count);

    [[nodiscard]] Marks& marks() { return marks_; }

    /// Call before writing through flushed() or ordered(). Throws InputError if the host's copy is marked as newer.
    void willChange();

private:
    struct Inner;

    [[nodiscard]] bool hasViews() const;

    RegisterSpec spec_;
    Marks marks_;
    std::unique_ptr<Inner> inner_;
};

}  // namespace quest
