#include <catch2/catch.hpp>

#include "api/reports/style.hpp"
#include "io/pauli_text.hpp"
#include "support/output.hpp"

using namespace quest;
using Catch::Contains;
using paulis::Form;

namespace {

/// Such as "0.5 ZIIX; -2i IIYI", on four qubits.
std::string readAs(Form form, std::string_view text) {
    const reports::Style style;
    std::string result;
    for (const auto& [string, weight] : paulis::parse(text, form, "h.txt"))
        result += (result.empty() ? "" : "; ") + style.complex(weight) + " " + style.pauliString(string, 4);
    return result;
}

}  // namespace

TEST_CASE("an untidy dense sum reads like a clean one") {
    const char* text = GENERATE(
        "0.5 ZIIX\n-0.25 IIYI", "0.5 ZIIX\r\n-0.25 IIYI\r\n", "0.5 ZIIX\r-0.25 IIYI\r",
        "\xEF\xBB\xBF"
        "0.5 ZIIX\n-0.25 IIYI",
        "# H\n\n0.5 ZIIX # first\n \t\n-0.25 IIYI\n\n", "0.5,ZIIX\n,\n-0.25,IIYI,", "0.5;Z;I;I;X\n-0.25; IIYI",
        "\"0.5\",\"ZIIX\"\n\"-0.25\",\"IIYI\"", "(0.5+0j) ZIIX\n(-0.25-0j) IIYI", "5.0D-01 ziix\n-2.5d-1 iiyi",
        "+.5\u00a0ZIIX\n\u22122.5e\u22121 IIYI", "\t.5\t3 0 0 1\n - 0.25 0020", "0.5,3,0,0,1\n-(0.25+0j) IIYI");
    CAPTURE(text);
    CHECK(readAs(Form::dense, text) == "0.5 ZIIX; -0.25 IIYI");
    CHECK(readAs(Form::either, text) == "0.5 ZIIX; -0.25 IIYI");
    CHECK(readAs(Form::reversed, text) == "0.5 XIIZ; -0.25 IYII");
}

TEST_CASE("a coefficient's imaginary unit touches its number") {
    CHECK(readAs(Form::dense, "- 1.5E-3 + 2i  X Y z 0") == "-0.0015+2i XYZI");
    CHECK(readAs(Form::dense, ".5j 0123") == "0.5i IXYZ");
    CHECK(readAs(Form::dense, "3 I XX") == "3 IIXX");
    CHECK(readAs(Form::dense, "3I XX") == "3i IIXX");
    CHECK(readAs(Form::dense, "-(1-2J) X") == "-1+2i IIIX");
}

TEST_CASE("a subnormal coefficient is read") {
    if constexpr (nativePrecision == Precision::fp32)
        CHECK(paulis::parse("1e-40 X", Form::dense, "")[0].weight.real() == Real{1e-40F});
    else
        CHECK(static_cast<double>(paulis::parse("1e-310 X", Form::dense, "")[0].weight.real()) == 1e-310);
}

TEST_CASE("indexed terms are read as people and OpenFermion write them") {
    const char* text = GENERATE("2\n0.5 X0 Z3\n-1 Y1", "(2+0j) [] +\r\n(0.5+0j) [X0 Z3] +\r\n(-1+0j) [Y1]",
                                "2 + 0.5*Z3*X0 - 1 y1", "2 I\n0.5,X0Z3\n-1;I0 Y1 # last");
    CAPTURE(text);
    CHECK(readAs(Form::indexed, text) == "2 IIII; 0.5 ZIIX; -1 IIYI");
    CHECK(readAs(Form::either, text) == "2 IIII; 0.5 ZIIX; -1 IIYI");
    CHECK_THROWS_WITH(readAs(Form::dense, text), Contains("createPauliStrSumFromIndexedFile"));
}

