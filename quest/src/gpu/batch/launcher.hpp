/** @file
 * What the runners of sets and of shots share: a program's tables and seats on the device, and its costs.
 */
#pragma once

#include "gpu/program/batch/encoder.hpp"
#include "gpu/runtime/stream.hpp"

namespace quest::gpu::batch {

/// Hands out consecutive aligned arrays. Without memory, it only counts their bytes.
class Arena {
public:
    explicit Arena(void* memory = nullptr) : start_(static_cast<std::byte*>(memory)) {}

    template <typename T>
    T* take(Index count) {
        const Index offset = bytes_;
        bytes_ += (count * Index{sizeof(T)} + alignment - 1) / alignment * alignment;
        return start_ == nullptr ? nullptr : reinterpret_cast<T*>(start_ + offset);
    }

    [[nodiscard]] Index bytes() const { return bytes_; }

private:
    static constexpr Index alignment = 128;

    std::byte* start_;
    Index bytes_ = 0;
};

class Launcher {
public:
    /// A stream, with its own copy of the program and its own seats.
    struct Pipeline {
        Stream::Lease stream;
        Program program;
        Arrays arrays;  ///< Only the seats are set.
        void* scratch;  ///< For the caller.
    };

    /// `numGates` is for profiles. Throws std::bad_alloc if the GPU has no room for one block's members.
    Launcher(Encoded encoded, Index numGates);

    [[nodiscard]] const Encoded& encoded() const { return encoded_; }
    [[nodiscard]] const Shape& shape() const { return encoded_.shape; }

    /// For launches of up to this many members. Only one may be open if members are tiled.
    [[nodiscard]] Pipeline open(Index numMembers, Index scratchBytes);

    /// `rowBytes` has one member's input and output.
    void launch(Pipeline& pipeline, const Arrays& arrays, Work rowBytes) const;

    /// The members that are run at once.
    [[nodiscard]] Index numResident() const { return numResident_; }

    /// As for BatchRunner, given that the host spends some seconds on each member and needs some bytes for it.
    [[nodiscard]] Index chunkSize(double hostSeconds, Index bytes) const;
    [[nodiscard]] double estimateSeconds(Index numMembers, double hostSeconds) const;

private:
    void addUpWork();

    Encoded encoded_;
    std::vector<std::byte> tables_;  ///< The program's tables, end to end.
    StoreSpec spec_;                 ///< One member, for the settings that depend on its size.
    Index numResident_ = 0;

    // These are for one member.
    Work work_;
    double secondsOnMultiprocessor_ = 0;
    double secondsAtBarriers_ = 0;

    /// Large seats are freed with the launcher, where a stream would keep them from the rest of the program.
    Memory largeSeats_ = deviceMemory(0);
    Index largeSeatBytes_ = 0;
};

}  // namespace quest::gpu::batch
