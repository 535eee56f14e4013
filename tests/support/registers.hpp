/** @file
 * Carries states and operands between the oracle and the library, through the public API alone.
 */
#pragma once

#include "support/deployments.hpp"
#include "support/matchers.hpp"
#include "support/oracle.hpp"

namespace quest::test {

inline void destroy(Qureg handle) { destroyQureg(handle); }
inline void destroy(CompMatr handle) { destroyCompMatr(handle); }
inline void destroy(DiagMatr handle) { destroyDiagMatr(handle); }
inline void destroy(FullStateDiagMatr handle) { destroyFullStateDiagMatr(handle); }
inline void destroy(KrausMap handle) { destroyKrausMap(handle); }
inline void destroy(SuperOp handle) { destroySuperOp(handle); }
inline void destroy(PauliStrSum handle) { destroyPauliStrSum(handle); }

/// A handle that is destroyed at the end of its scope.
template <typename Handle>
struct Owned : Handle {
    explicit Owned(Handle made) : Handle(made) {}
    Owned(const Owned&) = delete;
    Owned& operator=(const Owned&) = delete;
    ~Owned() { destroy(*this); }
};

Owned<Qureg> quregHolding(const oracle::State& state, const Deployment& deployment = {});

void load(Qureg qureg, const oracle::State& state);

/// Loads the state with two qubits exchanged, then exchanges them with a gate. A deferring register is then left
/// with its qubits out of order, which every later call must allow for.
void loadOutOfOrder(Qureg qureg, const oracle::State& state, int qubit1, int qubit2);

/// In the oracle's order.
oracle::Vector amplitudesOf(Qureg qureg);
oracle::State stateOf(Qureg qureg);

/// Reads `cpuAmps` without telling the library.
oracle::Vector rawAmplitudesOf(Qureg qureg);

oracle::Real toleranceFor(Qureg qureg);
void requireState(Qureg qureg, const oracle::State& expected, Caller caller = Caller());

oracle::Vector toOracle(const qcomp* values, qindex count);
std::vector<qcomp> toQcomps(const oracle::Vector& vector);
std::vector<std::vector<qcomp>> toQcomps(const oracle::Matrix& matrix);
std::vector<qcomp*> pointersTo(std::vector<std::vector<qcomp>>& rows);
PauliStr toPauliStr(const oracle::PauliString& string);

/// The caller destroys it.
PauliStrSum toPauliStrSum(const oracle::PauliSum& sum);

}  // namespace quest::test
