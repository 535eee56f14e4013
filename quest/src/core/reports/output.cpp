#include "core/reports/output.hpp"

#include <cstdio>
#include <iostream>
#include <mutex>

#include "core/distribution/ranks.hpp"

namespace quest::reports {

namespace {

std::mutex printing;

}  // namespace

void write(std::string_view text) {
    if (!ranks::isRoot()) return;
    const std::scoped_lock lock(printing);
    std::cout.flush();
    std::fflush(stdout);
    std::cout << text << std::flush;
    std::fflush(stdout);
}

void warn(std::string_view message) {
    if (!ranks::isRoot()) return;
    const std::scoped_lock lock(printing);
    std::cerr << "QuEST warning: " << message << '\n';
}

}  // namespace quest::reports
