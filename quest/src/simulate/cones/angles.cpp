#include "simulate/cones/angles.hpp"

#include <algorithm>
#include <cmath>

#include "core/backend/kernels/formulas.hpp"
#include "simulate/batches/team.hpp"

namespace quest::circuit::cones {

namespace {

bool areFinite(std::span<const double> numbers) {
    return std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); });
}

}  // namespace

Angles::Angles(const FormulaTape& tape, Index numVariables) : tape_(tape), numVariables_(numVariables) {}

void Angles::assign(const double* values, Index numSets, bool hasSlopes) {
    numSets_ = numSets;
    numbers_.resize(numSets * rowSize());
    slopes_.assign(hasSlopes ? numbers_.size() : 0, 0);
    isFinite_.resize(numSets);
    forEachRow(numSets, rowSize(), [&](Index set) {
        const std::span row = std::span(numbers_).subspan(set * rowSize(), rowSize());
        std::copy_n(values + (set * numVariables_), numVariables_, row.begin());
        Index number = numVariables_;
        for (const FormulaStep& step : tape_.steps())
            row[number++] = kernels::formulaValue(step, row[step.first], row[step.second]);
        // A larger number could overflow when it is scaled into an angle.
        constexpr double maxNumber = 1e100;
        isFinite_[set] = std::ranges::all_of(row, [](double each) { return std::abs(each) < maxNumber; }) ? 1 : 0;
    });
}

void Angles::read(std::span<const Node> nodes, std::vector<double>& angles) const {
    const Index width = std::ssize(nodes);
    angles.resize(numSets_ * width);
    forEachRow(numSets_, width, [&](Index set) {
        for (Index k = 0; k < width; k++) {
            const auto [number, scale, offset] = tape_.formOf(nodes[k]);
            angles[(set * width) + k] = isFinite(set) ? (scale * numbers_[(set * rowSize()) + number]) + offset : 0;
        }
    });
}

void Angles::addSlopes(std::span<const Node> nodes, std::span<const double> slopes) {
    const Index width = std::ssize(nodes);
    forEachRow(numSets_, width, [&](Index set) {
        for (Index k = 0; k < width; k++) {
            const AffineForm& form = tape_.formOf(nodes[k]);
            slopes_[(set * rowSize()) + form.number] += form.scale * slopes[(set * width) + k];
        }
    });
}

void Angles::backPropagate(double* gradients) {
    forEachRow(numSets_, rowSize(), [&](Index set) {
        const double* const row = numbers_.data() + (set * rowSize());
        double* const slopes = slopes_.data() + (set * rowSize());
        for (Index number = rowSize(); number-- > numVariables_;) {
            const FormulaStep& step = tape_.steps()[number - numVariables_];
            const auto [byFirst, bySecond] =
                kernels::formulaSlopes(step, row[step.first], row[step.second], row[number]);
            slopes[step.first] += slopes[number] * byFirst;
            slopes[step.second] += slopes[number] * bySecond;
        }
        std::copy_n(slopes, numVariables_, gradients + (set * numVariables_));
        if (!areFinite({slopes, slopes + numVariables_})) isFinite_[set] = 0;
    });
}

}  // namespace quest::circuit::cones
