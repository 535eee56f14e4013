#include "circuit/machine.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "circuit/branch_tracer.hpp"
#include "core/backend/ranks.hpp"
#include "core/base/errors.hpp"

namespace quest::circuit {

Machine::Machine(const Program& program, const InputValues& inputs, const std::vector<bool>* noisyGates, Tape* tape)
    : program_(&program), inputs_(&inputs), noisyGates_(noisyGates), tape_(tape), memory_(program.globals) {}

const Event& Machine::next() {
    while (true) {
        advance();
        if (isLeftOut_ == nullptr || numEvents_ >= isLeftOut_->size()) return event_;
        if (!(*isLeftOut_)[numEvents_++]) return event_;
    }
}

void Machine::advance() {
    program_->sources.at(location_, [this] {
        isStopped_ = false;
        do {
            if (!agenda_.empty()) continue;
            while (agenda_.empty() && !isStopped_) step();
            std::ranges::reverse(agenda_);
        } while (!isStopped_ && !takeScheduled(event_));
    });
}

std::vector<Value> Machine::outputBits() const {
    std::vector<Value> bits;
    for (const BitRegister& output : program_->registers) {
        Value value = memory_.load(Value::ofReference(output.address));
        if (value.kind != Kind::list) value = Value::ofList({value});
        for (Value& bit : value.elements) {
            static_cast<void>(substituteOutcomes(bit));
            bits.push_back(std::move(bit));
        }
    }
    return bits;
}

void Machine::charge(std::int64_t steps) {
    // Long classical work applies no gates, so nothing else would notice Ctrl-C. The check is skipped under MPI, where
    // one rank must not stop alone.
    constexpr std::int64_t stepsPerInterruptCheck = 1 << 20;
    const std::int64_t numChecks = numSteps_ / stepsPerInterruptCheck;
    numSteps_ += steps;
    if (numSteps_ / stepsPerInterruptCheck != numChecks && ranks::count() == 1) throwIfInterrupted();
    // One pass over the file is always allowed, however long it is.
    constexpr std::int64_t stepsPerInstruction = 8;
    if (numSteps_ > program_->limits.steps + (stepsPerInstruction * std::ssize(program_->code)))
        throw CircuitError(Fault::limit,
                           fmt::format("a shot takes more steps than the limit of {}", program_->limits.steps));
}

Value Machine::pop() {
    Value value = std::move(stack_.back());
    stack_.pop_back();
    return value;
}

void Machine::push(Value value) {
    if (value.kind == Kind::list) charge(memory_.weightOf(value));
    stack_.push_back(std::move(value));
}

std::int64_t Machine::addressOf(const Instruction& instruction) const {
    return instruction.a + (instruction.isLocal ? frames_.back().base : 0);
}

/// Replaces the measured bits in `value` by their outcomes. Returns the first measurement that lacks one, or -1.
int Machine::substituteOutcomes(Value& value) const {
    if (value.kind == Kind::measuredBit) {
        if (outcomes_[value.integer] < 0) return static_cast<int>(value.integer);
        value = Value::ofBit(outcomes_[value.integer] != 0);
    }
    for (Value& element : value.elements)
        if (const int missing = substituteOutcomes(element); missing >= 0) return missing;
    return -1;
}

void Machine::step() {
    if (tracer_ != nullptr && tracer_->takeStep()) return;
    const Instruction& instruction = program_->code[position_++];
    location_ = instruction.location;
    charge(1);
    if (instruction.opcode == Opcode::fixedGate) {
        scheduleFixedGate(instruction);
    } else if (instruction.opcode < Opcode::constant) {
        compute(instruction, stack_, memory_, *program_, tape_);
        if (stack_.back().kind == Kind::list) charge(memory_.weightOf(stack_.back()));
    } else if (instruction.opcode < Opcode::jump) {
        stepMemory(instruction);
    } else if (instruction.opcode < Opcode::fixedGate) {
        stepControl(instruction);
    } else if (instruction.opcode == Opcode::gate) {
        scheduleGates(instruction);
    } else if (instruction.opcode < Opcode::channel) {
        scheduleOnEachQubit(instruction);
    } else if (instruction.opcode == Opcode::readoutError) {
        scheduleReadoutError(instruction);
    } else {
        scheduleWithOperands(instruction);
    }
}

void Machine::stepMemory(const Instruction& instruction) {
    switch (instruction.opcode) {
        case Opcode::constant:
            return push(program_->constants[instruction.a]);
        case Opcode::reference:
            return push(Value::ofReference(addressOf(instruction)));
        case Opcode::alias:
            return push(memory_[addressOf(instruction)]);
        case Opcode::bind:
            memory_[addressOf(instruction)] = pop();
            return;
        case Opcode::load:
            return push(memory_.load(pop()));
        case Opcode::duplicate:
            return push(stack_.back());
        case Opcode::discard:
            return stack_.pop_back();
        case Opcode::clear:
            charge(memory_.weightOf(Value::ofReference(addressOf(instruction))));
            noteStored(Value::ofReference(addressOf(instruction)));
            return memory_.clear(addressOf(instruction));
        case Opcode::abridge:
            return abridge(instruction);
        case Opcode::input:
            if (!(*inputs_)[instruction.a])
                throw InputError(fmt::format("the input '{0}' has no value; give it one, as in --param {0}=0.5",
                                             program_->inputs[instruction.a].name));
            return push((*inputs_)[instruction.a].value_or(Value{}));
        case Opcode::observe:
            if (const int missing = substituteOutcomes(stack_.back()); missing >= 0) {
                charge(std::ssize(stack_.back().elements) / wordBits);
                requestOutcome(missing);
            }
            return;
        default: {
            Value value = pop();
            Value place = pop();
            if (instruction.opcode == Opcode::storeReversed) std::swap(place, value);
            charge(memory_.weightOf(place) - 1);
            memory_.store(place, value);
            noteStored(place);
        }
    }
}

/// Stops the machine, so that it repeats the present instruction once it has the outcome.
void Machine::requestOutcome(int measurement) {
    event_ = {.kind = Event::Kind::outcomeNeeded, .location = location_, .measurement = measurement};
    isStopped_ = true;
    position_--;
}

void Machine::noteStored(const Value& place) {
    if (!bitTree_.isInUse()) return;
    if (place.kind == Kind::reference) bitTree_.touch(place.integer, memory_.weightOf(place));
    for (const Value& part : place.elements) noteStored(part);
}

/// Outcomes are drawn from the lowest bit up, as `observe` draws them.
void Machine::abridge(const Instruction& instruction) {
    // A leaf is its bit, or else a larger number for a lower cell. So the maximum finds the first that awaits an
    // outcome.
    const std::int64_t numCells = program_->globals.size();
    const auto leafOf = [&](std::int64_t cell) {
        if (memory_[cell].kind == Kind::measuredBit) return static_cast<int>(numCells + 1 - cell);
        return memory_[cell].kind == Kind::bit ? static_cast<int>(memory_[cell].integer) : 0;
    };
    const auto maximumFrom = [&](std::int64_t first) {
        return bitTree_.over(first, instruction.a + instruction.b, numCells, leafOf, std::ranges::max);
    };
    for (int most = maximumFrom(instruction.a); most > 1; most = maximumFrom(instruction.a)) {
        const std::int64_t cell = numCells + 1 - most;
        if (const int missing = substituteOutcomes(memory_[cell]); missing >= 0) return requestOutcome(missing);
        bitTree_.touch(cell);
    }
    Value bits = Value::ofList({});
    bits.elements.reserve(instruction.c + 1);
    for (std::uint32_t k = 0; k < instruction.c; k++) bits.elements.push_back(memory_[instruction.a + k]);
    bits.elements.push_back(Value::ofBit(maximumFrom(instruction.a + instruction.c) != 0));
    push(std::move(bits));
}

void Machine::stepControl(const Instruction& instruction) {
    switch (instruction.opcode) {
        case Opcode::jump:
            position_ = instruction.b;
            break;
        case Opcode::jumpIfFalse:
        case Opcode::jumpIfTrue:
            if (toBool(pop()) == (instruction.opcode == Opcode::jumpIfTrue)) position_ = instruction.b;
            break;
        case Opcode::repeat:
            if (++numRepeats_ > program_->limits.whileIterations)
                throw CircuitError(Fault::limit,
                                   fmt::format("while loops have passed the limit of {} iterations in one shot; does "
                                               "this one ever end?",
                                               program_->limits.whileIterations));
            position_ = instruction.b;
            break;
        case Opcode::iterate:
            iterate(instruction);
            break;
        case Opcode::call:
            enter(program_->routines[instruction.a]);
            break;
        case Opcode::leave:
            position_ = frames_.back().returnTo;
            memory_.truncate(frames_.back().base);
            frames_.pop_back();
            break;
        case Opcode::lackResult:
            throw InputError("this subroutine ended without returning a value");
        default:
            event_ = {.location = location_};
            isStopped_ = true;
            position_--;
    }
}

void Machine::enter(const Routine& routine) {
    const Limits& limits = program_->limits;
    if (std::ssize(frames_) >= limits.callDepth)
        throw CircuitError(Fault::limit,
                           fmt::format("calls are nested more deeply than the limit of {}", limits.callDepth));
    if (memory_.size() + routine.frame.size() > limits.variableSize)
        throw CircuitError(Fault::limit,
                           fmt::format("the variables have more elements than the limit of {}", limits.variableSize));
    charge(routine.frame.size());
    frames_.push_back({position_, memory_.size()});
    memory_.append(routine.frame);
    position_ = routine.entry;
}

void Machine::iterate(const Instruction& instruction) {
    const Value& items = memory_[addressOf(instruction)];
    const std::int64_t done = memory_[addressOf(instruction) + 1].integer++;
    if (items.kind == Kind::range) {
        if (const Sequence range = Sequence::of(items); done < range.count)
            return push(Value::ofInteger(range.at(done)));
    } else if (items.kind != Kind::list) {
        throw InputError(fmt::format("a loop needs a range, a set, bits or an array, but this is {}", describe(items)));
    } else if (done < std::ssize(items.elements)) {
        return push(items.elements[done]);
    }
    position_ = instruction.b;
}

}  // namespace quest::circuit
