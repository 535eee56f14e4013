/** @file
 * Looks for the fastest values, one axis at a time, and believes only the gains that stand out from the noise.
 */
#pragma once

#include "core/settings/tuned.hpp"

namespace quest::tuning {

/// Alternatives, each of which is laid over the best values so far.
using Axis = std::vector<settings::Layer>;

/// What is timed. Under MPI, its answers are the same on every rank.
class Subject {
public:
    virtual ~Subject() = default;

    /// The seconds of one run with these values.
    virtual double time(const settings::Layer& values) = 0;

    /// How many more runs the budget allows.
    virtual double numRunsLeft() = 0;

    /// Hears what fraction of the candidates has been dealt with.
    virtual void reached(double fraction) = 0;
};

struct Finding {
    settings::Layer values;  ///< The defaults, unless others have proved faster.
    double secondsBefore = 0;
    double secondsAfter = 0;
    int numCandidates = 0;
    bool isComplete = true;
};

/// `seconds` is the time of a first run with the defaults.
Finding search(Subject& subject, const settings::Layer& defaults, double seconds, const std::vector<Axis>& axes);

}  // namespace quest::tuning
