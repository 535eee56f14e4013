#include "core/backend/store.hpp"

#include "core/runtime/launch.hpp"

namespace quest {

namespace {

/// A sum of n complex products takes 8n - 2 operations.
Index flopsPerAmplitude(const Operation& operation) {
    const auto sumOfProducts = [](Index numTerms) { return 8 * numTerms - 2; };
    switch (operation.kind) {
        case Operation::Kind::dense:
            return sumOfProducts(powerOfTwo(operation.targets.size()));
        case Operation::Kind::diagonal:
            return sumOfProducts(1);
        case Operation::Kind::pauli:
            return sumOfProducts(operation.string.x == 0 ? 1 : 2);
        case Operation::Kind::swap:
            break;
    }
    return 0;
}

Arithmetic arithmeticOf(Precision precision) {
    return precision == Precision::fp32 ? Arithmetic::fp32 : Arithmetic::fp64;
}

}  // namespace

Work workOf(const Operation& operation, const StoreSpec& store) {
    const auto ampBytes = static_cast<Index>(bytesPerAmplitude(store.precision));
    // A swap leaves alone the half in which its two bits agree, as though its lower bit were a control.
    const Mask fixed = operation.controls.mask |
                       (operation.kind == Operation::Kind::swap ? bit(lowestBit(operation.targets.mask())) : 0);
    const Index numAmps = powerOfTwo(store.numBits - countBits(fixed));
    const int numMixedBits = operation.kind == Operation::Kind::dense
                                 ? operation.targets.size()
                                 : static_cast<int>(operation.nonDiagonalQubits() != 0);
    return {.bytesModified = numAmps * bytesMovedPerElement(ampBytes, fixed),
            .flops = numAmps * flopsPerAmplitude(operation),
            .problemSize = powerOfTwo(store.numBits),
            .iterations = numAmps >> numMixedBits,
            .numGates = operation.numGates,
            .arithmetic = arithmeticOf(store.precision)};
}

Work workOfMemoryPass(const StoreSpec& store, int numTileBits, Controls occupied) {
    const Index numAmps = powerOfTwo(store.numBits - countBits(occupied.mask));
    return {.bytesModified = numAmps * static_cast<Index>(bytesPerAmplitude(store.precision)),
            .problemSize = numAmps,
            .iterations = numAmps >> numTileBits,
            .arithmetic = arithmeticOf(store.precision)};
}

Index numGatesIn(const Pass& pass) {
    Index count = 0;
    for (const Operation& operation : pass.operations) count += operation.numGates;
    return count;
}

}  // namespace quest
