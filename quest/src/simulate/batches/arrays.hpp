/** @file
 * The sizes of a batch's arrays, memory for them, and the checks of their contents.
 */
#pragma once

#include <array>

#include "core/base/host_memory.hpp"
#include "simulate/batches/batch.hpp"

namespace quest::circuit {

template <typename Number>
struct BatchField {
    Number* Batch::* array;
    Index rowSize;  ///< It is 0 if the array is null.
};

std::array<BatchField<const double>, 3> inputsOf(const Batch& batch);
std::array<BatchField<double>, 7> outputsOf(const Batch& batch);

/// The batch's sets from `first` on.
Batch sliceOf(Batch batch, Index first, Index numSets);

/// A hash of the sets, and of which results they are to have. The arrays must be on the host.
Fingerprint fingerprintOfSets(const Batch& batch);

/// Refuses a value or a weight that is not finite. The arrays must be on the host.
void checkNumbers(const Batch& batch, Index first, Index numSets);

/// Refuses the first state that is not normalised, wherever the states are. Returns false if it cannot tell.
[[nodiscard]] bool checkInitialStates(const Batch& batch);

/// Doubles on the host, where they start as zeros, or on the GPU.
class Buffer {
public:
    explicit Buffer(Index size, bool isOnDevice = false);

    [[nodiscard]] double* data() const { return data_.get(); }

private:
    std::shared_ptr<double> data_;
};

}  // namespace quest::circuit
