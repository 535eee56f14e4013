/** @file
 * A tape that records how numbers are computed from the variables, so that a device can repeat that for other values.
 */
#pragma once

#include "circuit/classical/tape.hpp"
#include "core/backend/batch.hpp"

namespace quest::circuit {

/// Unwinds the tracing of a program that a batch cannot run.
struct NotBatchable : std::exception {};

/// scale * (the formulas' number `number`) + offset.
struct AffineForm {
    int number = 0;
    double scale = 1;
    double offset = 0;
};

/// It throws NotBatchable for a step that is not real arithmetic or a function that FormulaStep has.
class FormulaTape final : public Tape {
public:
    explicit FormulaTape(int numVariables);

    void record(Operator operation, std::span<const Value> operands, Value& result) override;
    void record(const Function& function, std::span<const Value> arguments, Value& result) override;

    [[nodiscard]] const AffineForm& formOf(Node node) const { return forms_[node - 1]; }
    [[nodiscard]] const std::vector<FormulaStep>& steps() const { return steps_; }

private:
    AffineForm combined(Operator operation, const Value& left, const Value& right);
    AffineForm multiplied(AffineForm form, double factor);
    AffineForm added(AffineForm form, double term);
    int numberOf(const Value& value);
    int numberOf(AffineForm form);
    int addStep(FormulaStep step);
    void name(AffineForm form, Value& result);

    int numVariables_;
    std::vector<AffineForm> forms_;  ///< For each node. A form becomes a step only when another step needs its value.
    std::vector<FormulaStep> steps_;
};

}  // namespace quest::circuit
