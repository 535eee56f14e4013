#include "core/operations/work.hpp"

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

}  // namespace

Work workOf(const Operation& operation, const StoreSpec& store) {
    // A swap leaves alone the half in which its two bits agree.
    const int numFixedBits = countBits(operation.controls.mask) + (operation.kind == Operation::Kind::swap ? 1 : 0);
    const Index numAmps = powerOfTwo(store.numBits - numFixedBits);
    return {.bytesModified = numAmps * static_cast<Index>(bytesPerAmplitude(store.precision)),
            .flops = numAmps * flopsPerAmplitude(operation)};
}

}  // namespace quest
