#include <fstream>

#include "core/backend/backends.hpp"

namespace quest::cpu {

namespace {

std::string findName() {
    std::ifstream description("/proc/cpuinfo");
    for (std::string line; std::getline(description, line);) {
        // Arm processors give a part number in place of a name.
        const bool isPart = line.starts_with("CPU part");
        const std::size_t separator = line.find(": ");
        if (separator != std::string::npos && (isPart || line.starts_with("model name")))
            return (isPart ? "Arm part " : "") + line.substr(separator + 2, line.find_last_not_of(' ') - separator - 1);
    }
    return "unnamed processor";
}

}  // namespace

const std::string& name() {
    static const std::string& found = *new std::string(findName());
    return found;
}

}  // namespace quest::cpu
