/** @file
 * The suite's error handler, which throws, and the check that a call is refused.
 */
#pragma once

#include <stdexcept>
#include <string>

namespace quest::test {

class Refusal : public std::runtime_error {
public:
    Refusal(const std::string& function, const std::string& message) : std::runtime_error(function + ": " + message) {}
};

[[noreturn]] void throwRefusal(const char* function, const char* message);

/// A borrowed lambda. Hundreds of these compile far faster than as many std::functions.
class Action {
public:
    template <typename Body>
    Action(const Body& body)  // NOLINT(google-explicit-constructor)
        : body_(&body), run_([](const void* erased) { (*static_cast<const Body*>(erased))(); }) {}

    void operator()() const { run_(body_); }

private:
    const void* body_;
    void (*run_)(const void*);
};

/// Runs `call` under a handler that throws and then under one that returns. Each must be told once, with the name
/// `function` and a message. Returns the message.
std::string requireRefusal(const char* function, Action call, const char* description = "");

}  // namespace quest::test

/// Requires that `function(...)` is refused under its own name.
#define REQUIRE_REFUSED(function, ...) \
    quest::test::requireRefusal(#function, [&] { (void)function(__VA_ARGS__); }, #function "(" #__VA_ARGS__ ")")
