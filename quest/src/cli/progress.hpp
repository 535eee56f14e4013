/** @file
 * Shows the progress of a call that has one stage, such as a gradient.
 */
#pragma once

#include "cli/output.hpp"
#include "cli/terminal.hpp"
#include "quest/include/circuit.h"

namespace quest::cli {

/// `call` must use these options, and return its CircuitResult. Throws Stopped.
template <typename Call>
CircuitResult withProgressBar(const RunArguments& arguments, CircuitOptions options, std::string_view label,
                              const Call& call) {
    struct Display {
        std::string_view label;
        bool isShown;
        ProgressBar bar;
    } display{label, isFirstRank(), {}};
    const auto show = [](CircuitStage /*stage*/, double fraction, void* context) {
        auto& shown = *static_cast<Display*>(context);
        if (shown.isShown) shown.bar.update(shown.label, fraction);
        return !isStopRequested();
    };
    if ((display.bar.isEnabled() && display.isShown) || arguments.checkpointFile)
        setCircuitProgressHandler(options, show, &display);
    const CircuitResult result = call();
    setCircuitProgressHandler(options, nullptr, nullptr);
    if (result.wasCancelled) throw Stopped();
    return result;
}

}  // namespace quest::cli
