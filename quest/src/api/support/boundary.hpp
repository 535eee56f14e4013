/** @file
 * Where the library's exceptions become calls of the user's error handler.
 */
#pragma once

#include <type_traits>

namespace quest::api {

using ErrorHandler = void (*)(const char* function, const char* message);

/// Null restores the default, which prints and exits.
void setErrorHandler(ErrorHandler handler);

namespace detail {

/// Keeps the message of the exception being handled, or rethrows it if it is not the library's.
void noteFailure();

void reportFailure(const char* function);

}  // namespace detail

/// Runs the body of the public function named `function`. If it fails and the handler returns, the result is zeros.
///
/// The handler runs once the body has unwound, so it holds no lock and may throw, exit or call the library.
/// A body must not call another public function, since that would report errors under its own name.
template <typename Body>
std::invoke_result_t<Body> call(const char* function, const Body& body) {
    try {
        return body();
    } catch (...) {
        detail::noteFailure();
    }
    detail::reportFailure(function);
    return std::invoke_result_t<Body>();
}

}  // namespace quest::api
