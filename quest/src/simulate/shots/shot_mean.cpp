#include "simulate/shots/shot_mean.hpp"

#include <algorithm>
#include <cmath>

namespace quest::circuit {

namespace {

constexpr int halfBits = 31;
constexpr Index half = Index{1} << halfBits;

}  // namespace

/// A value of up to twice the bound has fewer than 2^63 units.
ShotMean::ShotMean(long double bound)
    : unitExponent_(bound > 0 && std::isfinite(bound) ? std::ilogb(bound) - ((2 * halfBits) - 1) : 0) {}

void ShotMean::add(Real value, Index numShots) {
    numShots_ += numShots;
    least_ = std::min(least_, value);
    greatest_ = std::max(greatest_, value);
    const Real scaled = std::ldexp(value, -unitExponent_);
    if (!(std::abs(scaled) < std::ldexp(Real{1}, (2 * halfBits) + 1))) {
        isFinite_ = false;
        return;
    }
    const Index units = std::llround(scaled);
    const WideInteger high = units / half;
    const WideInteger low = units % half;
    highs_ += numShots * high;
    lows_ += numShots * low;
    highSquares_ += numShots * high * high;
    products_ += numShots * high * low;
    lowSquares_ += numShots * low * low;
}

void ShotMean::add(const ShotMean& other) {
    numShots_ += other.numShots_;
    least_ = std::min(least_, other.least_);
    greatest_ = std::max(greatest_, other.greatest_);
    isFinite_ = isFinite_ && other.isFinite_;
    highs_ += other.highs_;
    lows_ += other.lows_;
    highSquares_ += other.highSquares_;
    products_ += other.products_;
    lowSquares_ += other.lowSquares_;
}

Real ShotMean::mean() const {
    if (isConstant()) return numShots_ == 0 ? 0 : least_;
    if (!isFinite_) return std::numeric_limits<Real>::quiet_NaN();
    return std::ldexp(static_cast<Real>((highs_ * half) + lows_) / static_cast<Real>(numShots_), unitExponent_);
}

/// The squares are moved to the mean while they are still integers, which avoids cancellation.
Real ShotMean::standardError() const {
    if (isConstant()) return 0;
    if (!isFinite_) return std::numeric_limits<Real>::quiet_NaN();
    const WideInteger centre = ((highs_ * half) + lows_) / numShots_;
    const WideInteger high = centre / half;
    const WideInteger low = centre % half;
    const auto ofHighs = static_cast<long double>(highSquares_ - (2 * high * highs_) + (numShots_ * high * high));
    const auto ofBoth =
        static_cast<long double>(products_ - (high * lows_) - (low * highs_) + (numShots_ * high * low));
    const auto ofLows = static_cast<long double>(lowSquares_ - (2 * low * lows_) + (numShots_ * low * low));
    const long double squares = std::ldexp(ofHighs, 2 * halfBits) + std::ldexp(ofBoth, halfBits + 1) + ofLows;
    const auto shots = static_cast<long double>(numShots_);
    return static_cast<Real>(std::ldexp(std::sqrt(std::max(squares, 0.0L) / (shots * (shots - 1))), unitExponent_));
}

}  // namespace quest::circuit
