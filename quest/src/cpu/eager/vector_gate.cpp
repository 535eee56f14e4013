#include "cpu/eager/vector_gate.hpp"

#include "core/operations/matrix.hpp"
#include "cpu/host/elements.hpp"

namespace quest::cpu {

namespace {

/// Extends a list of all the XORs of `numBits` toggles by one more toggle, which doubles it.
template <typename List>
void extend(List& combinations, int& numBits, Mask toggle) {
    const int size = 1 << numBits++;
    for (int k = 0; k < size; k++) combinations[size + k] = combinations[k] ^ toggle;
}

}  // namespace

// NOLINTNEXTLINE(*-member-init): clearing all 32 KiB of coefficients would take longer than a small store's gate.
template <typename T>
VectorGate<T>::VectorGate(const Operation& operation, int numBits, int numLaneBits) : laneBits_(lowBits(numLaneBits)) {
    origin.address = operation.controls.values & ~laneBits_;
    if (operation.kind == Operation::Kind::swap || isXString(operation) || isFlip(operation))
        prepareMove(operation);
    else
        prepareProduct(operation);

    for (const int position : BitsOf(lowBits(numBits) & ~(laneBits_ | pivots_ | operation.controls.mask))) {
        Position toggle{.address = bit(position)};
        for (int k = 0; k < numSelectors_; k++)
            if (hasBit(selectors_[k], position)) toggle.selector = coefficientsPerSelection() << k;
        walk.append(toggle);
    }
}

template <typename T>
void VectorGate<T>::addFlip(Mask flip) {
    if ((flip & laneBits_) != 0) extend(shuffles, numShuffleBits, flip & laneBits_);
    if (isSubset(flip, laneBits_)) return;
    extend(rows, numRowBits, flip & ~laneBits_);
    pivots_ |= bit(highestBit(flip));
}

template <typename T>
void VectorGate<T>::addSelector(Mask parityBits) {
    const Mask walked = parityBits & ~(laneBits_ | pivots_);
    if (walked != 0) selectors_[numSelectors_++] = walked;
}

template <typename T>
void VectorGate<T>::prepareMove(const Operation& operation) {
    action = Action::move;
    const Mask nonDiagonal = operation.nonDiagonalQubits();
    const bool isSwap = operation.kind == Operation::Kind::swap;
    addFlip(nonDiagonal);
    if (isSwap && (nonDiagonal & laneBits_) == 0) {
        origin.address |= pivots_;
        pivots_ = nonDiagonal;
    }
    T* next = coefficients.data();
    for (int row = 0; row < 1 << numRowBits; row++) {
        for (Mask lane = 0; lane <= laneBits_; lane++, next += 2) {
            const Mask index = origin.address ^ rows[row] ^ lane;
            next[0] = next[1] =
                operation.controls.admit(index) && (!isSwap || hasOddParity(index & nonDiagonal)) ? 1 : 0;
        }
    }
}

template <typename T>
void VectorGate<T>::prepareProduct(const Operation& operation) {
    if (operation.kind == Operation::Kind::pauli) {
        addFlip(operation.string.x);
        addSelector(operation.string.z);
    }
    for (const int target : operation.targets) {
        if (operation.kind == Operation::Kind::dense)
            addFlip(bit(target));
        else
            addSelector(bit(target));
    }
    fillCoefficients(operation);
}

template <typename T>
void VectorGate<T>::fillCoefficients(const Operation& operation) {
    const Mask vectorSize = 2 * (laneBits_ + 1);
    const int numTerms = 1 << (numRowBits + numShuffleBits);
    bool isReal = numTerms <= 2;
    T* next = coefficients.data();
    for (int selection = 0; selection < 1 << numSelectors_; selection++) {
        Mask base = origin.address;
        for (const int k : BitsOf(selection)) base |= bit(lowestBit(selectors_[k]));
        for (int row = 0; row < 1 << numRowBits; row++) {
            for (int term = 0; term < numTerms; term++, next += vectorSize) {
                const Mask source = rows[term >> numShuffleBits] ^ shuffles[term & lowBits(numShuffleBits)];
                for (Mask lane = 0; lane <= laneBits_; lane++, next += 2) {
                    const auto element =
                        toAmplitude<T>(elementOf(operation, base ^ lane ^ rows[row], base ^ lane ^ source));
                    next[0] = next[1] = element.re;
                    next[vectorSize] = element.im;
                    next[vectorSize + 1] = -element.im;
                    isReal = isReal && element.im == 0;
                }
            }
        }
    }
    action = isReal ? Action::multiplyReal : Action::multiply;
}

template <typename T>
Mask VectorGate<T>::coefficientsPerSelection() const {
    return 4 * (laneBits_ + 1) << (2 * numRowBits + numShuffleBits);
}

template class VectorGate<float>;
template class VectorGate<double>;

}  // namespace quest::cpu
