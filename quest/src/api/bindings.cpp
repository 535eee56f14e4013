#include "quest/include/bindings.h"

#include <climits>

#include "api/support/boundary.hpp"
#include "api/support/handles.hpp"
#include "core/backend/backends.hpp"
#include "core/base/errors.hpp"
#include "core/base/helper_thread.hpp"

using namespace quest;
using namespace quest::api;

namespace {

int numRealBitsOf(const Register& source) {
    return static_cast<int>(bytesPerAmplitude(source.spec().precision) / 2 * CHAR_BIT);
}

}  // namespace

QuregStorage getQuregStorage(Qureg qureg) {
    return call(__func__, [&] {
        const Locked source(qureg);
        source->addView();
        const bool isOnGpu = source->spec().device == Device::gpu;
        return QuregStorage{.amps = isOnGpu ? source->deviceData() : source->hostData(),
                            .numRealBits = numRealBitsOf(*source),
                            .gpuOrdinal = isOnGpu ? gpu::ordinal() : -1,
                            .reserved = {}};
    });
}

int getQuregNumRealBits(Qureg qureg) {
    return call(__func__, [&] { return numRealBitsOf(*Locked(qureg)); });
}

void releaseQuregStorage(Qureg qureg) {
    call(__func__, [&] { Locked(qureg)->removeView(); });
}

void setQuESTInterruptHandler(bool (*isInterrupted)()) {
    static std::atomic<bool (*)()> usersHandler = nullptr;
    usersHandler = isInterrupted;
    bool (*const askOnUsersThreads)() = [] {
        const auto handler = usersHandler.load();
        return handler != nullptr && !HelperThread::isCurrent() && handler();
    };
    interruptHandler = isInterrupted == nullptr ? nullptr : askOnUsersThreads;
}
