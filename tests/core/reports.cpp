#include <catch2/catch.hpp>

#include "api/reports/layout.hpp"

using namespace quest;
using reports::Style;

TEST_CASE("numbers print as QuEST's do") {
    const Style style;
    for (const auto& [value, text] :
         std::initializer_list<std::pair<Complex, const char*>>{{{-0.0, 0}, "0"},
                                                                {{1.5, 0}, "1.5"},
                                                                {{1e-5, 0}, "1e-5"},
                                                                {{1e100, 0}, "1e+100"},
                                                                {{123456, 0}, "1.2346e+5"},
                                                                {{0, -1}, "-i"},
                                                                {{2, 1}, "2+i"},
                                                                {{0, 10}, "10i"},
                                                                {{0.12, 0.12}, "0.12+0.12i"},
                                                                {{1e-7, -2e9}, "(1e-7)-(2e+9)i"}})
        CHECK(style.complex(value) == text);
    CHECK(Style{.significantFigures = 2}.complex({0.126, -3.14}) == "0.13-3.1i");
}

TEST_CASE("Pauli strings print in either style") {
    const PauliMasks string{0b1010, 0b0011};
    CHECK(Style{}.pauliString(string, 5) == "IXIYZ");
    CHECK(Style{.pauliCharacters = {'.', 'x', 'y', 'z'}}.pauliString(string, 4) == "x.yz");
    CHECK(Style{.indexesPaulis = true}.pauliString(string, 4) == "Z0 Y1 X3 ");
    CHECK(Style{.indexesPaulis = true}.pauliString({}, 4) == "I");
}

TEST_CASE("a large grid shows its corners, aligned") {
    const auto element = [](Index row, Index column) { return Complex(Real(10 * row + column)); };
    CHECK(reports::grid({.maxRows = 3, .maxColumns = 2}, 8, element) ==
          "    0   …  7\n"
          "    10  …  17\n"
          "    ⋮   ⋱  ⋮\n"
          "    70  …  77\n");
    CHECK(reports::grid({.maxRows = 0, .maxColumns = 0}, 2, element) == "    0   1\n    10  11\n");
}
