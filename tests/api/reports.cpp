// What is printed. Only strings and scalars are fixed to the character; other layouts are for people.
#include "api/common.hpp"

namespace quest::test {

namespace {

void requirePrints(const std::string& expected, Action action) { REQUIRE(outputOf(action) == expected); }

/// The report has these parts in this order, ends with the configured newlines, and is refused if there are none.
void requireReport(const char* function, Action report, const std::vector<std::string>& parts) {
    setQuESTNumReportedNewlines(3);
    const std::string text = outputOf(report);
    INFO(text);
    REQUIRE(text.size() - text.find_last_not_of('\n') == 4);
    std::size_t position = 0;
    for (const std::string& part : parts) {
        requireContains(text.substr(position), part);
        position = text.find(part, position) + part.size();
    }
    setQuESTNumReportedNewlines(0);
    requirePrints("", [&] { requireRefusal(function, report); });
}

#define REQUIRE_REPORT(function, argument, ...) requireReport(#function, [&] { function(argument); }, {__VA_ARGS__})

}  // namespace

TEST_CASE_METHOD(DefaultsAfterwards, "strings and scalars print exactly", "[reports]") {
    requirePrints("50% {done}\n\n", [] { reportStr("50% {done}"); });
    requirePrints("a: 1.2346\n\n", [] { reportScalar("a", qreal{1.23456F}); });
    requirePrints("2\n\n", [] { reportScalar("", qcomp(2)); });

    setQuESTNumReportedNewlines(0);
    setQuESTMaxNumReportedSigFigs(2);
    requirePrints("text", [] { reportStr(std::string("text")); });
    requirePrints("%s: 1.2", [] { reportScalar(std::string("%s"), qreal{1.23456F}); });
    requirePrints("1.2e+3", [] { reportScalar("", qreal{1234}); });

    const std::vector<std::pair<oracle::Complex, std::string>> numbers = {{0, "0"},
                                                                          {1.5L, "1.5"},
                                                                          {1e-5L, "1e-5"},
                                                                          {-1e20L, "-1e+20"},
                                                                          {{0, 1}, "i"},
                                                                          {{0, -1}, "-i"},
                                                                          {{2, 1}, "2+i"},
                                                                          {{2, -1}, "2-i"},
                                                                          {{0, -2.5L}, "-2.5i"},
                                                                          {{0.123L, 0.123L}, "0.12+0.12i"},
                                                                          {{1e-7L, -2e9L}, "(1e-7)-(2e+9)i"},
                                                                          {{0, 3e-9L}, "(3e-9)i"}};
    for (const auto& number : numbers)
        requirePrints(number.second, [&] { reportScalar(std::string(), qcomp(number.first)); });
}

TEST_CASE_METHOD(DefaultsAfterwards, "Pauli strings print in either style and any alphabet", "[reports]") {
    setQuESTNumReportedNewlines(0);
    const auto report = [] { reportPauliStr(getPauliStr("IXIIZ")); };
    requirePrints("XIIZ", report);
    requirePrints("I", [] { reportPauliStr({}); });
    setQuESTReportedPauliChars(".xyz");
    requirePrints("x..z", report);
    setQuESTReportedPauliChars("IXYZ");
    setQuESTReportedPauliStrStyle(1);
    requirePrints("Z0 X3 ", report);
}

TEST_CASE_METHOD(DefaultsAfterwards, "each object prints its kind, size and elements", "[reports]") {
    const Rows rows = {{11, 12}, {13, 14_i}};
    const Rows large(4, {21, 22, 23, 24});
    const Owned sum(createInlinePauliStrSum("0.25 IIZ\n-2i ZII"));
    REQUIRE_REPORT(reportCompMatr1, getCompMatr1(rows), "CompMatr1 (1 qubit, 2x2 qcomps", "\n    11  12",
                   "\n    13  14i");
    REQUIRE_REPORT(reportCompMatr2, getCompMatr2(large), "CompMatr2 (2 qubits, 4x4 qcomps", "21  22  23  24");
    REQUIRE_REPORT(reportCompMatr, Owned(createInlineCompMatr(1, rows)), "CompMatr (1 qubit, 2x2", "11  12", "14i");
    REQUIRE_REPORT(reportDiagMatr1, getDiagMatr1(rows[0]), "DiagMatr1 (1 qubit, 2 qcomps", "\n    11", "\n      12");
    REQUIRE_REPORT(reportDiagMatr2, getDiagMatr2(large[0]), "DiagMatr2 (2 qubits, 4 qcomps", "21", "24");
    REQUIRE_REPORT(reportDiagMatr, Owned(createInlineDiagMatr(2, large[0])), "DiagMatr (2 qubits, 4 qcomps", "21",
                   "24");
    REQUIRE_REPORT(reportFullStateDiagMatr, Owned(createFullStateDiagMatrFromPauliStrSum(sum)),
                   "FullStateDiagMatr (3 qubits", "0.25-2i", "-0.25+2i");
    REQUIRE_REPORT(reportSuperOp, Owned(createInlineSuperOp(1, large)), "SuperOp (1 qubit, 4x4", "21  22  23  24");
    REQUIRE_REPORT(reportKrausMap, Owned(createInlineKrausMap(1, 2, {rows, rows})), "KrausMap (1 qubit, 2 2x2 matrices",
                   "[matrix 0]", "14i", "[matrix 1]");
    REQUIRE_REPORT(reportPauliStrSum, sum, "PauliStrSum (2 terms", "0.25", "IIZ", "-2i", "ZII");
    REQUIRE_REPORT(reportQuregParams, Owned(createQureg(3)), "Qureg:", "[deployment]", "[dimension]", "numQubits..",
                   "3", "[distribution]", "[memory]");
    REQUIRE_REPORT(reportQuESTEnv, , "QuEST execution environment:", "[precision]", "[compilation]", "[deployment]",
                   "[cpu]", "[gpu]", "[distribution]");
}

TEST_CASE_METHOD(DefaultsAfterwards, "a register prints its current state, within the item limits", "[reports]") {
    forEachDeployment([](const Deployment& deployment) {
        const Owned psi(deployment.create(6));
        initDebugState(psi);
        applySwap(psi, 0, 1);
        setQuESTMaxNumReportedItems(3, 2);
        REQUIRE_REPORT(reportQureg, psi, "Qureg (6 qubit statevector, 64 qcomps", "0.1i", "|0⟩", "0.4+0.5i", "|1⟩", "⋮",
                       "12.6+12.7i", "|63⟩");

        setQuESTNumReportedNewlines(1);
        const auto numLines = [&] { return std::ranges::count(outputOf([&] { reportQureg(psi); }), '\n'); };
        requireEqual({numLines()}, {5});
        setQuESTMaxNumReportedItems(0, 0);
        requireEqual({numLines()}, {65});

        const Owned rho(deployment.create(2, true));
        initDebugState(rho);
        setQuESTMaxNumReportedItems(0, 2);
        REQUIRE_REPORT(reportQureg, rho, "Qureg (2 qubit density matrix, 4x4 qcomps", "0.1i", "2.4+2.5i", "0.2+0.3i",
                       "…", "3+3.1i");
    });
}

TEST_CASE("reports refuse spoilt matrices", "[reports]") {
    REQUIRE_REFUSED(reportCompMatr1, CompMatr1{});
    REQUIRE_REFUSED(reportCompMatr2, CompMatr2{});
    REQUIRE_REFUSED(reportDiagMatr1, DiagMatr1{});
    REQUIRE_REFUSED(reportDiagMatr2, DiagMatr2{});
}

TEST_CASE("reports refuse unsynced matrices", "[reports][gpu]") {
    REQUIRE_REFUSED(reportCompMatr, Owned(createCompMatr(1)));
    REQUIRE_REFUSED(reportDiagMatr, Owned(createDiagMatr(1)));
    REQUIRE_REFUSED(reportFullStateDiagMatr, Owned(createCustomFullStateDiagMatr(1, 0, 1, 0)));
    REQUIRE_REFUSED(reportSuperOp, Owned(createSuperOp(1)));
    REQUIRE_REFUSED(reportKrausMap, Owned(createKrausMap(1, 1)));
}

TEST_CASE_METHOD(DefaultsAfterwards, "the report switches refuse bad values, and keep the old ones", "[reports]") {
    REQUIRE_REFUSED(setQuESTMaxNumReportedItems, -1, 1);
    REQUIRE_REFUSED(setQuESTMaxNumReportedItems, 1, -1);
    REQUIRE_REFUSED(setQuESTMaxNumReportedSigFigs, 0);
    REQUIRE_REFUSED(setQuESTNumReportedNewlines, -1);
    for (const char* text : {"", "ixy", "ixyzw"}) REQUIRE_REFUSED(setQuESTReportedPauliChars, text);
    for (const int style : {-1, 2}) REQUIRE_REFUSED(setQuESTReportedPauliStrStyle, style);
    requirePrints("XI\n\n0.33333\n\n", [] {
        reportPauliStr(getPauliStr("XI"));
        reportScalar("", qreal{1} / 3);
    });
}

TEST_CASE_METHOD(DefaultsAfterwards, "the older names of the report switches work", "[reports]") {
    setMaxNumReportedItems(2, 2);
    setMaxNumReportedSigFigs(1);
    setNumReportedNewlines(1);
    setReportedPauliChars("abcd");
    setReportedPauliStrStyle(1);
    requirePrints("b1 \n0.3\n", [] {
        reportPauliStr(getPauliStr("XI"));
        reportScalar("", qreal{1} / 3);
    });
    requireContains(outputOf([] { reportQureg(Owned(createQureg(2))); }), "⋮");
    REQUIRE_REFUSED(setNumReportedNewlines, -1);
}

}  // namespace quest::test