TEST_CASE("a sum is read as OpenFermion saves it, and as PennyLane and Cirq print it") {
    const char* text =
        GENERATE("QubitOperator:\n2 [] +\n0.5 [X0 Z3] +\n-1.0 [Y1]", "2 * I([0, 1]) + 0.5 * (X(0) @ Z(3)) + -1 * Y(1)",
                 "(\r\n    2 * I()\r\n  + (0.5 * X(0)) @ Z(3) # X(1\r\n  + -1e+00 * Y(1)\r\n)",
                 "(2+0j) * I\n+ 0.5 * X(0) @ Z(3)\n+ -1.0 * Y(1)",
                 "2*(Identity(wires=[0])) + 0.5*(PauliX(wires=[0]) @ PauliZ(wires=[3])) - PauliY(1)",
                 "  (2) [I0]\n+ (0.5) [X0 Z3]\n+ (-1) [Y1]", "2.000*I+0.500*X(q(0))*Z(q(3))-1.000*Y(q(1))");
    CAPTURE(text);
    CHECK(readAs(Form::indexed, text) == "2 IIII; 0.5 ZIIX; -1 IIYI");
    CHECK(readAs(Form::either, text) == "2 IIII; 0.5 ZIIX; -1 IIYI");
}

TEST_CASE("a formula is multiplied out") {
    CHECK(readAs(Form::either, "2 * (X(0) + Y(1)) @ (Z(2) - 3)") == "2 IZIX; -6 IIIX; 2 IZYI; -6 IIYI");
    CHECK(readAs(Form::either, "X(0) @ Z(1) @ Y(0) + X(0) @ Z(0) + Z(2) @ Z(2) @ Y(2)") == "i IIZZ; -i IIIY; 1 IYII");
    CHECK(readAs(Form::either, "0.5 + 2j * X(0)") == "0.5 IIII; 2i IIIX");
    std::string power = "1";
    for (int k = 0; k < 60; k++) power += " @ (X(0) + Z(1))";
    CHECK_THROWS_WITH(readAs(Form::either, power), Contains("too many terms"));
    CHECK_THROWS_WITH(readAs(Form::either, std::string(300, '(') + "X(0)"), Contains("nested"));
}

TEST_CASE("a table may have a heading row, and its labels may come first") {
    const char* text = GENERATE("coefficient,pauli\n0.5,ZIIX\n-1,IIYI", "ZIIX,0.5\nIIYI,-1", "ZIIX 0.5\nIIYI -1",
                                "\"Pauli string\";\"Weight (Ha)\"\r\n\"ZIIX\";\"(0.5+0j)\"\r\n\"IIYI\";-1",
                                ",label,coeff\n0,ZIIX,0.5\n1,IIYI,-1", "term\treal\timag\nZIIX\t0.5\t0.0\nIIYI\t-1\t0",
                                "h label\n0.5 ZIIX\n-1 IIYI", "X0 Z3,0.5\nY1,-1", "[X0 Z3] 0.5\n[Y1] -1");
    CAPTURE(text);
    CHECK(readAs(Form::either, text) == "0.5 ZIIX; -1 IIYI");
    CHECK(readAs(Form::dense, "label,re,im\nXZ,1.0,2") == "1+2i IIXZ");
    CHECK(readAs(Form::either, "Z1 -1\nX0 2") == "-1 IIZI; 2 IIIX");
    CHECK(readAs(Form::either, "op,value\nI,2\nZ1,3") == "2 IIII; 3 IIZI");
    // These are terms, not rows.
    CHECK(readAs(Form::either, "Z 1\nX0 Y 2") == "1 IIZI; 1 IYIX");
    CHECK(readAs(Form::either, "Z1 -1") == "1 IIZI; -1 IIII");
    CHECK(readAs(Form::either, "Z1 - 1\nZ0 - 2") == "1 IIZI; -1 IIII; 1 IIIZ; -2 IIII");
}

TEST_CASE("a string reaches qubit 63 and no further") {
    CHECK(paulis::parse("1 Y63", Form::indexed, "")[0].string.x == bit(63));
    CHECK(paulis::parse("1 Z" + std::string(63, 'I'), Form::dense, "")[0].string.z == bit(63));
    CHECK_THROWS_WITH(readAs(Form::indexed, "1 Y64"), Contains("h.txt:1:4:"));
    CHECK_THROWS_WITH(readAs(Form::dense, "1 " + std::string(65, 'X')), Contains("h.txt:1:67:"));
}

