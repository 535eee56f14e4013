// The gates that have controlled forms.
#include "api/catalogue/arguments.hpp"
#include "api/catalogue/models.hpp"

// The four C functions of a family.
#define C_FORMS(G, traits, op, ...)                                                                             \
    {CALL(apply##G, a.qureg, __VA_ARGS__), traits, model::gate<model::op>},                                     \
        {CALL(applyControlled##G, a.qureg, a.controls[0], __VA_ARGS__), (traits) | takes::oneControl,           \
         model::gate<model::op>},                                                                               \
        {CALL(applyMultiControlled##G, a.qureg, COUNTED(controls), __VA_ARGS__), (traits) | takes::controlList, \
         model::gate<model::op>},                                                                               \
    {                                                                                                           \
        CALL(applyMultiStateControlled##G, a.qureg, a.controls.data(), a.states.data(), a.controls.count,       \
             __VA_ARGS__),                                                                                      \
            (traits) | takes::controlList | takes::controlStates, model::gate<model::op>                        \
    }

// The two overloads that take their controls as vectors.
#define VECTOR_FORMS(G, traits, op, ...)                                                                  \
    {CALL(applyMultiControlled##G, a.qureg, a.controls.values, __VA_ARGS__),                              \
     (traits) | takes::controlList | takes::vectors, model::gate<model::op>},                             \
    {                                                                                                     \
        CALL(applyMultiStateControlled##G, a.qureg, a.controls.values, a.states.values, __VA_ARGS__),     \
            (traits) | takes::controlList | takes::controlStates | takes::vectors, model::gate<model::op> \
    }

#define FAMILY(G, traits, op, ...) C_FORMS(G, traits, op, __VA_ARGS__), VECTOR_FORMS(G, traits, op, __VA_ARGS__)

// A family with a list of targets has two more overloads.
#define LIST_FAMILY(G, traits, op, ...)                                                                 \
    C_FORMS(G, (traits) | takes::targetList, op, COUNTED(targets) __VA_OPT__(, ) __VA_ARGS__),          \
        VECTOR_FORMS(G, (traits) | takes::targetList, op, a.targets.values __VA_OPT__(, ) __VA_ARGS__), \
        {CALL(apply##G, a.qureg, a.targets.values __VA_OPT__(, ) __VA_ARGS__),                          \
         (traits) | takes::targetList | takes::vectors, model::gate<model::op>},                        \
    {                                                                                                   \
        CALL(applyControlled##G, a.qureg, a.controls[0], a.targets.values __VA_OPT__(, ) __VA_ARGS__),  \
            (traits) | takes::targetList | takes::oneControl | takes::vectors, model::gate<model::op>   \
    }

namespace quest::test {

namespace {

using needs::unitary;
using takes::angle;
using takes::oneTarget;
using takes::twoTargets;

constexpr Function rows[] = {
    FAMILY(CompMatr1, oneTarget | takes::smallDense | unitary, dense, a.targets[0], a.compMatr1),
    FAMILY(CompMatr2, twoTargets | takes::smallDense | unitary, dense, a.targets[0], a.targets[1], a.compMatr2),
    FAMILY(DiagMatr1, oneTarget | takes::smallDiagonal | unitary, diagonal, a.targets[0], a.diagMatr1),
    FAMILY(DiagMatr2, twoTargets | takes::smallDiagonal | unitary, diagonal, a.targets[0], a.targets[1], a.diagMatr2),
    FAMILY(S, oneTarget, s, a.targets[0]),
    FAMILY(T, oneTarget, t, a.targets[0]),
    FAMILY(Hadamard, oneTarget, hadamard, a.targets[0]),
    FAMILY(PauliX, oneTarget, pauliX, a.targets[0]),
    FAMILY(PauliY, oneTarget, pauliY, a.targets[0]),
    FAMILY(PauliZ, oneTarget, pauliZ, a.targets[0]),
    FAMILY(Swap, twoTargets, swap, a.targets[0], a.targets[1]),
    FAMILY(SqrtSwap, twoTargets, sqrtSwap, a.targets[0], a.targets[1]),
    FAMILY(PauliStr, takes::pauliStr, pauliStr, a.str),
    FAMILY(RotateX, oneTarget | angle, rotateX, a.targets[0], a.angle),
    FAMILY(RotateY, oneTarget | angle, rotateY, a.targets[0], a.angle),
    FAMILY(RotateZ, oneTarget | angle, rotateZ, a.targets[0], a.angle),
    FAMILY(RotateAroundAxis, oneTarget | angle | takes::axis, rotateAroundAxis, a.targets[0], a.angle, a.axis[0],
           a.axis[1], a.axis[2]),
    FAMILY(PauliGadget, takes::pauliStr | angle, pauliGadget, a.str, a.angle),
    LIST_FAMILY(CompMatr, takes::heapDense | unitary, dense, a.compMatr),
    LIST_FAMILY(DiagMatr, takes::heapDiagonal | unitary, diagonal, a.diagMatr),
    LIST_FAMILY(DiagMatrPower, takes::heapDiagonal | takes::exponent | unitary, diagonal, a.diagMatr, a.exponent),
    LIST_FAMILY(PhaseGadget, angle, phaseGadget, a.angle),
    LIST_FAMILY(MultiQubitNot, 0, multiQubitNot),
};

}  // namespace

std::span<const Function> gateFunctions() { return rows; }

}  // namespace quest::test
