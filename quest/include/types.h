/** @file
 * Scalar types, and printing them.
 *
 * In C++, the literals `2i` and `2_i` are imaginary, and + - * / accept any mix of complex, integer and floating
 * operands, giving a qcomp.
 */
#ifndef QUEST_TYPES_H
#define QUEST_TYPES_H

#include "quest/include/linkage.h"
#include "quest/include/modes.h"
#include "quest/include/precision.h"

#ifdef __cplusplus
#include <complex>
#include <string>
#include <vector>
#else
#include <complex.h>
#include <stdbool.h>
#endif

/// A real number, at the precision of the build.
typedef FLOAT_TYPE qreal;

/// An amplitude's index, or a count of amplitudes.
typedef INDEX_TYPE qindex;

#ifdef __cplusplus
/// A complex number. In C it is `qreal _Complex`.
typedef std::complex<FLOAT_TYPE> qcomp;
#else
typedef FLOAT_TYPE _Complex qcomp;
#endif

/// The complex number re + i im.
static inline qcomp getQcomp(qreal re, qreal im) {
#ifdef __cplusplus
    return {re, im};
#else
    // re + im * I would turn an infinite part into NaN.
    const union {
        qreal parts[2];
        qcomp value;
    } number = {{re, im}};
    return number.value;
#endif
}

QUEST_BEGIN_C_LINKAGE

/// Prints the text, then the number of newlines set by setQuESTNumReportedNewlines().
void reportStr(const char* str);

/// Prints `label: num`, or only the number if the label is empty. A zero part is left out.
void reportScalar(const char* label, qcomp num);

QUEST_END_C_LINKAGE

#ifdef __cplusplus

/** @name C++ only */

/// reportStr() of a string.
void reportStr(std::string str);

/// reportScalar() of a real number.
void reportScalar(const char* label, qreal num);

/// reportScalar() with a string for its label.
void reportScalar(std::string label, qcomp num);

/// reportScalar() of a real number, with a string for its label.
void reportScalar(std::string label, qreal num);

#endif

#include "quest/include/arithmetic.h"

#endif
