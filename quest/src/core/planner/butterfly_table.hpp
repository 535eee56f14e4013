/** @file
 * Multiplies operations with one flip into the table of a butterfly.
 */
#pragma once

#include <optional>
#include <span>

#include "core/backend/kernels/butterflies.hpp"
#include "core/backend/kernels/subspace.hpp"

namespace quest {

/// Independent masks, in reduced echelon form: each one's lowest bit is in no other.
class KeyMasks {
public:
    /// Returns false if there would be too many for a butterfly.
    bool tryToAdd(Mask mask);
    bool tryToAdd(const KeyMasks& others);

    [[nodiscard]] std::span<const Mask> all() const { return std::span(masks_).first(size_); }

    /// Whether the flip changes no key.
    [[nodiscard]] bool areEvenOn(Mask flip) const { return keyAt(flip) == 0; }

    [[nodiscard]] int keyAt(Mask index) const;

    /// An index that has this key.
    [[nodiscard]] Mask indexWith(int key) const;

private:
    std::array<Mask, kernels::Butterfly::maxKeyBits> masks_{};
    int size_ = 0;
};

/// What planning needs to know of a butterfly.
struct ButterflyShape {
    Mask flip = 0;
    KeyMasks keys{};

    /// Nothing if the operation mixes more than pairs, or depends on too many parities.
    static std::optional<ButterflyShape> of(const Operation& operation);

    [[nodiscard]] bool commutesWith(const ButterflyShape& other) const {
        return keys.areEvenOn(other.flip) && other.keys.areEvenOn(flip);
    }
};

/// Appends the product of operations, which all have this flip and depend only on these keys. The tile has the flip.
void appendButterfly(const ButterflyShape& shape, std::span<const Operation* const> factors,
                     const kernels::Subspace& tile, kernels::ButterflyPass& pass);

/// Appends the overlap with the sum of such operations, which have no controls.
void appendOverlap(const ButterflyShape& shape, std::span<const Operation* const> terms, const kernels::Subspace& tile,
                   kernels::ButterflyPass& pass);

}  // namespace quest
