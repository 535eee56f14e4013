#include "core/backend/ranks.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <string>
#include <utility>

#include "core/backend/network.hpp"
#include "core/base/checks.hpp"
#include "core/runtime/setting_table.hpp"

namespace quest::ranks {

namespace {

enum class Purpose : std::uint8_t { barrier, sum, gather, broadcast, merge, agree, leave };

/// Every collective begins with an exchange of these headers, so that ranks that are out of step get an error and do
/// not hang. A small operand travels in the header, so most collectives need no other message.
struct CollectiveHeader {
    std::uint64_t token = 0;
    std::uint64_t sharedWork = 0;
    std::array<std::byte, 54> operand{};
    Purpose purpose = Purpose::barrier;
    bool hasFailed = false;
};

constexpr std::size_t maxOperandBytes = sizeof(CollectiveHeader::operand);

thread_local const char* advice = nullptr;
thread_local bool isAlone = false;

Fingerprint sharedWork;  ///< The work that was noted since the last collective.
Index numRounds = 0;
std::vector<Index> roundsThatDiffered;

template <typename T>
std::vector<T> fromEach(const T& value) {
    std::vector<T> all(count());
    comm::allGather(&value, all.data(), sizeof value, advice);
    return all;
}

/// The lowest waiting rank prints the error. No rank returns, since the job cannot go on without the one that ended.
[[noreturn]] void endJobWithout(const std::vector<CollectiveHeader>& all) {
    const auto isLeaving = [](const CollectiveHeader& header) { return header.purpose == Purpose::leave; };
    const auto waiting = std::ranges::find_if_not(all, isLeaving) - all.begin();
    if (own() == waiting)
        fmt::print(stderr,
                   "QuEST ends the job: rank {} has finalised or exited, but rank {} waits for it. Make every call on "
                   "a distributed register on every rank.\n",
                   std::ranges::find_if(all, isLeaving) - all.begin(), waiting);
    std::fflush(nullptr);
    fromEach(char{});
    if (own() != waiting) fromEach(char{});
    comm::abortJob();
}

[[noreturn]] void refuseDisagreement() {
    for (const settings::Row& row : settings::table) {
        if (!row.isSameOnAllRanks) continue;
        const settings::Entry entry = settings::describe(row.setting);
        std::array<char, 32> text{};
        entry.value.copy(text.data(), text.size() - 1);
        const auto texts = fromEach(text);
        for (int rank = 1; rank < count(); rank++)
            checkAlways(texts[rank] == texts[0],
                        "{} is {} on rank 0, but {} on rank {}. Give every rank the same value.", entry.name,
                        texts[0].data(), texts[rank].data(), rank);
    }
    refuse("The ranks are in different calls. Make every call on every rank, in the same order.");
}

[[noreturn]] void refuseFor(int rank, std::string_view failure) {
    std::string text(failure);
    text.resize(fromEach(text.size())[rank]);
    comm::broadcast(text.data(), text.size(), rank);
    throw InputError(rank == 0 ? text : fmt::format("On rank {}: {}", rank, text));
}

std::vector<CollectiveHeader> exchangeHeaders(Purpose purpose, const void* operand = nullptr, std::size_t bytes = 0,
                                              std::string_view failure = {}) {
    Fingerprint token;
    for (const settings::Row& row : settings::table)
        if (row.isSameOnAllRanks) token.add(settings::get(row.setting));
    CollectiveHeader header{.token = token.add(bytes, purpose).value(), .purpose = purpose};
    if (bytes > 0 && bytes <= maxOperandBytes) std::memcpy(header.operand.data(), operand, bytes);
    header.hasFailed = !failure.empty();
    if (count() == 1) return {header};
    header.sharedWork = std::exchange(sharedWork, {}).value();
    std::vector<CollectiveHeader> all = fromEach(header);
    if (std::ranges::count(all, all[0].sharedWork, &CollectiveHeader::sharedWork) != count())
        roundsThatDiffered.push_back(numRounds);
    numRounds++;
    const auto numLeaving = std::ranges::count(all, Purpose::leave, &CollectiveHeader::purpose);
    if (numLeaving == count()) return all;
    if (numLeaving > 0) endJobWithout(all);
    // A failure is reported first, since it may be why a rank is out of step.
    if (const auto failed = std::ranges::find(all, true, &CollectiveHeader::hasFailed); failed != all.end())
        refuseFor(static_cast<int>(failed - all.begin()), failure);
    if (std::ranges::count(all, header.token, &CollectiveHeader::token) != count()) refuseDisagreement();
    for (int rank = 1; rank < count(); rank++)
        checkAlways(
            all[rank].sharedWork == all[0].sharedWork,
            "Ranks 0 and {} have brought different circuits, gates or arguments to work that they share. Give every "
            "rank the same, or keep the work from being distributed.",
            rank);
    return all;
}

template <typename T>
T operandOf(const CollectiveHeader& header, Index position = 0) {
    T value;
    std::memcpy(&value, header.operand.data() + position * sizeof(T), sizeof(T));
    return value;
}

}  // namespace

int own() { return isAlone ? 0 : comm::world().rank; }

int count() { return isAlone ? 1 : comm::world().numRanks; }

int numBits() { return highestBit(count()); }

Alone::Alone(bool isActive) : wasAlone_(std::exchange(isAlone, isAlone || isActive)) {}

Alone::~Alone() { isAlone = wasAlone_; }

void noteSharedWork(const Fingerprint& work) {
    if (count() > 1) sharedWork.add(work.value());
}

Index round() { return numRounds; }

bool didWorkDiffer(Index round) { return std::ranges::binary_search(roundsThatDiffered, round); }

void barrier() { exchangeHeaders(Purpose::barrier); }

void leave() { exchangeHeaders(Purpose::leave); }

void sum(Real* values, Index numValues) {
    if (count() == 1) return;
    const std::vector<CollectiveHeader> all = exchangeHeaders(Purpose::sum, values, numValues * sizeof(Real));
    if (numValues * sizeof(Real) > maxOperandBytes) {
        comm::sum(values, numValues);
        return;
    }
    std::fill_n(values, numValues, 0);
    for (const CollectiveHeader& header : all)
        for (Index k = 0; k < numValues; k++) values[k] += operandOf<Real>(header, k);
}

std::vector<Index> gather(Index value) {
    std::vector<Index> values;
    for (const CollectiveHeader& header : exchangeHeaders(Purpose::gather, &value, sizeof value))
        values.push_back(operandOf<Index>(header));
    return values;
}

Index minimum(Index value) { return count() == 1 ? value : std::ranges::min(gather(value)); }

bool any(bool condition) { return minimum(condition ? 0 : 1) == 0; }

void broadcast(void* data, std::size_t bytes, int source) {
    if (count() == 1) return;
    const std::vector<CollectiveHeader> all = exchangeHeaders(Purpose::broadcast, data, bytes);
    if (bytes > maxOperandBytes)
        comm::broadcast(data, bytes, source);
    else
        std::copy_n(all[source].operand.begin(), bytes, static_cast<std::byte*>(data));
}

void merge(void* data, std::size_t bytes) {
    if (count() == 1) return;
    const std::vector<CollectiveHeader> all = exchangeHeaders(Purpose::merge, data, bytes);
    if (bytes > maxOperandBytes) {
        comm::merge(data, bytes);
        return;
    }
    for (const CollectiveHeader& header : all)
        for (std::size_t k = 0; k < bytes; k++) static_cast<std::byte*>(data)[k] |= header.operand[k];
}

void agree(const std::function<void()>& body) {
    if (count() == 1) {
        body();
        return;
    }
    std::string failure;
    try {
        body();
    } catch (const Error& error) {
        failure = error.what();
    } catch (const std::bad_alloc&) {
        failure = "There is not enough free memory. Destroy other objects, or ask for less.";
    }
    exchangeHeaders(Purpose::agree, nullptr, 0, failure);
}

Advice::Advice(const char* text) { advice = text; }

Advice::~Advice() { advice = nullptr; }

}  // namespace quest::ranks
