/** @file
 * The tables of operator families, from which the public functions that differ only in form are defined.
 *
 * A row is (name, parameters, arguments), and gives only a C signature: what a gate does is in core/operations. In a
 * family with a list of targets, the parameters and arguments continue after the list, so they begin with a comma.
 * Application has a method apply<name> for each row.
 */
#pragma once

#define QUEST_UNPACK(...) __VA_ARGS__

// Families that are both gates and one-sided products.

#define QUEST_SHARED_FAMILIES(ROW)                                                           \
    ROW(CompMatr1, (int target, CompMatr1 matrix), (target, matrix))                         \
    ROW(CompMatr2, (int target1, int target2, CompMatr2 matrix), (target1, target2, matrix)) \
    ROW(DiagMatr1, (int target, DiagMatr1 matrix), (target, matrix))                         \
    ROW(DiagMatr2, (int target1, int target2, DiagMatr2 matrix), (target1, target2, matrix)) \
    ROW(PauliX, (int target), (target))                                                      \
    ROW(PauliY, (int target), (target))                                                      \
    ROW(PauliZ, (int target), (target))                                                      \
    ROW(Swap, (int qubit1, int qubit2), (qubit1, qubit2))                                    \
    ROW(PauliStr, (PauliStr str), (str))                                                     \
    ROW(PauliGadget, (PauliStr str, qreal angle), (str, angle))

#define QUEST_LIST_FAMILIES(ROW)                                                  \
    ROW(CompMatr, (, CompMatr matrix), (, matrix))                                \
    ROW(DiagMatr, (, DiagMatr matrix), (, matrix))                                \
    ROW(DiagMatrPower, (, DiagMatr matrix, qcomp exponent), (, matrix, exponent)) \
    ROW(PhaseGadget, (, qreal angle), (, angle))                                  \
    ROW(MultiQubitNot, (), ())

// Families that are only gates.

#define QUEST_GATE_FAMILIES(ROW)                                                            \
    ROW(S, (int target), (target))                                                          \
    ROW(T, (int target), (target))                                                          \
    ROW(Hadamard, (int target), (target))                                                   \
    ROW(SqrtSwap, (int qubit1, int qubit2), (qubit1, qubit2))                               \
    ROW(RotateX, (int target, qreal angle), (target, angle))                                \
    ROW(RotateY, (int target, qreal angle), (target, angle))                                \
    ROW(RotateZ, (int target, qreal angle), (target, angle))                                \
    ROW(RotateAroundAxis, (int target, qreal angle, qreal axisX, qreal axisY, qreal axisZ), \
        (target, angle, axisX, axisY, axisZ))

// Families that take no controls.

#define QUEST_FULL_STATE_FAMILIES(ROW)                           \
    ROW(FullStateDiagMatr, (FullStateDiagMatr matrix), (matrix)) \
    ROW(FullStateDiagMatrPower, (FullStateDiagMatr matrix, qcomp exponent), (matrix, exponent))
