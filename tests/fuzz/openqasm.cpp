/** @file
 * Parses a circuit and runs its classical side, down to the operation of each gate.
 */
#include <algorithm>
#include <numeric>

#include "circuit/machine.hpp"
#include "qasm/parse.hpp"
#include "target.hpp"

namespace quest::fuzz {

void consume(const std::string& text) {
    using namespace circuit;
    // Low limits make each run quick, and are met more often. Every include is the text's second half.
    const Limits limits{.includeDepth = 3,
                        .includes = 4,
                        .nesting = 40,
                        .qubits = 60,
                        .variableSize = 500,
                        .callDepth = 20,
                        .whileIterations = 50,
                        .steps = 3000};
    const Program program =
        parse("fuzz", text, [&](const std::string&) { return text.substr(text.size() / 2); }, limits);
    InputValues inputs;
    for (const Input& input : program.inputs) inputs.emplace_back(parseInputValue(input, "1"));
    std::vector<int> places(program.numQubits);
    std::iota(places.begin(), places.end(), 0);

    Machine machine(program, inputs);
    for (const Event* event = &machine.next(); event->kind != Event::Kind::finished; event = &machine.next()) {
        if (event->kind == Event::Kind::outcomeNeeded)
            machine.supplyOutcome(event->measurement, event->measurement % 2 == 0);
        if (event->kind != Event::Kind::gate) continue;
        for (const int qubit : event->qubits) check(program.mayBeDisturbed.at(qubit), "the parser foresaw each qubit");
        if (event->native != nullptr) continue;  // It is too wide for one operation.
        const Operation operation = lower(*event, places);
        check((operation.nonDiagonalQubits() & operation.controls.mask) == 0, "no control is a target");
        check(std::ranges::all_of(operation.elements, [](Complex z) { return std::abs(z) < 2; }), "a gate is finite");
    }
    for (const Value& bit : machine.outputBits()) check(Value::ofList({bit}).isBits(), "registers hold bits");
}

}  // namespace quest::fuzz
