// `quest run --params`.
#include <catch2/catch.hpp>
#include <cmath>
#include <nlohmann/json.hpp>

#include "process.hpp"

namespace quest::test {

namespace {

using Arguments = std::vector<std::string>;

/// Its expectation of Z0 is cos(t + 2 w[1]), and it has the outcome 1 if that angle is pi.
Finished runSets(const std::string& table, Arguments arguments, bool hasObservable = true) {
    const ScratchDirectory folder;
    arguments.insert(arguments.begin(), {"run", "-", "--params", folder.write("sets.csv", table)});
    if (hasObservable) arguments.insert(arguments.end(), {"--observable", folder.write("z.txt", "1 Z0\n")});
    return quest(arguments, "input float t; input array[float, 2] w; qubit q; U(t + 2 * w[1], 0, 0) q;");
}

void requireRefused(const Finished& finished, const std::string& cause) {
    requireContains(finished.err, cause);
    REQUIRE(finished.status == 2);
    REQUIRE(finished.out.empty());
}

}  // namespace

TEST_CASE("each row of values gets a row of results", "[params]") {
    constexpr int numSets = 20;
    std::string table = "w[1],t,w[0]\n";
    for (int k = 0; k < numSets; k++) table += std::to_string(k) + ",0.25,-1\n";
    const auto sets = nlohmann::json::parse(runSets(table, {"--gradient", "--json"}).out)["sets"];
    REQUIRE(sets.size() == numSets);
    for (int k = 0; k < numSets; k++) {
        REQUIRE(sets[k]["values"]["w[1]"] == k);
        REQUIRE(sets[k]["expectation"].get<double>() == Approx(std::cos(0.25 + (2 * k))).margin(1e-4));
        REQUIRE(sets[k]["gradient"]["w[1]"].get<double>() == Approx(-2 * std::sin(0.25 + (2 * k))).margin(1e-4));
    }
    requireContains(runSets("t,w[0],w[1]\n0,5,0\n", {"--gradient"}).out,
                    "t,w[0],w[1],expectation,d/dt,d/dw[0],d/dw[1]\n0,5,0,1,");
}

TEST_CASE("without an observable, each row gets its counts", "[params]") {
    const std::string table = "t,w[0],w[1]\n0,0,0\n3.141592653589793,0,0\n";
    REQUIRE(runSets(table, {"--shots", "9"}, false).out ==
            "t,w[0],w[1],counts\n0,0,0,0=9\n3.141592653589793,0,0,1=9\n");
    REQUIRE(nlohmann::json::parse(runSets(table, {"--json"}, false).out)["sets"][1]["counts"]["1"] == 1024);
}

TEST_CASE("each row can have several observables, and probabilities", "[params]") {
    const ScratchDirectory folder;
    const Arguments more{"--observable", folder.write("x.txt", "2 X0\n"), "--gradient", "--probabilities", "0"};
    const std::string table = "t,w[0],w[1]\n0,0,0\n0.5,0,0\n";
    requireContains(runSets(table, more).out,
                    "t,w[0],w[1],expectation[0],expectation[1],d[0]/dt,d[0]/dw[0],d[0]/dw[1],d[1]/dt,d[1]/dw[0],"
                    "d[1]/dw[1],p(0),p(1)\n0,0,0,0,1,2,0,4,");
    Arguments json = more;
    json.emplace_back("--json");
    const auto set = nlohmann::json::parse(runSets(table, json).out)["sets"][1];
    REQUIRE(set["expectations"][0].get<double>() == Approx(2 * std::sin(0.5)).margin(1e-4));
    REQUIRE(set["gradients"][1]["t"].get<double>() == Approx(-std::sin(0.5)).margin(1e-4));
    REQUIRE(set["probabilities"]["1"].get<double>() == Approx(std::pow(std::sin(0.25), 2)).margin(1e-4));

    requireContains(runSets(table, {"--probabilities", "all"}, false).out, "t,w[0],w[1],p(0),p(1)\n0,0,0,1,0\n");
    requireRefused(runSets(table, {"--probabilities", "0,"}), "--probabilities takes");
    requireRefused(runSets(table, {"--probabilities", "1"}), "no qubit 1");
    requireRefused(quest({"run", "-", more[0], more[1], more[0], more[1]}, "qubit q;"), "Only --params");
}

TEST_CASE("a table reads the same however a spreadsheet saved it", "[params]") {
    const std::string clean = runSets("t,w[0],w[1]\n0.5,-1,2\n", {}).out;
    requireContains(clean, "\n0.5,-1,2,-0.2107");
    for (const char* table : {"\xef\xbb\xbfT,W[0],W[1]\r\n,,\r\n0.5,-1,2\r\n\r\n", "sep=;\nt;w[0];w[1]\n0,5;-1;2",
                              "\"t\", \"w[0]\", \"w[1]\",\r\"5E-01\", -1, +2,\r", "\nt\tw[0]\tw[1]\n.5\t-1.0\t2\n"})
        REQUIRE(runSets(table, {}).out == clean);
    const Finished labelled = runSets(",t,Remarks,w[0],w[1]\n0,0.5,\"first,\n\"\"best\"\"\",-1,2\n", {});
    REQUIRE(labelled.out == clean);
    requireContains(labelled.err, "Skipping the column 'Remarks'");
}

TEST_CASE("a bad table is refused with its row and column", "[params]") {
    const std::string headings = "t,w[0],w[1]\n";
    requireRefused(runSets(headings + "1,2,3\n\n1,x,3\n", {}), "row 4, column 2 ('w[0]') holds 'x'");
    requireRefused(runSets(headings + "1,2,nan\n", {}), "row 2, column 3");
    requireRefused(runSets(headings + "1,2\n", {}), "row 2, column 3");
    requireRefused(runSets(headings + "1,2,3,5\n", {}), "column 4 holds '5', but has no heading");
    requireRefused(runSets(headings, {}), "has no values");
    requireRefused(runSets("t,w[0]\n1,2\n", {}), "no column is named 'w[1]'");
    requireRefused(runSets("t,t,w[0],w[1]\n", {}), "two columns are named 't'");
    requireRefused(runSets("1,2,3\n", {}), "the first row must name every variable");
    requireRefused(runSets("t,w[0],w[1],w[2]\n1,2,3,4\n", {}), "'w[2]' of --params is not a real variable");
    requireRefused(runSets(headings + "1,2,3\n", {"--param", "t=1"}), "give 't' a column");
    requireRefused(quest({"run", "-", "--params", "absent.csv"}, "input float t; qubit q;"),
                   "Cannot read 'absent.csv'");
}

TEST_CASE("no output replaces the table", "[params]") {
    const ScratchDirectory folder;
    const std::string path = folder.write("sets.csv", "t\n1\n");
    const std::string circuit = "input float t; qubit q; U(t, 0, 0) q;";
    requireRefused(quest({"run", "-", "--params", path, "--profile", path}, circuit), "--params");
    REQUIRE(quest({"run", "-", "--params", path}, circuit).status == 0);
}

}  // namespace quest::test
