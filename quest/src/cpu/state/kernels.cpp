#include "cpu/state/kernels.hpp"

#include "core/kernels/portable_kernels.hpp"
#include "cpu/state/executor.hpp"

namespace quest::cpu {

std::unique_ptr<StateKernels> makeStateKernels(Store& store) {
    return kernels::visitPrecision(store.spec().precision, [&](auto zero) -> std::unique_ptr<StateKernels> {
        using Kernels = kernels::PortableKernels<decltype(zero), Executor>;
        return std::make_unique<Kernels>(store, Executor(store.spec()));
    });
}

}  // namespace quest::cpu
