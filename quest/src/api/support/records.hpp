/** @file
 * The memory behind users' matrices, channels and Pauli sums, and the table that tells live handles from garbage.
 *
 * These handles have no room for a serial number, so each is known by the address of one of its flags. No pointer in a
 * handle is followed until all its fields match those that it was created with.
 */
#pragma once

#include <array>
#include <cstdlib>
#include <memory>
#include <variant>

#include "core/backend/state_kernels.hpp"
#include "quest/include/channels.h"
#include "quest/include/matrices.h"

namespace quest::api {

/// A flag's value until a check needs it.
inline constexpr int unknown = -1;

struct Flags {
    int isUnitary = unknown;
    int isHermitian = unknown;
    int isNonZero = unknown;
    int isCptp = unknown;
    int isNonNegative = unknown;
    int wasSynced = 0;
};

/// Zeroed elements on the host, and room for them on the GPU if asked.
class ElementArray {
public:
    ElementArray() = default;

    /// Throws InputError, naming `what`, unless they fit. The count is a real, since it may overflow an integer.
    ElementArray(double count, bool isOnGpu, const char* what);

    [[nodiscard]] qcomp* host() const { return host_.get(); }
    [[nodiscard]] qcomp* device() const { return device_.get(); }

    /// Pointers to rows of the given length.
    [[nodiscard]] std::vector<qcomp*> rows(Index length) const;

    void upload() const;

private:
    struct FreeHost {
        void operator()(qcomp* memory) const { std::free(memory); }
    };
    struct FreeDevice {
        void operator()(qcomp* memory) const;
    };

    Index count_ = 0;
    std::unique_ptr<qcomp, FreeHost> host_;
    std::unique_ptr<qcomp, FreeDevice> device_;
};

/// Throws InputError, naming `what`, if the device could not hold this many bytes.
void checkFits(double bytes, Device device, const char* what);

struct Record {
    Flags flags;
    ElementArray elements;
    std::vector<qcomp*> rows;
    std::vector<qcomp**> matrices;
    std::vector<PauliStr> strings;

    /// The handle as it was created. It is empty once the object is destroyed.
    std::variant<std::monostate, CompMatr, DiagMatr, FullStateDiagMatr, SuperOp, KrausMap, PauliStrSum> handle;
};

/// Takes ownership of a record whose handle is set.
void enrol(std::unique_ptr<Record> record);

/// Throws InputError unless the handle is live, unaltered, and has legal flag values.
template <typename Handle>
Record& recordOf(const Handle& handle);

/// Frees the memory of a live record.
void release(Record& record);

/// The record, live or emptied, of a sum that the library created. Null for one that the program built itself.
const Record* findRecord(const PauliStrSum& sum);

/// Forgets what every live object has cached about properties that depend on the validation epsilon.
void forgetApproximateProperties();

/// Copies the elements to the GPU, if it has them, and forgets their properties.
void synchronise(Record& record);

template <typename Handle>
void destroyObject(const Handle& handle) {
    Record& record = recordOf(handle);
    if constexpr (std::is_same_v<Handle, KrausMap>) release(recordOf(handle.superop));
    release(record);
}

/// Completes a new object with `fill`, and destroys it again if that fails.
template <typename Handle, typename Fill>
Handle filled(const Handle& created, const Fill& fill) {
    try {
        fill();
    } catch (...) {
        destroyObject(created);
        throw;
    }
    return created;
}

}  // namespace quest::api
