/** @file
 * The kernels of the registry, core/runtime/kernels.json, and their attributes under RAJAPerf's names.
 */
#pragma once

#include <span>
#include <string_view>

#include "profiling/profile.hpp"

namespace quest::catalogue {

/// cmake/Kernels.cmake writes the rows in the order of these members.
struct Kernel {
    const char* name;
    const char* complexity;  ///< This and `parallelism` are orders of the problem's size N.
    const char* parallelism;
    int maxPerfectLoopDimensions;
    int maxLoopDimensions;
    int problemDimensionality;
    int maxArrayDimensions;
    int numArrays;
    const char* help;
};

std::span<const Kernel> kernels();

/// Returns null if no kernel has this name.
const Kernel* find(std::string_view name);

/// An attribute's value comes from exactly one of the three members that follow its name.
struct Attribute {
    const char* name;
    double (*ofLaunches)(const Totals& launches) = nullptr;
    int Kernel::* number = nullptr;
    const char* Kernel::* text = nullptr;
};

std::span<const Attribute> attributes();

}  // namespace quest::catalogue