TEST_CASE("text in which every letter has its number is indexed, and the dense readers refuse it") {
    const auto [text, expected] = GENERATE(table<const char*, const char*>({{"1.0 Z 0", "1 IIIZ"},
                                                                            {"0.5 X0 Z3", "0.5 ZIIX"},
                                                                            {"0.5 Z0 Z1\n1 x2y3", "0.5 IIZZ; 1 YXII"},
                                                                            {"0.5 X 0 I 1 Z 3", "0.5 ZIIX"},
                                                                            {"0.5,X,0,Z,3", "0.5 ZIIX"},
                                                                            {"2 I\n1 Z1 # ZZ", "2 IIII; 1 IIZI"},
                                                                            {"Z0\nZ1", "1 IIIZ; 1 IIZI"},
                                                                            {"X0*Z3", "1 ZIIX"},
                                                                            {"0.5 X0 Z3 - Y1", "0.5 ZIIX; -1 IIYI"},
                                                                            {"-[Y1] + I", "-1 IIYI; 1 IIII"}}));
    CAPTURE(text);
    CHECK(readAs(Form::either, text) == expected);
    CHECK(readAs(Form::indexed, text) == expected);
    for (const Form form : {Form::dense, Form::reversed})
        CHECK_THROWS_WITH(readAs(form, text), Contains("createPauliStrSumFromIndexedFile"));
}

TEST_CASE("digits are codes in any other text") {
    for (const Form form : {Form::dense, Form::either}) {
        CHECK(readAs(form, "0.5 XY01\n1 0123") == "0.5 XYIX; 1 IXYZ");
        CHECK(readAs(form, "1 X0Z") == "1 IXIZ");
        CHECK(readAs(form, "1 X Y z 0") == "1 XYZI");
    }
    CHECK(readAs(Form::dense, "1 X0\n2 ZZ") == "1 IIXI; 2 IIZZ");
    CHECK(readAs(Form::dense, "1 I1") == "1 IIIX");
}

TEST_CASE("the reader of either form takes labels, constants and dense terms on one line") {
    CHECK(readAs(Form::either, "ZIIX") == "1 ZIIX");
    CHECK(readAs(Form::either, "iiyi") == "1 IIYI");
    CHECK(readAs(Form::either, "XX - 0.5*ZI + YY") == "1 IIXX; -0.5 IIZI; 1 IIYY");
    CHECK(readAs(Form::either, "I1\n2\n3 I0") == "1 IIII; 2 IIII; 3 IIII");
    CHECK(readAs(Form::either, std::string(126, 'I') + "Z") == "1 IIIZ");
    CHECK_THROWS_WITH(readAs(Form::either, "Z" + std::string(64, 'I')), Contains("qubit 64"));
}

