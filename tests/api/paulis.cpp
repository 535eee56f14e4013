// Pauli strings, their sums, and the text formats of sums.
#include "api/common.hpp"

namespace quest::test {

namespace {

using oracle::PauliSum;

void requireString(PauliStr actual, const oracle::PauliString& expected, Caller caller = Caller()) {
    const PauliStr masks = toPauliStr(expected);
    requireEqual({actual.lowPaulis == masks.lowPaulis, actual.highPaulis == masks.highPaulis}, {1, 1}, caller);
}

/// Also destroys the sum.
void requireSum(PauliStrSum actual, const PauliSum& expected, Caller caller = Caller()) {
    const Owned owner(actual);
    requireEqual({actual.numTerms, *actual.isApproxHermitian}, {std::ssize(expected), -1}, caller);
    for (std::size_t k = 0; k < expected.size(); ++k) {
        requireClose(actual.coeffs[k], expected[k].coefficient, nativeTolerance, caller);
        requireString(actual.strings[k], expected[k].string, caller);
    }
}

/// Every reader of the unindexed format gives these terms, which have `width` Paulis each.
void requireReads(const std::string& text, PauliSum expected, int width) {
    INFO(text);
    const ScratchDirectory directory;
    const std::string path = directory.write("sum.txt", text);
    requireSum(createInlinePauliStrSum(text), expected);
    requireSum(createInlinePauliStrSum(text.c_str()), expected);
    requireSum(createPauliStrSumFromFile(path), expected);
    requireSum(createPauliStrSumFromFile(path.c_str()), expected);

    for (oracle::PauliTerm& term : expected) {
        term.string.resize(width);
        std::ranges::reverse(term.string);
    }
    requireSum(createPauliStrSumFromReversedFile(path), expected);
    requireSum(createPauliStrSumFromReversedFile(path.c_str()), expected);
}

}  // namespace

TEST_CASE("each way to make a Pauli string agrees", "[paulis]") {
    oracle::PauliString expected(64);
    expected[31] = 1;
    expected[0] = 2;
    expected[63] = expected[32] = 3;
    Ints indices = {31, 0, 63, 5, 32};
    const std::array unterminated = {'x', '2', 'Z', 'i', 'z'};
    requireString(getPauliStr("XYZIZ and more", indices.data(), 5), expected);
    requireString(getPauliStr(unterminated.data(), indices.data(), 5), expected);
    requireString(getPauliStr(Ints{1, 2, 3, 0, 3}.data(), indices.data(), 5), expected);
    requireString(getPauliStr(std::string("12303"), indices.data(), 5), expected);
    requireString(getPauliStr("xyziz", indices), expected);
    requireString(getInlinePauliStr("XYZIZ", {31, 0, 63, 5, 32}), expected);
    requireString(getPauliStr("XIZ"), {3, 0, 1});
    requireString(getPauliStr(std::string(64, 'Y')), oracle::PauliString(64, 2));
    REQUIRE(getPauliStr("ZY").lowPaulis == 0b1110);
}

TEST_CASE("a malformed Pauli string is refused", "[paulis]") {
    Ints pair = {0, 1};
    for (const int count : {0, -1, 65}) {
        REQUIRE_REFUSED(getPauliStr, "X", pair.data(), count);
        REQUIRE_REFUSED(getPauliStr, pair.data(), pair.data(), count);
    }
    for (const char* text : {"X", "XA", "X4", "X "}) REQUIRE_REFUSED(getPauliStr, text, pair.data(), 2);
    for (Ints codes : {Ints{0, 4}, Ints{-1, 0}}) REQUIRE_REFUSED(getPauliStr, codes.data(), pair.data(), 2);
    for (const Ints& indices : {Ints{0, -1}, Ints{0, 64}, Ints{3, 3}, Ints{0}, Ints{0, 1, 2}})
        REQUIRE_REFUSED(getPauliStr, "XI", indices);
    for (const std::string& text : {std::string(), std::string("XW"), std::string(65, 'X')})
        REQUIRE_REFUSED(getPauliStr, text);
    REQUIRE_REFUSED(getPauliStr, std::string("XYZ"), pair.data(), 2);
}

TEST_CASE("a sum copies its terms, keeps their order and sorts stably", "[paulis]") {
    oracle::PauliString high(33);
    high[32] = 1;
    const PauliSum terms = {{1, high}, {{0, -2}, {3, 3}}, {-1, {1}}, {2, {3, 3}}, {0.5L, {}}};
    const Owned original(toPauliStrSum(terms));
    const auto copy = [&] { return createPauliStrSum(original.strings, original.coeffs, original.numTerms); };
    requireSum(copy(), terms);

    const PauliStrSum byString = copy();
    sortPauliStrSumLexicographic(byString);
    requireSum(byString, {terms[4], terms[2], terms[1], terms[3], terms[0]});

    const PauliStrSum bySize = copy();
    sortPauliStrSumMagnitude(bySize);
    requireSum(bySize, {terms[1], terms[3], terms[0], terms[2], terms[4]});

    for (const qindex count : {0LL, -1LL, 1LL << 50, 1LL << 60})
        REQUIRE_REFUSED(createPauliStrSum, nullptr, nullptr, count);
    REQUIRE_REFUSED(createPauliStrSum, std::vector<PauliStr>(2), Amps(1));
    REQUIRE_REFUSED(createPauliStrSum, std::vector<PauliStr>(), Amps());
}

TEST_CASE("a sum may be built by hand, and edited between calls", "[paulis]") {
    forEachDeployment([](const Deployment& deployment) {
        const Owned qureg(deployment.create(2));
        PauliStr string = getPauliStr("IZ");
        qcomp coefficient = 2;
        int flag = -1;
        const PauliStrSum byHand{1, &string, &coefficient, &flag};
        requireClose(calcExpecPauliStrSum(qureg, byHand), 2);

        const Owned sum(createInlinePauliStrSum("1 XI"));
        requireClose(calcExpecPauliStrSum(qureg, sum), 0);
        sum.strings[0] = string;
        sum.coeffs[0] = -3;
        requireClose(calcExpecPauliStrSum(qureg, sum), -3);
    });
}

TEST_CASE("a sum of hundreds of terms, many of which flip the same qubits, has the oracle's value", "[paulis]") {
    const bool isDensityMatrix = GENERATE(false, true);
    const int numQubits = isDensityMatrix ? 5 : 13;
    Random random(1);
    PauliSum terms;
    for (int k = 0; k < 300; ++k) {
        oracle::PauliString string = random.pauliString(random.qubits(random.integer(1, numQubits), numQubits));
        for (std::size_t qubit = 2; k % 2 == 0 && qubit < string.size(); ++qubit) string[qubit] = string[qubit] / 2 * 3;
        terms.push_back({random.complex() / 16.0L, string});
    }
    const oracle::State state = random.arbitraryState(numQubits, isDensityMatrix);
    const oracle::Complex value = oracle::expectation(state, oracle::pauliSum(terms));

    const Owned sum(toPauliStrSum(terms));
    forEachDeployment([&](const Deployment& deployment) {
        const Owned qureg(deployment.create(numQubits, isDensityMatrix));
        loadOutOfOrder(qureg, state, 1, numQubits - 1);
        requireClose(calcExpecNonHermitianPauliStrSum(qureg, sum), value, toleranceFor(qureg));
    });
}

TEST_CASE("a bad sum handle is refused, never followed", "[paulis]") {
    const Owned live(createInlinePauliStrSum("1 X"));
    int illegalFlag = 2;
    for (const PauliStrSum& bad :
         {garbage<PauliStrSum>(), PauliStrSum{}, PauliStrSum{0, live.strings, live.coeffs, live.isApproxHermitian},
          PauliStrSum{1, nullptr, live.coeffs, live.isApproxHermitian},
          PauliStrSum{1, live.strings, live.coeffs, &illegalFlag}}) {
        REQUIRE_REFUSED(destroyPauliStrSum, bad);
        REQUIRE_REFUSED(reportPauliStrSum, bad);
        REQUIRE_REFUSED(sortPauliStrSumLexicographic, bad);
        REQUIRE_REFUSED(sortPauliStrSumMagnitude, bad);
    }
    const PauliStrSum stale = createInlinePauliStrSum("1 X");
    destroyPauliStrSum(stale);
    REQUIRE_REFUSED(destroyPauliStrSum, stale);
    REQUIRE_REFUSED(destroyPauliStrSum, garbage<PauliStrSum>(1));
}

TEST_CASE("the text format is read as its grammar says", "[paulis]") {
    requireReads("- 1.5E-3 + 2i  X Y z 0", {{{-1.5e-3L, 2}, {0, 3, 2, 1}}}, 4);
    requireReads(".5j 0123", {{{0, 0.5L}, {3, 2, 1, 0}}}, 4);
    requireReads("3 I XX", {{3, {1, 1, 0}}}, 3);
    requireReads("3I XX", {{{0, 3}, {1, 1}}}, 2);
    requireReads("\t+1.-2e+1J\tZ\n\n  \n-0 i\n7 1\n", {{{1, -20}, {3}}, {0, {0}}, {7, {1}}}, 1);
    requireReads("1 X" + std::string(63, 'I'), {{1, oracle::repeatedPauli(1, {63})}}, 64);
}

TEST_CASE("untidy text reads like clean text", "[paulis]") {
    const PauliSum expected = {{0.5L, {3, 1}}, {-2, {2, 0}}};
    for (const char* text : {"0.5 X Z\r\n-2 I Y\r\n",
                             "\xEF\xBB\xBF"
                             "0.5 XZ\n-2 IY",
                             "# energy\n0.5 XZ # first\n\n-2 IY\n", "0.5,X,Z\n-2,I,Y", "0.5;XZ\n-2; IY",
                             "(0.5+0j) XZ\n(-2-0j) IY", "5.0D-01 XZ\n-2.0d0 IY",
                             "0.5 XZ\n\xE2\x88\x92"
                             "2 IY"})
        requireReads(text, expected, 2);

    std::string spaced = "1";
    for (int qubit = 0; qubit < 30; ++qubit) spaced += " Z";
    requireReads(spaced + "\r\n", {{1, oracle::PauliString(30, 3)}}, 30);

    if (QUEST_FLOAT_PRECISION != 1) REQUIRE(Owned(createInlinePauliStrSum("1e-310 X")).coeffs[0].real() > 0);
}

TEST_CASE("text outside the grammar is refused, with its place", "[paulis]") {
    const ScratchDirectory directory;
    for (const std::string& text :
         std::vector<std::string>{"", " \n\n", "XYZ", "1", "1 XA", "i X", "inf X", "nan X", "2i+1 X", "1 XX\n1 X",
                                  "1e99999 X", "1e-99999 X", "1..5 X", "1 " + std::string(65, 'X')}) {
        INFO(text);
        const std::string path = directory.write("sum.txt", text);
        REQUIRE_REFUSED(createInlinePauliStrSum, text);
        REQUIRE_REFUSED(createPauliStrSumFromReversedFile, path);
        requireContains(REQUIRE_REFUSED(createPauliStrSumFromFile, path), path);
    }
    const std::string message = REQUIRE_REFUSED(createInlinePauliStrSum, "1 XX\n\n2.50 XQ");
    REQUIRE_THAT(message, Catch::Matches(R"([^]*\b3\b\D+\b7\b[^]*Q[^]*)"));

    for (const std::string& path : {directory.path("missing.txt"), directory.path()}) {
        requireContains(REQUIRE_REFUSED(createPauliStrSumFromFile, path), path);
        requireContains(REQUIRE_REFUSED(createPauliStrSumFromReversedFile, path.c_str()), path);
        requireContains(REQUIRE_REFUSED(createPauliStrSumFromIndexedFile, path), path);
    }
}

TEST_CASE("indexed terms have a reader of their own", "[paulis]") {
    const PauliSum expected = {{-1.25L, {}}, {0.5L, {1, 0, 0, 3}}, {{0, 2}, oracle::repeatedPauli(2, {40})}};
    const ScratchDirectory directory;
    for (const std::string text : {"-1.25\n0.5 X0 Z3\n2i Y40", "-1.25 [] +\r\n(0.5+0j) [Z3 X0] +\r\n2j [Y40]\r\n"}) {
        const std::string path = directory.write("sum.txt", text);
        requireSum(createInlineIndexedPauliStrSum(text), expected);
        requireSum(createInlineIndexedPauliStrSum(text.c_str()), expected);
        requireSum(createPauliStrSumFromIndexedFile(path), expected);
        requireSum(createPauliStrSumFromIndexedFile(path.c_str()), expected);
    }
    for (const char* text : {"", "1 X", "1 X0 Z0", "1 X64", "1 X-1", "1 [X0", "1 Q0"}) {
        INFO(text);
        REQUIRE_REFUSED(createInlineIndexedPauliStrSum, text);
    }
}

TEST_CASE("the dense calls refuse indexed text, and name its reader", "[paulis]") {
    const ScratchDirectory directory;
    for (const std::string text : {"0.5 X0 X1\n0.5 Z0 Z1", "1.0 Z 0"}) {
        const std::string path = directory.write("sum.txt", text);
        requireContains(REQUIRE_REFUSED(createInlinePauliStrSum, text), "createInlineIndexedPauliStrSum");
        requireContains(REQUIRE_REFUSED(createPauliStrSumFromFile, path), "createPauliStrSumFromIndexedFile");
        requireContains(REQUIRE_REFUSED(createPauliStrSumFromReversedFile, path), "createPauliStrSumFromIndexedFile");
    }
    for (const std::string text : {"Z0", "Z0Z1", "X0 Z3"})
        requireContains(REQUIRE_REFUSED(getPauliStr, text), "createInlineIndexedPauliStrSum");
    requireString(getPauliStr("1011"), {1, 1, 0, 1});
    requireString(getPauliStr("Z0", {0, 1}), {3});
}

TEST_CASE("one reader takes either form", "[paulis]") {
    const PauliSum expected = {{0.5L, {1, 0, 0, 3}}, {-1, {0, 2}}};
    const ScratchDirectory directory;
    for (const std::string text : {"0.5 X0 Z3 - Y1", "0.5 X 0 Z 3\n-1 Y 1", "0.5 ZIIX\n-IIYI"}) {
        const std::string path = directory.write("sum.txt", text);
        requireSum(createPauliStrSumFromText(text), expected);
        requireSum(createPauliStrSumFromText(text.c_str()), expected);
        requireSum(createPauliStrSumFromTextFile(path), expected);
        requireSum(createPauliStrSumFromTextFile(path.c_str()), expected);
    }
    requireContains(REQUIRE_REFUSED(createPauliStrSumFromText, "1 Z0\n1 XX"), ":2:3:");
}

}  // namespace quest::test
