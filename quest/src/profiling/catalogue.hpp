/** @file
 * Every kernel of every back end, and its attributes under RAJAPerf's names.
 */
#pragma once

#include <span>
#include <string_view>

#include "profiling/profile.hpp"

namespace quest::catalogue {

struct Kernel {
    const char* name;
    const char* complexity;  ///< As orders of the problem's size N.
    const char* parallelism;
    int maxPerfectLoopDimensions;
    int maxLoopDimensions;
    int problemDimensionality;
    int maxArrayDimensions;
    int numArrays;
    const char* help;
};

std::span<const Kernel> kernels();

/// Null if there is none.
const Kernel* find(std::string_view name);

/// Exactly one of the three sources is set.
struct Attribute {
    const char* name;
    double (*ofLaunches)(const Totals& launches) = nullptr;
    int Kernel::* number = nullptr;
    const char* Kernel::* text = nullptr;
};

std::span<const Attribute> attributes();

}  // namespace quest::catalogue
