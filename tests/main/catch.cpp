// Catch's implementation is slow to compile, so it has a file that no change to the project touches.
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>

namespace quest::test {

int runCatch(int argc, char** argv) { return Catch::Session().run(argc, argv); }

}  // namespace quest::test
