#include "quest/include/gates.h"

#include "api/application.hpp"
#include "api/families.hpp"
#include "api/support/boundary.hpp"
#include "api/support/check_arguments.hpp"

using namespace quest;
using namespace quest::api;

// NOLINTBEGIN(bugprone-macro-parentheses, performance-unnecessary-value-param): the signatures are QuEST's.

#define QUEST_APPLY(G, ARGUMENTS, ...) \
    call(__func__, [&] { Application(qureg, Side::both, {__VA_ARGS__}).apply##G ARGUMENTS; })

#define QUEST_SIMPLE_FORMS(G, PARAMETERS, ARGUMENTS)                                                        \
    void apply##G(Qureg qureg, QUEST_UNPACK PARAMETERS) { QUEST_APPLY(G, ARGUMENTS, nullptr, nullptr, 0); } \
    void applyControlled##G(Qureg qureg, int control, QUEST_UNPACK PARAMETERS) {                            \
        QUEST_APPLY(G, ARGUMENTS, &control, nullptr, 1);                                                    \
    }

#define QUEST_ARRAY_CONTROL_FORMS(G, PARAMETERS, ARGUMENTS)                                              \
    void applyMultiControlled##G(Qureg qureg, int* controls, int numControls, QUEST_UNPACK PARAMETERS) { \
        QUEST_APPLY(G, ARGUMENTS, controls, nullptr, numControls);                                       \
    }                                                                                                    \
    void applyMultiStateControlled##G(Qureg qureg, int* controls, int* states, int numControls,          \
                                      QUEST_UNPACK PARAMETERS) {                                         \
        QUEST_APPLY(G, ARGUMENTS, controls, states, numControls);                                        \
    }

#define QUEST_VECTOR_CONTROL_FORMS(G, PARAMETERS, ARGUMENTS)                                           \
    void applyMultiControlled##G(Qureg qureg, std::vector<int> controls, QUEST_UNPACK PARAMETERS) {    \
        QUEST_APPLY(G, ARGUMENTS, controls.data(), nullptr, lengthOf(controls));                       \
    }                                                                                                  \
    void applyMultiStateControlled##G(Qureg qureg, std::vector<int> controls, std::vector<int> states, \
                                      QUEST_UNPACK PARAMETERS) {                                       \
        QUEST_APPLY(G, ARGUMENTS, controlListOf(controls, states));                                    \
    }

#define QUEST_C_FORMS(...) QUEST_SIMPLE_FORMS(__VA_ARGS__) QUEST_ARRAY_CONTROL_FORMS(__VA_ARGS__)
#define QUEST_VECTOR_FORMS(...) QUEST_SIMPLE_FORMS(__VA_ARGS__) QUEST_VECTOR_CONTROL_FORMS(__VA_ARGS__)
#define QUEST_FAMILY(...) QUEST_C_FORMS(__VA_ARGS__) QUEST_VECTOR_CONTROL_FORMS(__VA_ARGS__)

#define QUEST_LIST_FAMILY(G, PARAMETERS, ARGUMENTS)                           \
    QUEST_C_FORMS(G, (int* targets, int numTargets QUEST_UNPACK PARAMETERS),  \
                  (targets, numTargets QUEST_UNPACK ARGUMENTS))               \
    QUEST_VECTOR_FORMS(G, (std::vector<int> targets QUEST_UNPACK PARAMETERS), \
                       (targets.data(), lengthOf(targets) QUEST_UNPACK ARGUMENTS))

QUEST_SHARED_FAMILIES(QUEST_FAMILY)
QUEST_GATE_FAMILIES(QUEST_FAMILY)
QUEST_LIST_FAMILIES(QUEST_LIST_FAMILY)

// NOLINTEND(bugprone-macro-parentheses, performance-unnecessary-value-param)
