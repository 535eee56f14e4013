#include "core/state/access.hpp"

#include <fmt/core.h>

#include "core/base/errors.hpp"
#include "core/state/combinations.hpp"

namespace quest::state {

Store& settled(Register& source) {
    Store& store = source.ordered();
    store.wait();
    return store;
}

BitRoutes storedIndices(Register& source) {
    const int numBits = source.flushed().spec().numBits;
    const BitMap& map = source.map();
    BitRoutes routes;
    for (int qubit = 0; qubit < numBits; qubit++) routes.add(qubit, map[qubit]);
    return routes;
}

Populations populationsOf(Register& source) {
    source.flushed();
    const int numQubits = source.numQubits();
    Populations populations{numQubits, source.isDensityMatrix(), {}};
    if (!source.isDensityMatrix()) return populations;
    const BitMap& map = source.map();
    for (int qubit = 0; qubit < numQubits; qubit++) {
        populations.diagonal.add(qubit, map[qubit]);
        populations.diagonal.add(qubit, map[qubit + numQubits]);
    }
    return populations;
}

BitMap populationBitsOf(Register& source) {
    source.flushed();
    return source.isDensityMatrix() ? BitMap() : source.map();
}

std::unique_ptr<Register> vectorLike(const Register& model, int numQubits) {
    RegisterSpec spec = model.spec();
    spec.numQubits = numQubits;
    spec.isDensityMatrix = false;
    return std::make_unique<Register>(spec);
}

void requireOnePrecision(const Register& first, const Register& second) {
    if (first.spec().precision == second.spec().precision) return;
    throw InputError(fmt::format(
        "The registers differ in precision: their amplitudes take {} and {} bytes. Clone one into a register of the "
        "other's precision first.",
        bytesPerAmplitude(first.spec().precision), bytesPerAmplitude(second.spec().precision)));
}

PureOperand::PureOperand(Register& pure, const Register& density) {
    if (pure.spec().device != density.spec().device || pure.spec().precision != density.spec().precision) {
        copy_ = vectorLike(density, pure.numQubits());
        setToClone(*copy_, pure);
    }
    data_ = settled(copy_ ? *copy_ : pure).data();
}

}  // namespace quest::state
