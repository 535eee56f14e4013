/** @file
 * C's qcomp. It is laid out and passed as std::complex is, but some ABIs return it differently (long double on x86-64).
 */
#pragma once

#include "quest/include/precision.h"

namespace quest::api {

__extension__ using CComplex = FLOAT_TYPE _Complex;

}  // namespace quest::api
