/** @file
 * A benchmark circuit, in which each gate is one call to the public API.
 */
#pragma once

#include <string>
#include <vector>

#include "quest/include/quest.h"

namespace quest::cli {

struct GateList {
    struct Gate : QuESTWorkloadGate {
        void (*apply)(Qureg qureg, int* qubits, const qreal* angles);
    };

    int numQubits = 0;
    std::vector<Gate> gates;

    void add(const QuESTWorkloadGate& gate);

    /// Unless `errorRate` is 0, both qubits are depolarised after each two-qubit gate.
    void applyTo(Qureg qureg, qreal errorRate = 0) const;
};

std::vector<std::string> workloadNames();
GateList loadWorkload(const char* name, int numQubits, unsigned seed);
void printQasm(const GateList& circuit);

}  // namespace quest::cli
