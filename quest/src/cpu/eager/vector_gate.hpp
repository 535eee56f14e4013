/** @file
 * One operation, prepared for the eager kernels, which work in place on vectors of interleaved (re, im) amplitudes.
 *
 * The lowest index bits lie within a vector, so an operation reaches them by shuffling lanes, and each lane has its own
 * coefficients. At each position of the walk, a kernel rewrites a few vectors, called its rows.
 */
#pragma once

#include "core/base/amplitude.hpp"
#include "core/operations/operation.hpp"
#include "cpu/host/machine.hpp"
#include "cpu/host/walk.hpp"

namespace quest::cpu {

template <typename T>
class VectorGate {
public:
    enum class Action : std::uint8_t {
        multiply,      ///< Each row becomes a sum over all rows and shuffles.
        multiplyReal,  ///< The same, for real coefficients and at most two terms.
        move           ///< In the lanes where its coefficient is not 0, a row takes the last shuffle of its partner.
    };

    /// A vector holds 2^numLaneBits amplitudes, and the store at least one vector. Nothing is allocated.
    VectorGate(const Operation& operation, int numBits, int numLaneBits);

    Action action = Action::multiply;
    int numRowBits = 0;
    int numShuffleBits = 0;

    /// Addresses count amplitudes, and selectors count elements of `coefficients`.
    Walk<maxStoreBits> walk;
    Position origin;

    static constexpr int maxTerms = 1 << maxOperationTargets;
    static constexpr std::size_t maxCoefficientBytes = std::size_t{2} * maxTerms * maxTerms * maxVectorBytes;
    std::array<Mask, maxTerms> rows{};      ///< What each row toggles in an address.
    std::array<Mask, maxTerms> shuffles{};  ///< What each shuffle toggles in an amplitude's place in its vector.

    /// Indexed by selector, row, source row and shuffle. Each entry is a vector of (re, re) pairs, then one of (im,
    /// -im). Action::move instead has one vector of flags for each row.
    alignas(maxVectorBytes) std::array<T, maxCoefficientBytes / sizeof(T)> coefficients;

private:
    void addFlip(Mask flip);
    void addSelector(Mask parityBits);
    void prepareMove(const Operation& operation);
    void prepareProduct(const Operation& operation);
    void fillCoefficients(const Operation& operation);
    [[nodiscard]] Mask coefficientsPerSelection() const;

    Mask laneBits_;
    Mask pivots_ = 0;  ///< The bits that tell rows apart, and so are not walked.
    int numSelectors_ = 0;
    std::array<Mask, maxOperationTargets> selectors_{};  ///< Each is the parity of some bits.
};

}  // namespace quest::cpu
