#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <fstream>

#include "common.hpp"
#include "core/state/capacity.hpp"
#include "qasm/parse.hpp"
#include "simulate/run.hpp"
#include "support/scoped_setting.hpp"

// A sanitiser's allocator ends the process when it meets such a limit.
#if defined(__linux__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

namespace quest::test {

namespace {

/// While it lives, the process can take only `room` more bytes.
class ProcessLimit {
public:
    ProcessLimit(int resource, std::size_t room) : resource_(resource) {
        std::array<std::size_t, 6> pages{};
        std::ifstream file("/proc/self/statm");
        for (std::size_t& count : pages) file >> count;
        REQUIRE(getrlimit(resource, &before_) == 0);
        const rlimit limit{(pages.at(resource == RLIMIT_AS ? 0 : 5) * sysconf(_SC_PAGESIZE)) + room, before_.rlim_max};
        REQUIRE(setrlimit(resource, &limit) == 0);
    }
    ProcessLimit(const ProcessLimit&) = delete;
    ProcessLimit& operator=(const ProcessLimit&) = delete;
    ~ProcessLimit() { setrlimit(resource_, &before_); }

private:
    int resource_;
    rlimit before_{};
};

}  // namespace

TEST_CASE("shots replay their gates where the process's limits leave no room for a copy") {
    const ScopedSetting whole(Setting::liveQubits, static_cast<int>(LiveQubits::off));
    constexpr std::size_t stateBytes = std::size_t{64} << 20;
    const circuit::Program program = circuit::parse(
        "dynamic", "qubit[22] q; bit[2] c; h q; c[0] = measure q[0]; h q[21]; if (c[0]) x q[21]; c[1] = measure q[21];",
        {});
    const circuit::InputValues inputs;
    circuit::RunOptions options{.numShots = 100, .seed = 1, .device = Device::cpu, .precision = Precision::fp64};
    const auto countsOf = [&] {
        const circuit::BoundProgram boundProgram = circuit::bindProgram(program, inputs, options);
        const circuit::Counts counts = circuit::run(boundProgram, circuit::makeDryRun(boundProgram), options).counts;
        Histogram histogram;
        std::string text;
        for (Index k = 0; k < counts.size(); k++) {
            counts.writeText(k, text);
            histogram[text] = counts.countAt(k);
        }
        return histogram;
    };
    const Histogram unlimited = countsOf();
    requireDistribution(unlimited, {{"00", 0.5}, {"11", 0.5}});

    const ProcessLimit limit(GENERATE(as<int>(), RLIMIT_AS, RLIMIT_DATA), stateBytes * 7 / 4);
    REQUIRE(availableBytes(Device::cpu) < 2 * stateBytes);
    REQUIRE(countsOf() == unlimited);
    // A copy that was expected to fit may still be refused.
    options.maxSavedStates = 4;
    REQUIRE(countsOf() == unlimited);
}

}  // namespace quest::test

#endif
