/** @file
 * Random calls and circuits. The oracle works each out once, and every deployment replays it.
 */
#pragma once

#include <optional>
#include <string_view>

#include "api/catalogue/catalogue.hpp"
#include "support/random.hpp"
#include "support/registers.hpp"

namespace quest::test {

/// The first row with this name, which is the C function's.
const Function& functionNamed(std::string_view name);

/// The lengths of a call's lists, for the functions that leave them open.
struct Shape {
    std::optional<int> numTargets, numControls;
};

[[nodiscard]] bool fits(const Function& function, int numQubits, bool isDensityMatrix);

Inputs drawInputs(const Function& function, int numQubits, bool isDensityMatrix, Random& random, Shape shape = {});

/// A state that is as far from valid as the function allows.
oracle::State drawState(const Function& function, int numQubits, bool isDensityMatrix, Random& random);

struct Step {
    const Function* function;
    Inputs inputs;
    oracle::Vector values;  ///< What the call should give.

    /// Works out the values, and takes `state` to where the call should leave it.
    Step(const Function& called, Inputs given, oracle::State& state);

    /// Makes the call and checks its values. The operands are destroyed before the register is next read.
    void run(Qureg qureg, const Deployment& operands) const;

    [[nodiscard]] std::string description() const;
};

struct Circuit {
    oracle::State first, last;
    std::vector<Step> steps;

    /// Loads the first state, runs the steps and checks the last state.
    void check(Qureg qureg, const Deployment& operands) const;
};

/// One call of the function on a random state.
Circuit drawCall(const Function& function, int numQubits, bool isDensityMatrix, Random& random, Shape shape = {});

enum class Style : std::uint8_t {
    unbroken,    ///< Gates and channels alone, so that all of them can fuse.
    physical,    ///< Also measurements, calculations and fresh starts. The state stays valid.
    unphysical,  ///< Any linear map, on a state that is neither normalised nor Hermitian.
};

/// Draws a call of that style which leaves the state of a size that errors would show in, and advances `state`.
Step drawStep(Style style, oracle::State& state, Random& random);

Circuit drawCircuit(Style style, int numQubits, bool isDensityMatrix, int numSteps, Random& random);

}  // namespace quest::test
