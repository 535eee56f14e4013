/** @file
 * Starts the environment once for every test executable, with an error handler that throws.
 *
 * With QUEST_TESTS_REQUIRE_GPU=1 a missing GPU is a failure, so that a GPU run cannot pass on the CPU by accident.
 */
#include <cstdlib>
#include <string_view>

#include "quest.h"
#include "quest/include/distribution.h"
#include "support/child_process.hpp"
#include "support/refusals.hpp"

namespace quest::test {

int runCatch(int argc, char** argv);

namespace {

bool isGpuRequired() {
    const char* value = std::getenv("QUEST_TESTS_REQUIRE_GPU");  // NOLINT(concurrency-mt-unsafe)
    return value != nullptr && value != std::string_view("0");
}

}  // namespace

}  // namespace quest::test

int main(int argc, char** argv) {
    using namespace quest::test;

    if (ChildProgram::runIfAsked({argv, argv + argc})) return EXIT_SUCCESS;

    initCustomQuESTEnv(isQuESTUnderLauncher() ? 1 : 0, isGpuRequired() ? 1 : -1, -1);
    setQuESTInputErrorHandler(throwRefusal);
    const int status = runCatch(argc, argv);
    finalizeQuESTEnv();
    return status;
}
