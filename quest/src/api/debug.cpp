#include "quest/include/debug.h"

#include "api/reports/style.hpp"
#include "api/support/boundary.hpp"
#include "api/support/check_arguments.hpp"
#include "api/support/records.hpp"
#include "core/backend/backends.hpp"
#include "core/backend/network.hpp"
#include "core/backend/ranks.hpp"
#include "core/base/generator.hpp"
#include "core/runtime/settings.hpp"
#include "core/state/environment.hpp"
#include "quest/include/distribution.h"

using namespace quest;
using namespace quest::api;

namespace {

/// `call`, for a function that needs a live environment.
template <typename Body>
auto callLive(const char* function, const Body& body) {
    return call(function, [&] {
        environment::requireLive();
        return body();
    });
}

/// `callLive`, for a function that checks its arguments and then changes the style of reports.
void restyle(const char* function, const std::function<void(reports::Style&)>& change) {
    callLive(function, [&] { reports::changeStyle(change); });
}

std::vector<unsigned> checkedSeeds(const unsigned* seeds, int numSeeds) {
    checkAlways(numSeeds >= 1, "The number of seeds is {}. Give at least 1.", numSeeds);
    return {nonNull(seeds, "seeds"), seeds + numSeeds};
}

void changeEpsilon(Real epsilon) {
    validation::setEpsilon(epsilon);
    forgetApproximateProperties();
}

}  // namespace

void setQuESTSeeds(unsigned* seeds, int numSeeds) {
    callLive(__func__, [&] {
        std::vector<unsigned> rootsSeeds;
        ranks::agree([&] {
            if (ranks::isRoot()) rootsSeeds = checkedSeeds(seeds, numSeeds);
        });
        generator::seed(ranks::fromRoot(rootsSeeds), generator::Origin::user);
    });
}

void setQuESTSeeds(std::vector<unsigned> seeds) { setQuESTSeeds(seeds.data(), lengthOf(seeds)); }

void setQuESTSeedsOfRank(const unsigned* seeds, int numSeeds) {
    callLive(__func__, [&] { generator::seed(checkedSeeds(seeds, numSeeds), generator::Origin::user); });
}

void setQuESTSeedsToDefault() { callLive(__func__, environment::seedFromEntropy); }

int getQuESTNumSeeds() {
    return callLive(__func__, [&] { return lengthOf(generator::seeds()); });
}

void getQuESTSeeds(unsigned* seeds) {
    callLive(__func__, [&] { std::ranges::copy(generator::seeds(), nonNull(seeds, "seeds")); });
}

std::vector<unsigned> getQuESTSeeds() { return callLive(__func__, generator::seeds); }

void setQuESTInputErrorHandler(void (*callback)(const char* func, const char* msg)) {
    callLive(__func__, [&] { setErrorHandler(callback); });
}

void setQuESTValidationOn() {
    callLive(__func__, [&] { validation::setOn(true); });
}

void setQuESTValidationOff() {
    callLive(__func__, [&] { validation::setOn(false); });
}

void setQuESTValidationEpsilon(qreal eps) {
    callLive(__func__, [&] {
        checkIfValidating(eps >= 0, "The epsilon is {}. Make it positive, or 0 to turn the numerical checks off.", eps);
        changeEpsilon(eps);
    });
}

void setQuESTValidationEpsilonToDefault() {
    callLive(__func__, [&] { changeEpsilon(environment::current().defaultEpsilon); });
}

qreal getQuESTValidationEpsilon() { return callLive(__func__, validation::epsilon); }

void setQuESTMaxNumReportedItems(qindex numRows, qindex numCols) {
    restyle(__func__, [&](reports::Style& style) {
        checkIfValidating(numRows >= 0 && numCols >= 0,
                          "The limits are {} rows and {} columns. Make each positive, or 0 for none.", numRows,
                          numCols);
        style.maxRows = numRows;
        style.maxColumns = numCols;
    });
}

void setQuESTMaxNumReportedSigFigs(int numSigFigs) {
    restyle(__func__, [&](reports::Style& style) {
        checkIfValidating(numSigFigs >= 1, "The number of significant figures is {}. Make it at least 1.", numSigFigs);
        style.significantFigures = numSigFigs;
    });
}

void setQuESTNumReportedNewlines(int numNewlines) {
    restyle(__func__, [&](reports::Style& style) {
        checkIfValidating(numNewlines >= 0, "The number of newlines is {}. Make it at least 0.", numNewlines);
        style.numNewlines = numNewlines;
    });
}

void setQuESTReportedPauliChars(const char* paulis) {
    restyle(__func__, [&](reports::Style& style) {
        const std::string_view given = nonNull(paulis, "paulis");
        checkLength(given.size(), std::ssize(style.pauliCharacters), "one-byte Pauli characters");
        std::ranges::copy(given, style.pauliCharacters.begin());
    });
}

void setQuESTReportedPauliStrStyle(int style) {
    restyle(__func__, [&](reports::Style& current) {
        checkIfValidating(style == 0 || style == 1, "The style is {}. Pass 0 for XIIZ, or 1 for Z0 X3.", style);
        current.indexesPaulis = style == 1;
    });
}

qindex getQuESTGpuCacheSize() {
    return callLive(__func__, [&] { return static_cast<qindex>(gpu::scratchBytes()); });
}

void clearQuESTGpuCache() { callLive(__func__, gpu::releaseScratch); }

void getQuESTEnvironmentString(char str[200]) {
    callLive(__func__, [&] {
        const environment::State& state = environment::current();
        *fmt::format_to(
            nonNull(str, "str"),
            "CUDA={:d} OpenMP={:d} MPI={:d} userOwnsMPI={:d} threads={} ranks={} cuQuantum=0 gpuDirect={:d} "
            "gpuPlatform={} numGpuThreadsPerBlock={}",
            state.isGpuAccelerated, state.isMultithreaded, state.isDistributed, state.isMpiUserOwned, cpu::numThreads(),
            ranks::count(), state.isGpuAccelerated && comm::world().isGpuAware.value_or(false), gpu::platform(),
            settings::threadsPerBlock()) = 0;
    });
}
