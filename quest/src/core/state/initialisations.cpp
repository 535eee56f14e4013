#include "core/state/initialisations.hpp"

#include <cmath>

#include "core/base/errors.hpp"
#include "core/state/access.hpp"
#include "core/state/amplitudes.hpp"
#include "core/state/combinations.hpp"

namespace quest::state {

void setBlank(Register& target) { target.overwritten().kernels().fill(0, 0, 0); }

void setClassical(Register& target, Index basisState) {
    noteArguments(target, Fingerprint().add(basisState));
    const Index column = target.isDensityMatrix() ? basisState << target.numQubits() : 0;
    target.overwritten().kernels().fill(0, column + basisState, 1);
    target.expectBasisState(column + basisState);
}

void setPlus(Register& target) {
    const Real value = std::sqrt(1 / static_cast<Real>(target.numAmps()));
    target.overwritten().kernels().fill(value, 0, value);
}

void setDebug(Register& target) { target.overwritten().kernels().fillDebug(); }

void setPure(Register& target, Register& pure) {
    if (!target.isDensityMatrix()) {
        setToClone(target, pure);
        return;
    }
    const PureOperand operand(pure, target);
    Store& store = target.overwritten();
    store.kernels().mixPure(0, 1, operand.data());
    store.wait();
}

void setPure(Register& target, const NativeComplex* amplitudes) {
    if (!target.isDensityMatrix()) {
        writeAmplitudes(target, 0, target.numAmps(), amplitudes);
        return;
    }
    const auto pure = vectorLike(target, target.numQubits());
    writeAmplitudes(*pure, 0, pure->numAmps(), amplitudes);
    setPure(target, *pure);
}

void setRandomPure(Register& target, std::uint64_t key) {
    if (target.isDensityMatrix())
        setRandomMixed(target, 1, key);
    else
        target.overwritten().kernels().fillRandom(key, 0);
}

void setRandomMixed(Register& density, Index numPureStates, std::uint64_t key) {
    const auto pure = vectorLike(density, density.numQubits());
    Store& store = density.overwritten();
    for (Index k = 0; k < numPureStates; k++) {
        if (k > 0 && !density.isDistributed()) throwIfInterrupted();
        pure->overwritten().kernels().fillRandom(key, k);
        store.kernels().mixPure(k == 0 ? 0 : 1, 1 / static_cast<Real>(numPureStates), settled(*pure).data());
        store.wait();
    }
}

void setToPauliSum(Register& density, std::span<const PauliTerm> terms) {
    noteTerms(density, terms);
    density.overwritten().kernels().fillPauliMatrix({terms.begin(), terms.end()});
}

}  // namespace quest::state
