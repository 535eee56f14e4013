#include "support/matchers.hpp"

#include <algorithm>
#include <catch2/catch.hpp>
#include <sstream>

namespace quest::test {

std::string firstDifference(const oracle::Vector& actual, const oracle::Vector& expected, oracle::Real tolerance) {
    if (actual.size() != expected.size())
        return std::to_string(actual.size()) + " values instead of " + std::to_string(expected.size());

    oracle::Real squaredScale = 1;
    for (const oracle::Complex value : expected) squaredScale = std::max(squaredScale, std::norm(value));

    for (std::size_t k = 0; k < actual.size(); ++k) {
        if (std::norm(actual[k] - expected[k]) <= tolerance * tolerance * squaredScale) continue;
        std::ostringstream text;
        text.precision(18);
        text << "value " << k << " of " << actual.size() << " is " << actual[k] << " instead of " << expected[k];
        return text.str();
    }
    return {};
}

void requireClose(const oracle::Vector& actual, const oracle::Vector& expected, oracle::Real tolerance, Caller caller) {
    const std::string difference = firstDifference(actual, expected, tolerance);
    INFO(caller.file << ":" << caller.line << ": " << difference);
    REQUIRE(difference.empty());
}

void requireClose(oracle::Complex actual, oracle::Complex expected, oracle::Real tolerance, Caller caller) {
    requireClose(oracle::Vector{actual}, oracle::Vector{expected}, tolerance, caller);
}

void requireEqual(const std::vector<long long>& actual, const std::vector<long long>& expected, Caller caller) {
    INFO(caller.file << ":" << caller.line);
    REQUIRE(actual == expected);
}

}  // namespace quest::test
