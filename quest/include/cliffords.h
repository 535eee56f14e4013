/** @file
 * Describes a Clifford circuit to a stabilizer simulator, as the Python package does for Stim.
 * This is an addition to QuEST's API, and quest.h does not include it.
 */
#ifndef QUEST_CLIFFORDS_H
#define QUEST_CLIFFORDS_H

#include "quest/include/circuit.h"

QUEST_BEGIN_C_LINKAGE

/// The steps that every shot of a circuit takes, with the options' values and noise, as a JSON object. The text is
/// valid until the thread next calls this. A gate that is not a Clifford gate, or noise that is not a Pauli channel, is
/// refused at its position with the code CIRCUIT_FAULT_METHOD. If the options have an observable, the steps end in the
/// state before the terminal measurements.
///
/// Step k is entry k of `kinds`, `conditions`, `firsts` and `seconds`. Each step that is not a gate gives a decision,
/// and decisions are numbered from 0. A step acts if its condition is -1 or a decision that is not 0, and otherwise
/// decides 0. The kinds `g`, `c`, `m` and `r` act on the next `second` entries of `qubits`.
///
/// - `g`: entry `first` of `gates`, whose `xs` and `zs` are the signed strings that X and Z on each qubit become. If it
///   has an `axis`, it is a rotation about that string, and they describe the same rotation about Z.
/// - `c`: entry `first` of `channels`, which maps Pauli strings to probabilities. Letter k is for the step's qubit k.
/// - `m` and `r`: a measurement and a reset, which decide the qubit's value.
/// - `?`: decides 1 with probability `first`.
/// - `!`, `&`, `|` and `^`: logic on the decisions `first` and `second`.
///
/// `outputs` has a list for each bit of a shot's result, lowest first: the qubit to measure at the end or -1; the
/// decision that gives the bit or -1; whether to invert it, or with neither its value; a number shared by bits that are
/// misread together; and the probabilities that 0 and that 1 are misread. `ruleUses` has lists of a noise rule, a
/// condition, and how often the rule acts if that holds. The other members are `numQubits`, `numRules`,
/// `registerSizes`, and the options' `shots`, `recordsShots` and `seed`, which is drawn if they have none.
const char* getCircuitCliffordSteps(Circuit circuit, CircuitOptions options);

QUEST_END_C_LINKAGE

#endif
