/** @file
 * Snapshots, which read the state where they stand in a circuit, and the record of each shot. One run serves them all.
 * This is an addition to QuEST's API, and quest.h does not include it.
 *
 * A snapshot sees the effect of every earlier instruction, measurements included, on a normalised state. A qubit that
 * nothing acts on is read as |0>, and is not simulated unless an entry needs its place.
 */
#ifndef QUEST_SNAPSHOTS_H
#define QUEST_SNAPSHOTS_H

#include "quest/include/builder.h"
#include "quest/include/observables.h"

/// What one entry of a snapshot holds, where k is the number of its qubits.
typedef enum {
    SNAPSHOT_AMPLITUDES = 0,  ///< The state vector's 2^k complex amplitudes. The qubits include all that are acted on.
    SNAPSHOT_PROBABILITIES = 1,   ///< The 2^k probabilities of the qubits' outcomes.
    SNAPSHOT_DENSITY_MATRIX = 2,  ///< The qubits' reduced density matrix: 4^k complex numbers, by rows.
    SNAPSHOT_EXPECTATIONS = 3     ///< The real expectation of each observable, whose qubit j is `qubits[j]`.
} SnapshotKind;

/// How the shots that reach a snapshot are combined.
typedef enum {
    SNAPSHOT_MEAN = 0,        ///< One entry: the mean over all visits. For amplitudes, the last shot's last visit.
    SNAPSHOT_BY_OUTCOME = 1,  ///< Such an entry for each value that the circuit's bits have there.
    SNAPSHOT_BY_SHOT = 2      ///< An entry for each visit. Shots with one history share it.
} SnapshotMode;

/// What a snapshot reads. Fields that its kind does not use are zero.
typedef struct {
    SnapshotKind kind;
    SnapshotMode mode;
    const int* qubits;
    int numQubits;

    /// If not null, only the amplitudes or probabilities at these indices are kept, in this order.
    const qindex* indices;
    qindex numIndices;

    const SparsePauliSum* observables;
    qindex numObservables;
    qindex reserved[4];
} SnapshotSpec;

/// What a snapshot found. The arrays last as long as the run's counts.
typedef struct {
    qindex numEntries;  ///< 0 if no shot reached the snapshot.
    qindex entrySize;   ///< In numbers, each of which is one double, or two if it is complex.
    bool isComplex;
    const double* values;     ///< The entries, one after another.
    const double* numVisits;  ///< For each entry, how many visits by shots it stands for.

    /// By shot only: for every visit, in order of shot and then of time, its shot and its entry.
    qindex numShotVisits;
    const qindex* shots;
    const qindex* entries;
    qindex reserved[4];
} Snapshot;

QUEST_BEGIN_C_LINKAGE

/// Adds a snapshot, and returns its number among the circuit's snapshots, from 0.
qindex addCircuitSnapshot(CircuitBuilder builder, SnapshotSpec spec);

/// A snapshot of the run that gave `counts`.
Snapshot getSnapshot(ShotCounts counts, qindex number);

/// The circuit's bits when an entry was read, spelt as by getShotOutcome(). A mean over all visits has none.
const char* getSnapshotOutcome(ShotCounts counts, qindex number, qindex entry);

/// Asks for getShotRecord(). A circuit with a snapshot by shot always has one.
void setCircuitShotRecord(CircuitOptions options, bool isRecorded);

/// For each shot, the number of its outcome among the counts. Shots are in random order, which the seed repeats, and
/// snapshots number them alike. The array lasts as long as the counts.
const qindex* getShotRecord(ShotCounts counts);

QUEST_END_C_LINKAGE

#endif
