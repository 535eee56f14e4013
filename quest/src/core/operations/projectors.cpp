#include "core/operations/projectors.hpp"

#include <utility>

namespace quest {

std::vector<Operation> projector(Controls outcome, Real factor) {
    std::vector<Operation> parts;
    for (Mask rest = outcome.mask; rest != 0;) {
        const Targets targets = Targets::of(depositBits(lowBits(maxOperationTargets), rest));
        rest &= ~targets.mask();
        std::vector<Complex> diagonal(powerOfTwo(targets.size()));
        diagonal[targets.gather(outcome.values)] = rest == 0 ? factor : 1;
        parts.push_back(Operation::diagonal(targets, std::move(diagonal)));
    }
    return parts;
}

}  // namespace quest
