#include "api/c_program.h"

#include <catch2/catch.hpp>

#include "support/output.hpp"

TEST_CASE("a C program of two files links, and its macros work", "[c]") {
    CHECK(checkMatrixMacros() == 0);
    CHECK(checkChannelMacros() == 0);
    CHECK(checkPauliMacros() == 0);
    CHECK(checkComplexResults() == 0);
    CHECK(checkComplexCallbacks() == 0);
    CHECK(checkOlderArgumentLists() == 0);
    CHECK(quest::test::outputOf([] { reportScalarsFromC(); }) ==
          "complex: 1-2i\n\nreal: 0.5\n\ninteger: 3\n\ntext\n\n");
}
