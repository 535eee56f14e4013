/** @file
 * The instruction sets that kernels are compiled for. Include this before any of Highway's headers.
 *
 * Older x86 sets are not worth their compile time, and vectors of unknown size cannot be kept in arrays.
 */
#pragma once

#ifdef __aarch64__
// Every such processor has NEON. To choose at run time, Highway would compile for the AES extension too, which we do
// not use, and whose functions GCC cannot inline into a constructor. The second macro is how Highway 1.0 is told.
#define HWY_COMPILE_ONLY_STATIC
#define TOOLCHAIN_MISS_SYS_AUXV_H
#endif

// The bit after HWY_NEON is NEON without AES, in the releases that have it.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_NEON | (HWY_NEON << 1) | HWY_EMU128 | HWY_SCALAR))
