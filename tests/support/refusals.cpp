#include "support/refusals.hpp"

#include <catch2/catch.hpp>
#include <vector>

#include "quest.h"

namespace quest::test {

namespace {

std::vector<std::string> recordedRefusals;

void recordRefusal(const char* function, const char* message) {
    recordedRefusals.emplace_back(Refusal(function, message).what());
}

std::string thrownRefusal(Action call) {
    try {
        call();
    } catch (const Refusal& refusal) {
        return refusal.what();
    }
    return "the call was accepted";
}

std::vector<std::string> returnedRefusals(Action call) {
    recordedRefusals.clear();
    setQuESTInputErrorHandler(recordRefusal);
    try {
        call();
    } catch (const std::exception& error) {
        recordRefusal("an exception escaped", error.what());
    }
    setQuESTInputErrorHandler(throwRefusal);
    return recordedRefusals;
}

}  // namespace

void throwRefusal(const char* function, const char* message) { throw Refusal(function, message); }

std::string requireRefusal(const char* function, Action call, const char* description) {
    const std::string prefix = std::string(function) + ": ";
    const std::string thrown = thrownRefusal(call);
    INFO("expected a refusal from " << function << ": " << description << "\ngot: " << thrown);
    REQUIRE((thrown.starts_with(prefix) && thrown.size() > prefix.size()));

    const std::vector<std::string> returned = returnedRefusals(call);
    INFO("with a handler that returns");
    REQUIRE(returned.size() == 1);
    REQUIRE(returned.front().starts_with(prefix));
    return thrown.substr(prefix.size());
}

}  // namespace quest::test
