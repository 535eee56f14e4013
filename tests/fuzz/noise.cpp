#include <cmath>
#include <numeric>

#include "circuit/noise_model.hpp"
#include "target.hpp"

namespace quest::fuzz {

void consume(const std::string& text) {
    for (const auto& rule : circuit::parseNoiseModel("fuzz", text).gateRules) {
        const std::vector<Real>& weights = rule.channel.minProbabilities;
        check(std::abs(std::reduce(weights.begin(), weights.end()) - 1) < 1e-4,
              "a channel's probabilities add up to 1");
    }
}

}  // namespace quest::fuzz
