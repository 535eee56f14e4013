// Catch's implementation is slow to compile, so it has a file that no change to the library touches.
#define CATCH_CONFIG_RUNNER
#include "main/catch.hpp"

#include <algorithm>
#include <catch2/catch.hpp>
#include <cstdlib>
#include <iostream>
#include <regex>

namespace quest::test {

namespace {

constexpr int exitSkipped = 77;

std::vector<Catch::TestCase> selectedCases(const Catch::Config& config) {
    return Catch::filterTests(Catch::getAllTestCasesSorted(config), config.testSpec(), config);
}

/// Catch runs a case that matches every term between two commas of the filter, so each such group gets the exclusion.
void excludeTag(Catch::Session& session, const std::string& tag) {
    Catch::ConfigData data = session.configData();
    // Any filter also selects the hidden cases that match it.
    if (data.testsOrTags.empty()) data.testsOrTags.emplace_back("~[.]");
    const std::string exclusion = "~[" + tag + "]";
    const std::string replacement = "$1," + exclusion;
    for (std::string& terms : data.testsOrTags)
        terms = std::regex_replace(terms, std::regex(R"(([^\\]),)"), replacement);
    data.testsOrTags.insert(data.testsOrTags.begin(), exclusion);
    session.useConfigData(data);
}

}  // namespace

int runCatch(int argc, char** argv, const std::vector<SkippedTag>& skippedTags, const std::string& notice) {
    Catch::Session session;
    if (session.applyCommandLine(argc, argv) != 0) return EXIT_FAILURE;
    const Catch::ConfigData& data = session.configData();
    if (data.showHelp || data.listTests || data.listTestNamesOnly || data.listTags || data.listReporters)
        return session.run();

    std::vector<std::string> skips;
    for (const auto& [tag, reason] : skippedTags) {
        const std::size_t numBefore = skips.size();
        for (const Catch::TestCase& testCase : selectedCases(session.config()))
            if (std::ranges::count(testCase.lcaseTags, tag) > 0) skips.push_back(testCase.name + " (" + reason + ")");
        if (skips.size() > numBefore) excludeTag(session, tag);
    }

    int status = exitSkipped;
    if (skips.empty() || !selectedCases(session.config()).empty()) {
        // Catch returns the number of failed assertions, which could be mistaken for exitSkipped.
        status = session.run() == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
        if (!notice.empty()) std::cerr << notice << '\n';
    }
    for (const std::string& skip : skips) std::cerr << "Skipped: " << skip << '\n';
    if (!skips.empty()) std::cerr << "Test cases skipped: " << skips.size() << '\n';
    return status;
}

}  // namespace quest::test
