#include "api/support/boundary.hpp"

#include <fmt/core.h>

#include <atomic>
#include <cstdlib>
#include <string>
#include <utility>

#include "core/base/errors.hpp"
#include "core/state/environment.hpp"

namespace quest::api {

namespace {

void printAndExit(const char* function, const char* message) {
    environment::exitJob(fmt::format("QuEST could not carry out '{}':\n{}\n", function, message), stdout, EXIT_FAILURE);
}

std::atomic<ErrorHandler> errorHandler{printAndExit};
thread_local std::string failure;

constexpr const char* outOfMemory = "There is not enough free memory. Destroy other objects, or ask for less.";

}  // namespace

void setErrorHandler(ErrorHandler handler) { errorHandler = handler != nullptr ? handler : printAndExit; }

void detail::noteFailure() {
    try {
        throw;
    } catch (const Error& error) {
        failure = error.what();
    } catch (const std::bad_alloc&) {
        failure = outOfMemory;
    } catch (const std::length_error&) {
        failure = outOfMemory;
    }
}

void detail::reportFailure(const char* function) {
    // The handler may make calls that fail in their turn.
    const std::string message = std::exchange(failure, {});
    errorHandler.load()(function, message.c_str());
}

}  // namespace quest::api
