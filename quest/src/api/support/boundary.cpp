#include "api/support/boundary.hpp"

#include <fmt/format.h>

#include <atomic>
#include <cstdlib>
#include <string>
#include <utility>

#include "api/support/refusal.hpp"
#include "core/base/errors.hpp"
#include "core/state/environment.hpp"

namespace quest::api {

namespace {

void printAndExit(const char* function, const char* message) {
    environment::exitJob(fmt::format("QuEST could not carry out '{}':\n{}\n", function, message), stdout, EXIT_FAILURE);
}

std::atomic<ErrorHandler> errorHandler{printAndExit};
thread_local std::string failure;
thread_local Refusal refusal;

constexpr const char* outOfMemory = "There is not enough free memory. Destroy other objects, or ask for less.";

}  // namespace

void setErrorHandler(ErrorHandler handler) { errorHandler = handler != nullptr ? handler : printAndExit; }

const Refusal& latestRefusal() { return refusal; }

void detail::noteFailure() {
    try {
        throw;
    } catch (const SourceError& error) {
        failure = error.what();
        refusal = {error.fault(), error.instruction(), std::string(error.cause())};
    } catch (const CircuitError& error) {
        failure = error.what();
        refusal = {error.fault(), noInstruction, failure};
    } catch (const Error& error) {
        failure = error.what();
        refusal = {Fault::other, noInstruction, failure};
    } catch (const std::bad_alloc&) {
        failure = outOfMemory;
        refusal = {Fault::memory, noInstruction, failure};
    } catch (const std::length_error&) {
        failure = outOfMemory;
        refusal = {Fault::memory, noInstruction, failure};
    }
}

void detail::reportFailure(const char* function) {
    // The handler may make calls that fail in their turn.
    const std::string message = std::exchange(failure, {});
    errorHandler.load()(function, message.c_str());
}

}  // namespace quest::api
