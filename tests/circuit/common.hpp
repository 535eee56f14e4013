/** @file
 * Runs circuits through circuit.h, and judges their counts.
 */
#pragma once

#include <catch2/catch.hpp>
#include <functional>
#include <map>
#include <string>

#include "circuit.h"
#include "support/output.hpp"
#include "support/registers.hpp"

namespace quest::test {

using Histogram = std::map<std::string, qindex>;
using Distribution = std::map<std::string, double>;

/// Each puts its header on the first line, so that the body starts on line 2.
inline std::string qasm2(const std::string& body) { return "OPENQASM 2.0; include \"qelib1.inc\";\n" + body; }
inline std::string qasm3(const std::string& body) { return "OPENQASM 3.0; include \"stdgates.inc\";\n" + body; }

struct OwnedCircuit : Circuit {
    explicit OwnedCircuit(const std::string& text) : Circuit(createInlineCircuit(text.c_str())) {}
    explicit OwnedCircuit(Circuit circuit) : Circuit(circuit) {}
    OwnedCircuit(const OwnedCircuit&) = delete;
    OwnedCircuit& operator=(const OwnedCircuit&) = delete;
    ~OwnedCircuit() { destroyCircuit(*this); }
};

/// 20,000 shots with a fixed seed.
struct Options : CircuitOptions {
    Options();
    explicit Options(const Deployment& deployment);
    Options(const Options&) = delete;
    Options& operator=(const Options&) = delete;
    ~Options() { destroyCircuitOptions(*this); }
};

struct Outcome {
    Histogram counts;
    CircuitResult result;
};

/// Destroys the counts.
Histogram takeHistogram(ShotCounts counts);

Outcome run(Circuit circuit, const Options& options = Options());
Outcome run(const std::string& text, const Options& options = Options());

/// The one outcome of a circuit that has no other.
std::string certainOutcome(const std::string& text);

/// No outcome is impossible, and each count is within six standard deviations.
void requireDistribution(const Histogram& counts, const Distribution& expected);

/// Of all the qubits, with the highest leftmost.
Distribution distributionOf(const oracle::State& state);

/// The message with which loading or running is refused.
std::string refusalOf(const std::string& text, const Options& options = Options());

/// Requires that the circuit does to a random state what the operator does, global phase included.
void requireActsAs(const std::string& text, const oracle::Operator& expected, const Deployment& deployment = {},
                   bool isDensityMatrix = false);

}  // namespace quest::test
