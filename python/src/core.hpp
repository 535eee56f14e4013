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

using OwnedCircuit = Owned<Circuit, destroyCircuit>;
using OwnedOptions = Owned<CircuitOptions, destroyCircuitOptions>;
using OwnedSum = Owned<PauliStrSum, destroyPauliStrSum>;

/// Destroys the counts.
nb::dict takeCounts(ShotCounts counts);

void bindCircuits(nb::module_& module);
void bindRegisters(nb::module_& module);

}  // namespace quest::python
