#include "circuit/variables.hpp"

#include <algorithm>

namespace quest::circuit {

namespace {

/// Takes its numbers from the front of `values`.
Value valueOf(const Type& type, std::span<const std::int64_t> shape, std::span<const double>& values) {
    if (shape.empty()) {
        const double value = values.front();
        values = values.subspan(1);
        return converted(Value::ofReal(value), type.kind, type.width);
    }
    Value list = Value::ofList({});
    list.elements.reserve(shape[0]);
    for (std::int64_t k = 0; k < shape[0]; k++) list.elements.push_back(valueOf(type, shape.subspan(1), values));
    return list;
}

void numberLeaves(Value& value, Node& last) {
    if (value.kind != Kind::list) value.node = ++last;
    for (Value& element : value.elements) numberLeaves(element, last);
}

}  // namespace

std::int64_t numVariablesOf(const Input& input) {
    std::int64_t count = input.type.kind == Kind::real || input.type.kind == Kind::angle ? 1 : 0;
    for (const std::int64_t extent : input.type.shape) count *= extent;
    return count;
}

Variables::Variables(const Program& program) : inputs_(&program.inputs), starts_{0} {
    for (const Input& input : program.inputs) starts_.push_back(starts_.back() + numVariablesOf(input));
}

std::string Variables::nameOf(std::int64_t variable) const {
    const auto start = std::prev(std::ranges::upper_bound(starts_, variable));
    const Input& input = (*inputs_)[start - starts_.begin()];
    std::string name = input.name;
    std::int64_t stride = numVariablesOf(input);
    for (const std::int64_t extent : input.type.shape) {
        stride /= extent;
        name.append("[").append(std::to_string((variable - *start) / stride % extent)).append("]");
    }
    return name;
}

void Variables::assign(InputValues& inputs, std::span<const double> values) const {
    for (std::size_t k = 0; k < inputs.size(); k++)
        if (const Type& type = (*inputs_)[k].type; starts_[k + 1] > starts_[k])
            inputs[k] = valueOf(type, type.shape, values);
}

void Variables::trace(InputValues& inputs) const {
    for (std::size_t k = 0; k < inputs.size(); k++) {
        auto last = static_cast<Node>(starts_[k]);
        if (std::optional<Value>& value = inputs[k]; value && starts_[k + 1] > starts_[k]) numberLeaves(*value, last);
    }
}

}  // namespace quest::circuit
