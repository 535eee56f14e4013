#include "core/backend/kernels/portable_kernels.hpp"
#include "gpu/state/executor.cuh"
#include "gpu/state/kernels.hpp"

namespace quest::gpu {

std::unique_ptr<StateKernels> makeStateKernels(Store& store, Stream& stream) {
    return kernels::visitPrecision(store.spec().precision, [&](auto zero) -> std::unique_ptr<StateKernels> {
        return std::make_unique<kernels::PortableKernels<decltype(zero), Executor>>(store, Executor(stream));
    });
}

}  // namespace quest::gpu
