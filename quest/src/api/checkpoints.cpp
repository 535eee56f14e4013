#include "quest/include/checkpoints.h"

#include "api/support/boundary.hpp"
#include "api/support/check_arguments.hpp"
#include "api/support/handles.hpp"
#include "core/base/generator.hpp"
#include "io/checkpoint.hpp"

using namespace quest;
using namespace quest::api;

namespace {

/// An empty result stands for the file's own precision.
std::optional<Precision> precisionOf(int numRealBits) {
    if (numRealBits == CHECKPOINT_PRECISION_OF_FILE) return std::nullopt;
    if (numRealBits == CHECKPOINT_PRECISION_OF_QREAL) return nativePrecision;
    checkAlways(numRealBits == 32 || numRealBits == 64,
                "numRealBits is {}. Pass 32, 64, -1 for the file's precision, or 0 for that of qreal.", numRealBits);
    return numRealBits == 32 ? Precision::fp32 : Precision::fp64;
}

void save(const Qureg& qureg, const char* path) {
    const Locked source(qureg);
    checkpoint::save(*source, nonNull(path, "fn"));
}

}  // namespace

Qureg createCustomQuregFromFile(const char* fn, int numRealBits, int useDistrib, int useGpuAccel, int useMultithread) {
    return call(__func__, [&] {
        return publish(
            checkpoint::load(nonNull(fn, "fn"), precisionOf(numRealBits), {useDistrib, useGpuAccel, useMultithread}));
    });
}

const char* getQuESTRandomState() {
    return call(__func__, [] {
        environment::requireLive();
        thread_local std::string text;
        text = generator::describeState();
        return text.c_str();
    });
}

void setQuESTRandomState(const char* state) {
    call(__func__, [&] {
        environment::requireLive();
        generator::restoreState(nonNull(state, "state"));
    });
}

// NOLINTBEGIN(performance-unnecessary-value-param): QuEST takes strings by value.

void saveQuregToFile(Qureg qureg, const char* fn) {
    call(__func__, [&] { save(qureg, fn); });
}

void saveQuregToFile(Qureg qureg, std::string fn) {
    call(__func__, [&] { save(qureg, fn.c_str()); });
}

Qureg createQuregFromFile(const char* fn) {
    return call(__func__, [&] { return publish(checkpoint::load(nonNull(fn, "fn"))); });
}

Qureg createQuregFromFile(std::string fn) {
    return call(__func__, [&] { return publish(checkpoint::load(fn)); });
}

// NOLINTEND(performance-unnecessary-value-param)