TEST_CASE("a fault in a sum is named with its line and column") {
    struct Case {
        Form form;
        const char* text;
        const char* message;
    };
    for (const auto& [form, text, message] : std::initializer_list<Case>{
             {Form::dense, "1 X\r\n\r\n2 H", "h.txt:3:3: error: expected a Pauli"},
             {Form::dense, "\u22121 H", "h.txt:1:4: error: expected a Pauli"},
             {Form::dense, "1 X\n2 YY", "h.txt:2:3: error: this term has 2 Paulis"},
             {Form::dense, "0,25 X", "h.txt:1:2: error: a comma between digits"},
             {Form::dense, "(0.5) X", "h.txt:1:1: error: a spreadsheet brackets"},
             {Form::dense, "1,X\n#N/A,Z", "h.txt:2:1: error: expected a coefficient"},
             {Form::dense, "0.5X", "h.txt:1:4: error: expected a space"},
             {Form::dense, "nan X", "h.txt:1:1: error: expected a coefficient"},
             {Form::dense, "1 + i X", "h.txt:1:5: error: this i could be"},
             {Form::dense, "2i + 1 X", "h.txt:1:4: error: expected a space and then Paulis"},
             {Form::dense, "XZ", "h.txt:1:1: error: expected a coefficient"},
             {Form::dense, "1 XZ + 2 ZZ", "h.txt:1:5: error: expected a Pauli or the end"},
             {Form::dense, "1 IIII\n2 Z0 Z1", "h.txt:2:3: error: these Paulis name their qubits"},
             {Form::either, "1 Z0\n2 XX", "h.txt:2:3: error: the text mixes"},
             {Form::either, "1 X0 Z", "h.txt:1:7: error: expected a qubit's index"},
             {Form::either, "1 0 Z0", "h.txt:1:3: error: expected a Pauli with its qubit"},
             {Form::either, "1 I1", "h.txt:1:3: error: the digits could be"},
             {Form::either, "-iXY", "h.txt:1:2: error: this i could be"},
             {Form::either, "XX\nZZ 1", "h.txt:2:4: error: expected a Pauli (a coefficient goes before"},
             {Form::either, "Z0,-1\nZ1,", "h.txt:2:4: error: expected a coefficient"},
             {Form::either, "op,value\n,2", "h.txt:2:2: error: expected a label"},
             {Form::either, "value,op\n2,", "h.txt:2:3: error: expected a label"},
             {Form::either, "ZZ;0,5", "h.txt:1:5: error: a comma between digits"},
             {Form::either, "ZZ,0.5,0.1", "h.txt:1:8: error: expected the end of the row"},
             {Form::either, "Z0 -0.5\nZ1 -0.3", "h.txt:1:1: error: the number after these Paulis could be"},
             {Form::either, "label,qubits,coeff\nZ,1,2", "h.txt:1:7: error: this column is unknown"},
             {Form::either, "weight,XX\n1,ZZ", "h.txt:1:1: error: expected a coefficient"},
             {Form::either, "FermionOperator:\n1 [0^ 1]", "jordan_wigner"},
             {Form::either, "X('a')", "h.txt:1:3: error: expected a qubit's index"},
             {Form::either, "X(0) @ H(1)", "h.txt:1:8: error: expected a number, or a Pauli"},
             {Form::either, "2 * (X(0)\n+ Y(1)", "h.txt:2:7: error: expected '+' or ')'"},
             {Form::either, "X([0, 1])", "h.txt:1:1: error: a Pauli acts on one qubit"},
             {Form::dense, "2 * X(0)", "h.txt:1:5: error: these Paulis name their qubits"},
             {Form::either, "1,Z0\n,Z1", "h.txt:2:2: error: expected a coefficient"},
             {Form::either, "Z0 *\nZ1", "h.txt:1:5: error: expected a Pauli after '*'"},
             {Form::either, "Z0 -\nZ1", "h.txt:1:5: error: expected a coefficient"},
             {Form::either, "2IZ", "h.txt:1:3: error: expected a space"},
             {Form::dense, "(1+2j X", "h.txt:1:7: error: expected the ')'"},
             {Form::dense, "1e99999 X", "h.txt:1:1: error: the number 1e99999 is too large"},
             {Form::dense, "1e-99999 X", "too small"},
             {Form::dense, "# nothing\n", "no terms"},
             {Form::indexed, "1 X0 Z0", "h.txt:1:6: error: qubit 0 appears twice"},
             {Form::indexed, "1 XZ", "h.txt:1:4: error: expected a qubit's index"},
             {Form::indexed, "1 [X0", "h.txt:1:6: error: expected a Pauli"},
             {Form::either, "1 X7\n2 Z9 Q1", "h.txt:2:6:"},
             {Form::either, "1 XZ\n2 ZQ", "h.txt:2:4:"}}) {
        CAPTURE(text);
        CHECK_THROWS_WITH(readAs(form, text), Contains(message));
    }
}

TEST_CASE("a Pauli file that cannot be read is named with the cause") {
    const test::ScratchDirectory folder;
    const auto read = [](const std::string& path) { return paulis::parseFile(path, Form::dense); };
    CHECK(read(folder.write("good.txt", "1 X\n2 Z\n")).size() == 2);
    CHECK_THROWS_WITH(read(folder.path("absent.txt")), Contains("absent.txt") && Contains("No such file"));
    CHECK_THROWS_WITH(read(folder.path()), Contains("directory"));
    CHECK_THROWS_WITH(read(folder.write("wide.txt", std::string_view("1\0 \0X\0", 6))), Contains("UTF-16"));
}
