/** @file
 * Every public function that takes a register, as one row: how to call it, what it takes, and what it should do.
 *
 * Tests walk the rows. The traits say which inputs to draw for a function and which faults it must refuse.
 */
#pragma once

#include <cstdint>
#include <span>

#include "support/oracle.hpp"

namespace quest::test {

using Traits = std::uint64_t;

constexpr Traits trait(int number) { return Traits{1} << number; }

namespace takes {

constexpr Traits oneTarget = trait(0), twoTargets = trait(1), targetList = trait(2), outcomes = trait(3);
constexpr Traits oneControl = trait(4), controlList = trait(5), controlStates = trait(6);
constexpr Traits vectors = trait(7);  ///< Its lists are std::vectors.
constexpr Traits smallDense = trait(8), smallDiagonal = trait(9), heapDense = trait(10), heapDiagonal = trait(11);
constexpr Traits fullState = trait(12), krausMap = trait(13), superOp = trait(14);
constexpr Traits pauliStr = trait(15), pauliSum = trait(16), jumps = trait(17), trotterSteps = trait(18);
constexpr Traits angle = trait(19), axis = trait(20), exponent = trait(21), probability = trait(22);
constexpr Traits flag = trait(23);  ///< `inverse` or `permuteTerms`, which older spellings lack.
constexpr Traits index = trait(24), range = trait(25), block = trait(26);

/// A second register: of the same kind, of a fixed kind, or with a qubit for each that is not, or is, a target.
constexpr Traits otherAlike = trait(27), otherVector = trait(28), otherTraced = trait(29), otherRetained = trait(30);

constexpr Traits targets = oneTarget | twoTargets | targetList;
constexpr Traits controls = oneControl | controlList;
constexpr Traits smallMatrix = smallDense | smallDiagonal;
constexpr Traits heapMatrix = heapDense | heapDiagonal | fullState;
constexpr Traits channel = krausMap | superOp;
constexpr Traits otherInput = otherAlike | otherVector;
constexpr Traits otherOutput = otherTraced | otherRetained;

}  // namespace takes

namespace needs {

constexpr Traits unitary = trait(32), hermitian = trait(33);  ///< Of its operand.
constexpr Traits density = trait(34), stateVector = trait(35);
constexpr Traits normalised = trait(36), validState = trait(37);
constexpr Traits spareQubit = trait(38);  ///< One that is not a target.
constexpr Traits likelyOutcome = trait(39);

}  // namespace needs

namespace does {

constexpr Traits read = trait(40), measure = trait(41), overwrite = trait(42);
constexpr Traits unphysical = trait(43);    ///< It turns a valid state into an invalid one.
constexpr Traits draw = trait(44);          ///< From the seeded generator.
constexpr Traits crossDevices = trait(45);  ///< Two density matrices may be on different devices.

}  // namespace does

/// The arguments of one call in the oracle's terms. A function uses those that its traits name.
struct Inputs {
    oracle::Qubits targets, controls;
    oracle::Bits states, outcomes;
    oracle::Matrix matrix;    ///< A gate, a superoperator or a block of amplitudes.
    oracle::Vector elements;  ///< A diagonal or a range of amplitudes.
    std::vector<oracle::Matrix> krausOperators;
    oracle::PauliString string;
    oracle::PauliSum sum;
    std::vector<oracle::PauliSum> jumps;
    std::vector<oracle::Real> rates, axis;
    oracle::Real angle = 0, probability = 0;
    oracle::Complex exponent = 1, weight;
    int order = 1, repetitions = 1;
    bool flag = false;
    unsigned seed = 0;
    std::size_t index = 0, column = 0;  ///< Also where a range or a block starts.
    oracle::State other;

    /// For the function that takes a complex angle, this is its imaginary part over its real part.
    static constexpr oracle::Real angleSlope = 0.0625L;
};

struct Arguments;

struct Function {
    const char* name;
    void (*call)(Arguments&);
    Traits traits;

    /// Does to the state what the contract says, and returns the values that the call gives.
    oracle::Vector (*model)(const Inputs&, oracle::State&);

    [[nodiscard]] bool has(Traits any) const { return (traits & any) != 0; }
    [[nodiscard]] bool accepts(bool isDensityMatrix) const {
        return !has(isDensityMatrix ? needs::stateVector : needs::density);
    }
};

std::span<const Function> gateFunctions();
std::span<const Function> operationFunctions();
std::span<const Function> stateFunctions();

/// All of the above.
const std::vector<Function>& catalogue();

}  // namespace quest::test

/// The first two fields of a row, for a function that returns nothing and for one that returns something.
#define CALL(name, ...) #name, [](Arguments& a) { name(__VA_ARGS__); }
#define QUERY(name, ...) #name, [](Arguments& a) { a.keep(name(__VA_ARGS__)); }

/// A list as C functions take it.
#define COUNTED(list) a.list.data(), a.list.count
