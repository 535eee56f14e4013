/** @file
 * The processes of a job, and what they do together. Without MPI, or outside the environment's life, there is one.
 *
 * The functions from `barrier` on are collective: every rank must make the same calls in the same order, from one
 * thread. Ranks that do not, or whose settings or shared work differ, all get an InputError. Device code includes this,
 * so it is C++17.
 */
#pragma once

#include <algorithm>
#include <cstring>
#include <functional>
#include <vector>

#include "core/base/fingerprint.hpp"

namespace quest::ranks {

int own();
int count();

/// log2 of the count.
int numBits();

/// The rank that prints.
inline bool isRoot() { return own() == 0; }

/// While an active Alone object lives, this thread acts as the only rank of a job, so it waits for no other rank.
class Alone {
public:
    explicit Alone(bool isActive = true);
    Alone(const Alone&) = delete;
    Alone& operator=(const Alone&) = delete;
    ~Alone();

private:
    bool wasAlone_;
};

/// Describes work that every rank must have been given too. The next collective compares what the ranks have noted.
void noteSharedWork(const Fingerprint& work);

/// Counts the collectives so far. The work noted in one round is compared at its end.
Index round();
bool didWorkDiffer(Index round);

void barrier();

/// The last collective before a rank ends. If another rank is still waiting for this one's work, that ends the job.
void leave();

/// Replaces each value by its sum over the ranks. All ranks get exactly the same numbers.
void sum(Real* values, Index numValues);

Index minimum(Index value);
bool any(bool condition);

void broadcast(void* data, std::size_t bytes, int source = 0);

/// Gives every rank the bytes that any has written. Where it has written nothing, a rank must hold zeros.
void merge(void* data, std::size_t bytes);

/// Runs `body`, which must not itself be collective. If it throws an Error or runs out of memory on any rank, all throw
/// an InputError with the message of the lowest rank that failed.
void agree(const std::function<void()>& body);

/// Returns every rank's value, in order of rank.
std::vector<Index> gather(Index value);

/// The ranks' lists of plain values, one after another.
template <typename T>
std::vector<T> concatenate(const T* values, Index numValues) {
    Index before = 0;
    Index total = 0;
    const std::vector<Index> sizes = gather(numValues);
    for (int rank = 0; rank < count(); total += sizes[rank++])
        if (rank == own()) before = total;
    std::vector<T> all(total);
    // `merge` needs zero bytes, which a new T need not consist of.
    if (total > 0) std::memset(static_cast<void*>(all.data()), 0, all.size() * sizeof(T));
    std::copy(values, values + numValues, all.begin() + before);
    merge(all.data(), all.size() * sizeof(T));
    return all;
}

/// Returns, on every rank, the string or list of plain values that rank `source` passed.
template <typename List>
List fromRoot(List list, int source = 0) {
    std::size_t size = list.size();
    broadcast(&size, sizeof size, source);
    list.resize(size);
    broadcast(list.data(), size * sizeof(typename List::value_type), source);
    return list;
}

/// While an Advice object lives, a rank that has waited a minute for the others prints this advice.
class Advice {
public:
    explicit Advice(const char* text);
    Advice(const Advice&) = delete;
    Advice& operator=(const Advice&) = delete;
    ~Advice();
};

}  // namespace quest::ranks
