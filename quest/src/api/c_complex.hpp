/** @file
 * C's qcomp. It is laid out and passed as std::complex is, but some ABIs return it differently (long double on x86-64).
 *
 * A function that returns complex numbers therefore has two forms. The headers give one of them C++ linkage in C++.
 * The other has C linkage, and is defined in the namespace `c_forms` only to keep the two declarations apart.
 */
#pragma once

#include "quest/include/types.h"

namespace quest::api {

__extension__ using CComplex = FLOAT_TYPE _Complex;

inline CComplex toC(qcomp value) {
    CComplex result = 0;
    __real__ result = value.real();
    __imag__ result = value.imag();
    return result;
}

}  // namespace quest::api
