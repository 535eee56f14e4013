/** @file
 * The mean of a value over shots, and its standard error. The sums are kept in integers, so their order does not
 * matter, and threads and ranks can add groups as they finish them.
 */
#pragma once

#include <limits>

#include "circuit/classical/value.hpp"
#include "core/base/types.hpp"

namespace quest::circuit {

class ShotMean {
public:
    /// No value may be much larger in magnitude than `bound`. Each is rounded to 2^-61 of that.
    explicit ShotMean(long double bound = 1);

    void add(Real value, Index numShots);

    /// The other must have the same bound.
    void add(const ShotMean& other);

    /// If all the values are equal, these are exactly that value and 0. Both are 0 without values.
    [[nodiscard]] Real mean() const;
    [[nodiscard]] Real standardError() const;

    /// Hands every field to a WordWriter or a WordReader.
    template <typename Archive>
    void archive(Archive& fields) {
        fields(unitExponent_, numShots_, least_, greatest_, isFinite_, highs_, lows_, highSquares_, products_,
               lowSquares_);
    }

private:
    [[nodiscard]] bool isConstant() const { return numShots_ == 0 || least_ == greatest_; }

    int unitExponent_;
    Index numShots_ = 0;
    Real least_ = std::numeric_limits<Real>::infinity();
    Real greatest_ = -std::numeric_limits<Real>::infinity();
    bool isFinite_ = true;

    // A value in units is split into a high and a low half, so that the sums of their products fit.
    WideInteger highs_ = 0;
    WideInteger lows_ = 0;
    WideInteger highSquares_ = 0;
    WideInteger products_ = 0;
    WideInteger lowSquares_ = 0;
};

}  // namespace quest::circuit
