/** @file
 * The latest refusal of each thread, for getCircuitFault(). boundary.cpp records it.
 */
#pragma once

#include <string>

#include "io/sources.hpp"

namespace quest::api {

struct Refusal {
    Fault fault = Fault::other;
    Location instruction = noInstruction;
    std::string cause{};
};

const Refusal& latestRefusal();

}  // namespace quest::api
