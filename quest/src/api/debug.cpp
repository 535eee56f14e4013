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
#include "quest/include/older.h"

using namespace quest;
using namespace quest::api;

namespace {

/// Like `call`, but first checks that the environment is live.
template <typename Body>
auto callLive(const char* function, const Body& body) {
    return call(function, [&] {
        environment::requireLive();
        return body();
    });
}

std::vector<unsigned> checkedSeeds(const unsigned* seeds, int numSeeds) {
    checkAlways(numSeeds >= 1, "The number of seeds is {}. Give at least 1.", numSeeds);
    return {nonNull(seeds, "seeds"), seeds + numSeeds};
}

void seedAllRanks(const unsigned* seeds, int numSeeds) {
    std::vector<unsigned> rootsSeeds;
    ranks::agree([&] {
        if (ranks::isRoot()) rootsSeeds = checkedSeeds(seeds, numSeeds);
    });
    generator::seed(ranks::fromRoot(rootsSeeds), generator::Origin::user);
}

void copySeeds(unsigned* seeds) { std::ranges::copy(generator::seeds(), nonNull(seeds, "seeds")); }

void changeEpsilon(Real epsilon) {
    checkIfValidating(epsilon >= 0, "The epsilon is {}. Make it positive, or 0 to turn the numerical checks off.",
                      epsilon);
    validation::setEpsilon(epsilon);
    forgetApproximateProperties();
}

void limitItems(Index numRows, Index numCols) {
    checkIfValidating(numRows >= 0 && numCols >= 0,
                      "The limits are {} rows and {} columns. Make each positive, or 0 for none.", numRows, numCols);
    reports::changeStyle([&](reports::Style& style) {
        style.maxRows = numRows;
        style.maxColumns = numCols;
    });
}

void limitFigures(int count) {
    checkIfValidating(count >= 1, "The number of significant figures is {}. Make it at least 1.", count);
    reports::changeStyle([&](reports::Style& style) { style.significantFigures = count; });
}

void chooseNewlines(int count) {
    checkIfValidating(count >= 0, "The number of newlines is {}. Make it at least 0.", count);
    reports::changeStyle([&](reports::Style& style) { style.numNewlines = count; });
}

void choosePauliCharacters(const char* paulis) {
    const std::string_view given = nonNull(paulis, "paulis");
    reports::changeStyle([&](reports::Style& style) {
        checkLength(given.size(), std::ssize(style.pauliCharacters), "one-byte Pauli characters");
        std::ranges::copy(given, style.pauliCharacters.begin());
    });
}

void choosePauliStyle(int choice) {
    checkIfValidating(choice == 0 || choice == 1, "The style is {}. Pass 0 for XIIZ, or 1 for Z0 X3.", choice);
    reports::changeStyle([&](reports::Style& style) { style.indexesPaulis = choice == 1; });
}

void writeEnvironment(char* str) {
    const environment::State& state = environment::current();
    *fmt::format_to(nonNull(str, "str"),
                    "CUDA={:d} OpenMP={:d} MPI={:d} userOwnsMPI={:d} threads={} ranks={} cuQuantum=0 gpuDirect={:d} "
                    "gpuPlatform={} numGpuThreadsPerBlock={}",
                    state.isGpuAccelerated, state.isMultithreaded, state.isDistributed, state.isMpiUserOwned,
                    cpu::numThreads(), ranks::count(),
                    state.isGpuAccelerated && comm::world().isGpuAware.value_or(false), gpu::platform(),
                    settings::threadsPerBlock()) = 0;
}

}  // namespace

void setQuESTSeedsOfRank(const unsigned* seeds, int numSeeds) {
    callLive(__func__, [&] { generator::seed(checkedSeeds(seeds, numSeeds), generator::Origin::user); });
}

// NOLINTBEGIN(bugprone-macro-parentheses)

/// Defines a function under its name, and under the one that it had in QuEST 4.2, without "QuEST" after the verb.
#define QUEST_TWO_NAMES(RESULT, VERB, NOUN, PARAMETERS, BODY) \
    RESULT VERB##QuEST##NOUN PARAMETERS {                     \
        return callLive(__func__, [&] { return BODY; });      \
    }                                                         \
    RESULT VERB##NOUN PARAMETERS {                            \
        return callLive(__func__, [&] { return BODY; });      \
    }

// NOLINTEND(bugprone-macro-parentheses)

QUEST_TWO_NAMES(void, set, Seeds, (unsigned* seeds, int numSeeds), seedAllRanks(seeds, numSeeds))
QUEST_TWO_NAMES(void, set, Seeds, (std::vector<unsigned> seeds), seedAllRanks(seeds.data(), lengthOf(seeds)))
QUEST_TWO_NAMES(void, set, SeedsToDefault, (), environment::seedFromEntropy())
QUEST_TWO_NAMES(int, get, NumSeeds, (), lengthOf(generator::seeds()))
QUEST_TWO_NAMES(void, get, Seeds, (unsigned* seeds), copySeeds(seeds))
QUEST_TWO_NAMES(std::vector<unsigned>, get, Seeds, (), generator::seeds())

QUEST_TWO_NAMES(void, set, InputErrorHandler, (ErrorHandler callback), setErrorHandler(callback))
QUEST_TWO_NAMES(void, set, ValidationOn, (), validation::setOn(true))
QUEST_TWO_NAMES(void, set, ValidationOff, (), validation::setOn(false))
QUEST_TWO_NAMES(void, set, ValidationEpsilon, (qreal eps), changeEpsilon(eps))
QUEST_TWO_NAMES(void, set, ValidationEpsilonToDefault, (), changeEpsilon(environment::current().defaultEpsilon))
QUEST_TWO_NAMES(qreal, get, ValidationEpsilon, (), validation::epsilon())

QUEST_TWO_NAMES(void, set, MaxNumReportedItems, (qindex numRows, qindex numCols), limitItems(numRows, numCols))
QUEST_TWO_NAMES(void, set, MaxNumReportedSigFigs, (int numSigFigs), limitFigures(numSigFigs))
QUEST_TWO_NAMES(void, set, NumReportedNewlines, (int numNewlines), chooseNewlines(numNewlines))
QUEST_TWO_NAMES(void, set, ReportedPauliChars, (const char* paulis), choosePauliCharacters(paulis))
QUEST_TWO_NAMES(void, set, ReportedPauliStrStyle, (int style), choosePauliStyle(style))

QUEST_TWO_NAMES(qindex, get, GpuCacheSize, (), static_cast<qindex>(gpu::scratchBytes()))
QUEST_TWO_NAMES(void, clear, GpuCache, (), gpu::releaseScratch())
QUEST_TWO_NAMES(void, get, EnvironmentString, (char str[200]), writeEnvironment(str))
