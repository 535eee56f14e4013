/** @file
 * Shows the progress of a call that has one stage, such as a gradient.
 */
#pragma once

#include "cli/output.hpp"
#include "cli/terminal.hpp"
#include "quest/include/circuit.h"

namespace quest::cli {

/// `call` must use these options.
template <typename Call>
void withProgressBar(CircuitOptions options, std::string_view label, const Call& call) {
    struct Display {
        std::string_view label;
        ProgressBar bar;
    } display{label, {}};
    const auto show = [](CircuitStage /*stage*/, double fraction, void* context) {
        auto& shown = *static_cast<Display*>(context);
        shown.bar.update(shown.label, fraction);
        return true;
    };
    if (display.bar.isEnabled() && isFirstRank()) setCircuitProgressHandler(options, show, &display);
    call();
    setCircuitProgressHandler(options, nullptr, nullptr);
}

}  // namespace quest::cli
