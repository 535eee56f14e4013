/** @file
 * Imaginary literals, and the mixed complex arithmetic that the C++ standard lacks.
 *
 * The operators are not templates, so that operands which merely convert (bool, short, enumerations) work too.
 */
#ifndef QUEST_ARITHMETIC_H
#define QUEST_ARITHMETIC_H

#include "quest/include/precision.h"

#ifdef __cplusplus
#include <complex>

using namespace std::complex_literals;

/// The imaginary number i y, as a qcomp: `.5_i`.
constexpr std::complex<FLOAT_TYPE> operator""_i(long double y) { return {0, static_cast<FLOAT_TYPE>(y)}; }

/// The imaginary number i y, as a qcomp: `3_i`.
constexpr std::complex<FLOAT_TYPE> operator""_i(unsigned long long y) { return {0, static_cast<FLOAT_TYPE>(y)}; }

#define QUEST_QCOMP std::complex<FLOAT_TYPE>

#define QUEST_WITH_REAL(op, P, R)                                          \
    inline QUEST_QCOMP operator op(const std::complex<P>& a, const R& b) { \
        return QUEST_QCOMP(a) op QUEST_QCOMP(static_cast<FLOAT_TYPE>(b));  \
    }                                                                      \
    inline QUEST_QCOMP operator op(const R& a, const std::complex<P>& b) { \
        return QUEST_QCOMP(static_cast<FLOAT_TYPE>(a)) op QUEST_QCOMP(b);  \
    }                                                                      \
    inline std::complex<P>& operator op## = (std::complex<P> & a, const R& b) { return a = std::complex<P>(a op b); }

#define QUEST_WITH_FLOAT(op, P, Q)                                                       \
    QUEST_WITH_REAL(op, P, Q)                                                            \
    inline QUEST_QCOMP operator op(const std::complex<P>& a, const std::complex<Q>& b) { \
        return QUEST_QCOMP(a) op QUEST_QCOMP(b);                                         \
    }

#define QUEST_WITH_OTHERS(op, P, Q, R)         \
    QUEST_WITH_REAL(op, P, int)                \
    QUEST_WITH_REAL(op, P, long)               \
    QUEST_WITH_REAL(op, P, long long)          \
    QUEST_WITH_REAL(op, P, unsigned)           \
    QUEST_WITH_REAL(op, P, unsigned long)      \
    QUEST_WITH_REAL(op, P, unsigned long long) \
    QUEST_WITH_FLOAT(op, P, Q)                 \
    QUEST_WITH_FLOAT(op, P, R)

#define QUEST_MIXED(op)                               \
    QUEST_WITH_OTHERS(op, float, double, long double) \
    QUEST_WITH_OTHERS(op, double, float, long double) \
    QUEST_WITH_OTHERS(op, long double, float, double)

QUEST_MIXED(+)
QUEST_MIXED(-)
QUEST_MIXED(*)
QUEST_MIXED(/)

#undef QUEST_MIXED
#undef QUEST_WITH_OTHERS
#undef QUEST_WITH_FLOAT
#undef QUEST_WITH_REAL
#undef QUEST_QCOMP
#endif

#endif
