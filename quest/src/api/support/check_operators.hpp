/** @file
 * Tests the numerical properties of users' operators, to within the validation epsilon, and refuses an operator that
 * lacks one that a call needs. An operator that holds a NaN has no property.
 */
#pragma once

#include <atomic>
#include <span>

#include "api/support/records.hpp"
#include "core/backend/ranks.hpp"
#include "core/base/checks.hpp"
#include "core/operations/operation.hpp"

namespace quest::validation {

/// Every entry of U U^dagger - I has a squared magnitude of at most epsilon. The matrix is row-major.
bool isUnitary(const NativeComplex* matrix, Index size);

/// The same holds for the sum of K^dagger K, less I. Each operator is given by its rows.
bool preservesTrace(std::span<NativeComplex** const> operators, Index size);

bool haveUnitMagnitudes(std::span<const NativeComplex> elements);
bool areReal(std::span<const NativeComplex> elements);
bool areNonZero(std::span<const NativeComplex> elements);

/// Looks only at the real parts, and allows no tolerance.
bool areNonNegative(std::span<const NativeComplex> elements);

}  // namespace quest::validation

namespace quest::api {

/// A property's flag is computed when it is first needed, and trusted from then on.
template <typename Test>
bool cached(int* flag, const Test& test) {
    // Threads may share an operator.
    const std::atomic_ref verdict(*flag);
    if (verdict.load(std::memory_order_relaxed) == unknown) verdict.store(test() ? 1 : 0, std::memory_order_relaxed);
    return verdict.load(std::memory_order_relaxed) != 0;
}

/// Checks the two size fields of a fixed-size matrix.
inline void checkFixedSize(int numQubits, Index size, int expected) {
    checkIfValidating(
        numQubits == expected && size == powerOfTwo(expected),
        "The matrix's numQubits is {} and its size {}, but they must be {} and {}. Make it with a function such as "
        "getCompMatr1.",
        numQubits, size, expected, powerOfTwo(expected));
}

template <typename Handle>
bool isDistributed(const Handle& handle) {
    if constexpr (std::is_same_v<Handle, FullStateDiagMatr>) return handle.isDistributed != 0;
    return false;
}

/// Returns the elements, after checking that the handle is valid and that any GPU copy is current.
template <typename Handle>
Elements syncedElements(const Handle& handle) {
    const Record& record = recordOf(handle);
    const bool isCurrent = record.flags.wasSynced == 1;
    checkIfValidating(isCurrent || record.elements.device() == nullptr,
                      "The operator has not been copied to the GPU. Set it with a setter, or call its sync function.");
    return {record.elements.host(), isCurrent ? record.elements.device() : nullptr, isDistributed(handle)};
}

inline void checkWidth(int operatorQubits, int numTargets) {
    checkAlways(operatorQubits == numTargets, "The operator is on {} qubits, but is applied to {}. Make them equal.",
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
inline constexpr const char* notHermitian = "The operator is not Hermitian";

/// Whether every element of a diagonal passes the test, on all the ranks that share it.
template <typename Diagonal>
bool holds(int* flag, bool (*test)(std::span<const qcomp>), const Diagonal& matrix) {
    return cached(flag, [&] {
        if (!isDistributed(matrix)) return test({matrix.cpuElems, static_cast<std::size_t>(matrix.numElems)});
        return !ranks::any(!test({matrix.cpuElems, static_cast<std::size_t>(matrix.numElems / ranks::count())}));
    });
}

/// A negative power of an element near zero diverges.
template <typename Diagonal>
void checkPowerExists(const Diagonal& matrix, Complex exponent) {
    if (exponent.imag() == 0 && exponent.real() < 0)
        checkProperty("The exponent is negative, but the matrix has an element that is zero",
                      [&] { return holds(matrix.isApproxNonZero, validation::areNonZero, matrix); });
}

template <typename Diagonal>
void checkUnitaryPower(const Diagonal& matrix, Complex exponent) {
    checkProperty(notUnitary, [&] { return holds(matrix.isApproxUnitary, validation::haveUnitMagnitudes, matrix); });
    checkProperty("The exponent of a unitary power is not real",
                  [&] { return std::abs(exponent.imag()) <= validation::epsilon(); });
}

inline void checkHermitian(int* flag, std::span<const qcomp> values) {
    checkProperty(notHermitian, [&] { return cached(flag, [&] { return validation::areReal(values); }); });
}

inline void checkHermitian(const PauliStrSum& sum) {
    checkHermitian(sum.isApproxHermitian, {sum.coeffs, static_cast<std::size_t>(sum.numTerms)});
}

}  // namespace quest::api
