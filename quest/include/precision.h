/** @file
 * The number types that the build's QUEST_FLOAT_PRECISION selects: 1 is float, 2 double, and 4 long double.
 */
#ifndef QUEST_PRECISION_H
#define QUEST_PRECISION_H

#include "quest/include/config.h"

#define INDEX_TYPE long long int
#define PAULI_MASK_TYPE long long unsigned int

#if QUEST_FLOAT_PRECISION == 1
#define FLOAT_TYPE float
#define QREAL_FORMAT_SPECIFIER "%.8g"
#define QUEST_UNSPECIFIED_DEFAULT_VALIDATION_EPSILON 1E-5
#elif QUEST_FLOAT_PRECISION == 2
#define FLOAT_TYPE double
#define QREAL_FORMAT_SPECIFIER "%.14g"
#define QUEST_UNSPECIFIED_DEFAULT_VALIDATION_EPSILON 1E-12
#elif QUEST_FLOAT_PRECISION == 4
#define FLOAT_TYPE long double
#define QREAL_FORMAT_SPECIFIER "%.17Lg"
#define QUEST_UNSPECIFIED_DEFAULT_VALIDATION_EPSILON 1E-13
#else
#error "QUEST_FLOAT_PRECISION must be 1, 2 or 4"
#endif

// The name before QuEST 4.3.
#ifndef UNSPECIFIED_DEFAULT_VALIDATION_EPSILON
#define UNSPECIFIED_DEFAULT_VALIDATION_EPSILON QUEST_UNSPECIFIED_DEFAULT_VALIDATION_EPSILON
#endif

#endif
