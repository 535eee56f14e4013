#include "quest/include/multiplication.h"

#include "api/application.hpp"
#include "api/families.hpp"
#include "api/support/boundary.hpp"
#include "api/support/check_arguments.hpp"
#include "api/support/check_registers.hpp"
#include "api/support/pauli_sums.hpp"
#include "core/state/initialisations.hpp"

using namespace quest;
using namespace quest::api;

namespace {

void multiplyBySum(const Qureg& qureg, const PauliStrSum& sum, const Qureg& workspace, Side side) {
    const LockedTogether held(qureg, workspace);
    if (side == Side::right) checkDensityMatrix(held[0]);
    checkSameLayout(held[0], held[1]);
    checkAlways(&held[0] != &held[1], "The workspace is the Qureg itself. Make another, with createCloneQureg.");
    state::multiplyByPauliSum(held[0], termsOf(sum, qureg.numQubits), side, held[1]);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)

#define QUEST_ON_SIDE(SIDE, G, PARAMETERS, ARGUMENTS)                               \
    void SIDE##apply##G(Qureg qureg, QUEST_UNPACK PARAMETERS) {                     \
        call(__func__, [&] { Application(qureg, Side::SIDE).apply##G ARGUMENTS; }); \
    }

#define QUEST_FAMILY(G, PARAMETERS, ARGUMENTS)    \
    QUEST_ON_SIDE(left, G, PARAMETERS, ARGUMENTS) \
    QUEST_ON_SIDE(right, G, PARAMETERS, ARGUMENTS)

#define QUEST_LIST_FAMILY(G, PARAMETERS, ARGUMENTS)                         \
    QUEST_FAMILY(G, (int* targets, int numTargets QUEST_UNPACK PARAMETERS), \
                 (targets, numTargets QUEST_UNPACK ARGUMENTS))              \
    QUEST_FAMILY(G, (std::vector<int> targets QUEST_UNPACK PARAMETERS),     \
                 (targets.data(), lengthOf(targets) QUEST_UNPACK ARGUMENTS))

// NOLINTEND(bugprone-macro-parentheses)

QUEST_SHARED_FAMILIES(QUEST_FAMILY)
QUEST_FULL_STATE_FAMILIES(QUEST_FAMILY)
QUEST_LIST_FAMILIES(QUEST_LIST_FAMILY)
QUEST_FAMILY(QubitProjector, (int qubit, int outcome), (qubit, outcome))
QUEST_FAMILY(MultiQubitProjector, (int* qubits, int* outcomes, int numQubits), (qubits, outcomes, numQubits))
// NOLINTNEXTLINE(performance-unnecessary-value-param): the signature is QuEST's.
QUEST_FAMILY(MultiQubitProjector, (std::vector<int> qubits, std::vector<int> outcomes), (qubits, outcomes))

void leftapplyPauliStrSum(Qureg qureg, PauliStrSum sum, Qureg workspace) {
    call(__func__, [&] { multiplyBySum(qureg, sum, workspace, Side::left); });
}

void rightapplyPauliStrSum(Qureg qureg, PauliStrSum sum, Qureg workspace) {
    call(__func__, [&] { multiplyBySum(qureg, sum, workspace, Side::right); });
}
