/** @file
 * The C versions of the functions that return complex numbers. The headers give these C++ linkage in C++, so each
 * language calls a version that returns in its own way. The namespace only keeps the two declarations apart.
 */
#include "api/c_complex.hpp"
#include "quest/include/calculations.h"

#ifdef __clang__
// The matrices are too large for registers, so both languages return them through memory.
#pragma clang diagnostic ignored "-Wreturn-type-c-linkage"
#endif

namespace quest::api {

namespace {

CComplex toC(qcomp value) {
    CComplex result = 0;
    __real__ result = value.real();
    __imag__ result = value.imag();
    return result;
}

}  // namespace

extern "C" {

CComplex getQuregAmp(Qureg qureg, qindex index) { return toC(::getQuregAmp(qureg, index)); }

CComplex getDensityQuregAmp(Qureg qureg, qindex row, qindex column) {
    return toC(::getDensityQuregAmp(qureg, row, column));
}

CComplex calcInnerProduct(Qureg qureg, Qureg other) { return toC(::calcInnerProduct(qureg, other)); }

CComplex calcExpecNonHermitianPauliStrSum(Qureg qureg, PauliStrSum sum) {
    return toC(::calcExpecNonHermitianPauliStrSum(qureg, sum));
}

CComplex calcExpecNonHermitianFullStateDiagMatr(Qureg qureg, FullStateDiagMatr matr) {
    return toC(::calcExpecNonHermitianFullStateDiagMatr(qureg, matr));
}

CComplex calcExpecNonHermitianFullStateDiagMatrPower(Qureg qureg, FullStateDiagMatr matr, qcomp exponent) {
    return toC(::calcExpecNonHermitianFullStateDiagMatrPower(qureg, matr, exponent));
}

CompMatr1 getCompMatr1(qcomp** in) { return ::getCompMatr1(in); }
CompMatr2 getCompMatr2(qcomp** in) { return ::getCompMatr2(in); }
DiagMatr1 getDiagMatr1(qcomp* in) { return ::getDiagMatr1(in); }
DiagMatr2 getDiagMatr2(qcomp* in) { return ::getDiagMatr2(in); }
CompMatr1 quest_getCompMatr1FromArray(qcomp in[2][2]) { return ::getCompMatr1(in); }
CompMatr2 quest_getCompMatr2FromArray(qcomp in[4][4]) { return ::getCompMatr2(in); }

}  // extern "C"

}  // namespace quest::api
