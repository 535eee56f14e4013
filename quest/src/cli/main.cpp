/** @file
 * The `quest` command. It uses only the public API.
 */
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "cli/arguments.hpp"
#include "cli/commands.hpp"
#include "cli/launcher.hpp"
#include "cli/output.hpp"
#include "cli/terminal.hpp"
#include "quest/include/distribution.h"
#include "quest/include/environment.h"

namespace quest::cli {

namespace {

void envCommand(const EnvArguments& arguments) {
    initCustomQuESTEnv(joinsJob() ? 1 : 0, -1, -1);
    if (isFirstRank()) (arguments.isJson ? printEnvironmentJson : reportQuESTEnv)();
    finalizeQuESTEnv();
}

Arguments argumentsOf(int argc, const char* const* argv) {
    try {
        return parseArguments(argc, argv);
    } catch (const BadInput&) {
        if (std::count(argv + 1, argv + argc, std::string_view("--independent")) != 0) becomeIndependent();
        // Before MPI starts, every rank would print this error, since none knows its rank.
        if (joinsJob()) initCustomQuESTEnv(1, 0, 0);
        throw;
    }
}

void dispatch(const Arguments& arguments) {
    if (const auto* run = std::get_if<RunArguments>(&arguments)) runCommand(*run);
    if (const auto* plan = std::get_if<PlanArguments>(&arguments)) planCommand(*plan);
    if (const auto* bench = std::get_if<BenchArguments>(&arguments)) benchCommand(*bench);
    if (const auto* tune = std::get_if<TuneArguments>(&arguments)) tuneCommand(*tune);
    if (const auto* kernels = std::get_if<KernelsArguments>(&arguments)) kernelsCommand(*kernels);
    if (const auto* env = std::get_if<EnvArguments>(&arguments)) envCommand(*env);
    flushOutput();
}

/// A message that begins with a file's position is left as editors expect it.
int fail(const char* message, int status) {
    const std::string_view text = message;
    const bool hasPosition = text.substr(0, text.find('\n')).find(": error: ") != std::string_view::npos;
    resumeInterrupts();
    exitQuESTWithError((std::string(hasPosition ? "" : "quest: ") + message).c_str(), status);
    return status;
}

/// Every rank comes here together.
int stop() try {
    if (isFirstRank()) std::fputs("quest: Stopped, with the progress saved. Repeat the command to resume.\n", stderr);
    finalizeQuESTEnv();
    return stoppedStatus;
} catch (const BadInput& error) {
    return fail(error.what(), stoppedStatus);
}

}  // namespace

}  // namespace quest::cli

int main(int argc, char** argv) {
    using namespace quest::cli;
    try {
        setQuESTEarlyErrorHandler([](const char* /*function*/, const char* message) { throw BadInput(message); });
        dispatch(argumentsOf(argc, argv));
    } catch (const Stopped&) {
        return stop();
    } catch (const BadInput& error) {
        return fail(error.what(), badInputStatus);
    } catch (const std::exception& error) {
        return fail(error.what(), EXIT_FAILURE);
    }
    return EXIT_SUCCESS;
}
