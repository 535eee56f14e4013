/** @file
 * Starts the environment once for every test executable, with an error handler that throws.
 *
 * A case that needs a GPU has the tag [gpu], and is skipped without one.
 * With QUEST_TESTS_REQUIRE_GPU=1 a missing GPU is a failure, so that a GPU run cannot pass on the CPU by accident.
 */
#include <cstdlib>
#include <string_view>

#include "main/catch.hpp"
#include "quest.h"
#include "quest/include/distribution.h"
#include "support/child_process.hpp"
#include "support/refusals.hpp"

namespace quest::test {

namespace {

bool isGpuRequired() {
    const char* value = std::getenv("QUEST_TESTS_REQUIRE_GPU");  // NOLINT(concurrency-mt-unsafe)
    return value != nullptr && value != std::string_view("0");
}

std::vector<SkippedTag> findSkippedTags() {
    std::vector<SkippedTag> skipped;
    if (!getQuESTEnv().isGpuAccelerated) skipped.push_back({"gpu", "there is no GPU"});
    if (!getQuESTHardware().hasDoubleTensorCores)
        skipped.push_back({"tensor-cores", "the GPU has no double-precision tensor cores"});
    if (QUEST_FLOAT_PRECISION == 4) skipped.push_back({"gpu-precision", "GPUs have no long double"});
    return skipped;
}

std::string noticeOfDeployments() {
    if (getQuESTEnv().isGpuAccelerated || getQuESTEnv().rank != 0) return "";
    return "There is no GPU, so the cases that run on every deployment left out the GPU's.";
}

}  // namespace

}  // namespace quest::test

int main(int argc, char** argv) {
    using namespace quest::test;

    if (ChildProgram::runIfAsked({argv, argv + argc})) return EXIT_SUCCESS;

    initCustomQuESTEnv(isQuESTUnderLauncher() ? 1 : 0, isGpuRequired() ? 1 : -1, -1);
    setQuESTInputErrorHandler(throwRefusal);
    const int status = runCatch(argc, argv, findSkippedTags(), noticeOfDeployments());
    finalizeQuESTEnv();
    return status;
}
