/** @file
 * The instruction sets that kernels are compiled for. Include this before any of Highway's headers.
 *
 * Older x86 sets are not worth their compile time, and vectors of unknown size cannot be kept in arrays.
 */
#pragma once

// The bit after HWY_NEON is NEON without AES, in the releases that have it.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_NEON | (HWY_NEON << 1) | HWY_EMU128 | HWY_SCALAR))
