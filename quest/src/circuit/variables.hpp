/** @file
 * The real numbers among a program's inputs, numbered as gradients.h says.
 */
#pragma once

#include "circuit/machine.hpp"

namespace quest::circuit {

std::int64_t numVariablesOf(const Input& input);

class Variables {
public:
    /// The program must outlive this object.
    explicit Variables(const Program& program);

    [[nodiscard]] std::int64_t size() const { return starts_.back(); }
    [[nodiscard]] std::string nameOf(std::int64_t variable) const;

    /// Gives every variable a value, converted to its input's type.
    void assign(InputValues& inputs, std::span<const double> values) const;

    /// Gives every variable that has a value its node on a tape.
    void trace(InputValues& inputs) const;

private:
    const std::vector<Input>* inputs_;
    std::vector<std::int64_t> starts_;  ///< Each input's first variable, and then the total.
};

}  // namespace quest::circuit
