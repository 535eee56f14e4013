#include "target.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    quest::fuzz::accepts(std::string(data, data + size));
    return 0;
}
