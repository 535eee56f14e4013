#include "core/base/output.hpp"

#include <fmt/format.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <iostream>
#include <mutex>

namespace quest {

namespace {

std::atomic<bool> isPrinting = true;
std::mutex printing;

}  // namespace

void setPrinting(bool isOn) { isPrinting = isOn; }

void printReport(std::string_view text) {
    if (!isPrinting) return;
    const std::scoped_lock lock(printing);
    std::cout.flush();
    std::fflush(stdout);
    std::cout << text << std::flush;
    std::fflush(stdout);
}

void warn(std::string_view message) {
    if (!isPrinting) return;
    const std::scoped_lock lock(printing);
    std::cerr << "QuEST warning: " << message << '\n';
}

std::string formatBytes(double bytes) {
    static constexpr std::array units{"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    std::size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < units.size(); unit++) bytes /= 1024;
    return fmt::format("{:.4g} {}", bytes, units[unit]);
}

}  // namespace quest
