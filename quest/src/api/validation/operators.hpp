/** @file
 * Checks of users' matrices, channels and sums. A property's flag is computed when first needed, and then trusted.
 */
#pragma once

#include <atomic>

#include "api/objects/records.hpp"
#include "core/validation/checks.hpp"
#include "core/validation/properties.hpp"

namespace quest::api {

template <typename Test>
bool cached(int* flag, const Test& test) {
    // Threads may share an operator.
    const std::atomic_ref verdict(*flag);
    if (verdict.load(std::memory_order_relaxed) == unknown) verdict.store(test() ? 1 : 0, std::memory_order_relaxed);
    return verdict.load(std::memory_order_relaxed) != 0;
}

/// A fixed-size matrix's two size fields.
inline void checkFixedSize(int numQubits, Index size, int expected) {
    require(numQubits == expected && size == powerOfTwo(expected),
            "The matrix's numQubits is {} and its size {}, but they must be {} and {}. Make it with a function such as "
            "getCompMatr1.",
            numQubits, size, expected, powerOfTwo(expected));
}

/// The elements, once the handle is valid and any GPU copy is current.
template <typename Handle>
Elements syncedElements(const Handle& handle) {
    const Record& record = recordOf(handle);
    const bool isCurrent = record.flags.wasSynced == 1;
    require(isCurrent || record.elements.device() == nullptr,
            "The operator has not been copied to the GPU. Set it with a setter, or call its sync function.");
    return {record.elements.host(), isCurrent ? record.elements.device() : nullptr};
}

inline void checkWidth(int operatorQubits, int numTargets) {
    insist(operatorQubits == numTargets, "The operator is on {} qubits, but is applied to {}. Make them equal.",
           operatorQubits, numTargets);
}

/// `test` runs only while numerical checks are on.
template <typename Test>
void checkProperty(const char* fault, const Test& test) {
    if (validation::isNumeric() && !test())
        refuse("{}, to within the validation epsilon of {}. Correct it, or call setQuESTValidationEpsilon.", fault,
               validation::epsilon());
}

inline constexpr const char* notUnitary = "The matrix is not unitary";

template <typename Diagonal>
std::span<const qcomp> diagonalOf(const Diagonal& matrix) {
    return {matrix.cpuElems, static_cast<std::size_t>(matrix.numElems)};
}

/// A negative power of an element near zero diverges.
template <typename Diagonal>
void checkPowerExists(const Diagonal& matrix, Complex exponent) {
    if (exponent.imag() == 0 && exponent.real() < 0)
        checkProperty("The exponent is negative, but the matrix has an element that is zero", [&] {
            return cached(matrix.isApproxNonZero, [&] { return validation::areNonZero(diagonalOf(matrix)); });
        });
}

template <typename Diagonal>
void checkUnitaryPower(const Diagonal& matrix, Complex exponent) {
    checkProperty(notUnitary, [&] {
        return cached(matrix.isApproxUnitary, [&] { return validation::haveUnitMagnitudes(diagonalOf(matrix)); });
    });
    checkProperty("The exponent of a unitary power is not real",
                  [&] { return std::abs(exponent.imag()) <= validation::epsilon(); });
}

inline void checkHermitian(int* flag, std::span<const qcomp> values) {
    checkProperty("The operator is not Hermitian",
                  [&] { return cached(flag, [&] { return validation::areReal(values); }); });
}

inline void checkHermitian(const PauliStrSum& sum) {
    checkHermitian(sum.isApproxHermitian, {sum.coeffs, static_cast<std::size_t>(sum.numTerms)});
}

}  // namespace quest::api
