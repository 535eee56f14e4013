#include "simulate/preparation.hpp"

#include <algorithm>
#include <type_traits>

#include "core/state/initialisations.hpp"
#include "core/state/wide_operators.hpp"

namespace quest::circuit {

namespace {

/// Calls `use` with the elements in the precision of `qreal`. They are copied only if that is not the host's.
template <typename T, typename Use>
void withNativeElements(const std::vector<std::complex<T>>& elements, const Use& use) {
    if constexpr (std::is_same_v<T, NativeReal>)
        use(elements.data());
    else
        use(std::vector<NativeComplex>(elements.begin(), elements.end()).data());
}

}  // namespace

/// Each qubit's |0> becomes |0> + |1>, which is not unitary, and a diagonal then gives each value its amplitude.
void prepareFromZero(Register& state, const Preparation& preparation, std::span<const int> qubits) {
    for (const int qubit : qubits) state.apply(Operation::dense({qubit}, {1, 0, 1, 0}));

    // A row-major matrix has its column in the low bits of its index.
    std::vector<int> targets;
    if (preparation.isDensityMatrix)
        for (const int qubit : qubits) targets.push_back(qubit + state.numQubits());
    targets.insert(targets.end(), qubits.begin(), qubits.end());
    if (targets.size() > maxOperationTargets) {
        withNativeElements(preparation.elements, [&](const NativeComplex* elements) {
            state::applyWideDiagonal(state, targets, {elements}, preparation.isDensityMatrix ? Side::left : Side::both);
        });
        return;
    }
    Operation diagonal = Operation::diagonal({targets.data(), static_cast<int>(targets.size())}, preparation.elements);
    if (preparation.isDensityMatrix)
        state.applyToVector(std::move(diagonal));
    else
        state.apply(std::move(diagonal));
}

void setToPrepared(Register& state, const Preparation& preparation, std::span<const int> qubits) {
    if (!preparation.isDensityMatrix && std::ssize(qubits) == state.numQubits() && std::ranges::is_sorted(qubits)) {
        withNativeElements(preparation.elements, [&](const NativeComplex* amps) { state::setPure(state, amps); });
        return;
    }
    state::setClassical(state, 0);
    prepareFromZero(state, preparation, qubits);
}

void setToPrepared(Register& state, std::span<const Event> preparations, std::span<const int> places) {
    if (preparations.empty()) state::setClassical(state, 0);
    for (const Event& event : preparations) {
        std::vector<int> qubits = event.qubits;
        for (int& qubit : qubits) qubit = places[qubit];
        if (&event == preparations.data())
            setToPrepared(state, *event.preparation, qubits);
        else
            prepareFromZero(state, *event.preparation, qubits);
    }
}

}  // namespace quest::circuit
