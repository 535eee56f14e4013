/** @file
 * What the parts of `warpquest._core` share. That module uses only the public API, and python/warpquest wraps it.
 */
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "calls.hpp"
#include "quest/include/circuit.h"
#include "quest/include/quest.h"
#include "quest/include/snapshots.h"

namespace quest::python {

template <typename Handle, void (*destroy)(Handle)>
class Owned {
public:
    explicit Owned(Handle handle) : handle_(handle) {}
    Owned(const Owned&) = delete;
    Owned& operator=(const Owned&) = delete;
    ~Owned() { destroy(handle_); }

    [[nodiscard]] const Handle& get() const { return handle_; }

private:
    Handle handle_;
};

struct OwnedCircuit : Owned<Circuit, destroyCircuit> {
    using Owned::Owned;
    std::vector<SnapshotMode> snapshotModes;
};

struct OwnedOptions : Owned<CircuitOptions, destroyCircuitOptions> {
    using Owned::Owned;
    bool isRecorded = false;
};

/// A builder's expression. It has a type of its own, so that an angle can be told from a number.
struct Expr {
    CircuitExpr number;
};

using OwnedCounts = Owned<ShotCounts, destroyShotCounts>;
using OwnedSparseSum = Owned<SparsePauliSum, destroySparsePauliSum>;
using OwnedSum = Owned<PauliStrSum, destroyPauliStrSum>;

nb::dict histogramOf(ShotCounts counts);

/// Destroys the counts when it is destroyed.
nb::capsule ownerOf(ShotCounts counts);

/// A run's counts, snapshots and record. Their arrays keep `owner` alive.
nb::dict outcomesOf(const OwnedCircuit& circuit, const OwnedOptions& options, ShotCounts counts, nb::handle owner,
                    qindex numShots);

void bindSums(nb::module_& module);
void bindBuilders(nb::module_& module);
void bindCircuits(nb::module_& module);
void bindBatches(nb::module_& module);
void bindRegisters(nb::module_& module);

}  // namespace quest::python
