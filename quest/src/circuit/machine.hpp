/** @file
 * Runs the classical side of a program and yields its quantum events one at a time. It touches no state.
 *
 * A machine can be copied, and the copy continues the shot from the same point. A machine asks for the outcome of a
 * measurement only when the program computes with it.
 */
#pragma once

#include <optional>

#include "circuit/classical/range_tree.hpp"
#include "circuit/event.hpp"
#include "circuit/noise_model.hpp"

namespace quest::circuit {

/// One for each of Program::inputs, converted to its type.
using InputValues = std::vector<std::optional<Value>>;

class BranchTracer;

class Machine {
public:
    /// `noisyGates` flags the entries of Program::gates that take noise as a whole. Inputs may have nodes if there is a
    /// tape. All four arguments must outlive the machine.
    Machine(const Program& program, const InputValues& inputs, const std::vector<bool>* noisyGates = nullptr,
            Tape* tape = nullptr);

    /// The event lasts until the next call. Throws SourceError.
    const Event& next();

    /// Makes `next` pass over each event whose flag is set, counting from the start. The flags must outlive the
    /// machine.
    void leaveOut(const std::vector<bool>* flags) { isLeftOut_ = flags; }

    [[nodiscard]] const Event& current() const { return event_; }
    void supplyOutcome(int measurement, bool outcome) { outcomes_[measurement] = outcome ? 1 : 0; }

    /// The outcome that was supplied, or -1.
    [[nodiscard]] int outcomeOf(int measurement) const { return outcomes_[measurement]; }

    /// At a readout error, the bits that it reads. Like those below, they may be of kind `measuredBit`.
    [[nodiscard]] const std::vector<Value>& misreadBits() const { return misreadBits_; }

    /// The contents of the bit registers, lowest first. A bit whose outcome was never supplied is of kind
    /// `measuredBit`.
    [[nodiscard]] std::vector<Value> outputBits() const;

    [[nodiscard]] std::int64_t numSteps() const { return numSteps_; }

private:
    friend class BranchTracer;

    struct Frame {
        std::uint32_t returnTo = 0;
        std::int64_t base = 0;
    };

    // machine.cpp
    void advance();
    void charge(std::int64_t steps);
    Value pop();
    void push(Value value);
    [[nodiscard]] std::int64_t addressOf(const Instruction& instruction) const;
    void step();
    void stepMemory(const Instruction& instruction);
    void requestOutcome(int measurement);
    void noteStored(const Value& place);
    void abridge(const Instruction& instruction);
    void stepControl(const Instruction& instruction);
    void enter(const Routine& routine);
    void iterate(const Instruction& instruction);
    [[nodiscard]] int substituteOutcomes(Value& value) const;

    // expansion.cpp
    Event& schedule(Event::Kind kind, Location location);
    void scheduleFixedGate(const Instruction& instruction);
    void scheduleGates(const Instruction& instruction);
    void scheduleOnEachQubit(const Instruction& instruction);
    void scheduleWithOperands(const Instruction& instruction);
    void scheduleReadoutError(const Instruction& instruction);
    bool takeScheduled(Event& event);
    void expand(Event& call);
    void multiplyBodyOut(Event& call);

    const Program* program_;
    const InputValues* inputs_;
    const std::vector<bool>* noisyGates_;
    Tape* tape_;
    BranchTracer* tracer_ = nullptr;
    const std::vector<bool>* isLeftOut_ = nullptr;
    std::size_t numEvents_ = 0;

    std::uint32_t position_ = 0;
    Location location_ = 0;
    Memory memory_;
    RangeTree bitTree_;  ///< Over the global cells, for `abridge`. Under a tracer, it holds that tracer's literals.
    std::vector<Value> stack_;
    std::vector<Frame> frames_;
    std::vector<Event> agenda_;  ///< Events that are scheduled but not yet returned. The next one is last.
    Event event_;
    bool isStopped_ = false;

    std::vector<std::int8_t> outcomes_;  ///< -1 until supplied.
    std::vector<Value> misreadBits_;
    std::int64_t numSteps_ = 0;
    std::int64_t numRepeats_ = 0;
    int matrixDepth_ = 0;
};

/// A program with the inputs and noise of one run.
struct BoundProgram {
    const Program& program;
    const InputValues& inputs;
    Noise noise{};
    const std::vector<bool>* isLeftOut = nullptr;  ///< For each event, whether it lies outside the light cone.

    [[nodiscard]] Machine start() const {
        Machine machine(program, inputs, noise.namedGates());
        machine.leaveOut(isLeftOut);
        return machine;
    }
};

}  // namespace quest::circuit
