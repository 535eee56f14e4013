/** @file
 * Writes the code of a builder's expressions, after the code of its instructions.
 */
#include <algorithm>

#include "circuit/builder_checks.hpp"
#include "circuit/builder_expressions.hpp"

namespace quest::circuit {

class Expressions::Linker {
public:
    Linker(const Expressions& expressions, ProgramBuilder& builder)
        : expressions_(expressions), builder_(builder), notes_(expressions.nodes_.size() + 1) {}

    void link(std::uint32_t startPlaceholder) {
        countUses();
        const std::uint32_t start = builder_.here();
        emitStartOfRun();
        builder_.linkTo(startPlaceholder, start);
        for (const Use& use : expressions_.uses_) {
            const std::uint32_t first = builder_.here();
            location_ = builder_.program().code[use.placeholder].location;
            emitTree({use.node, use.mode, use.type});
            forgetKeptSince(0);
            builder_.linkTo(use.placeholder, first);
        }
    }

private:
    struct Note {
        int numEvaluations = 0;  ///< In one run, if no value were kept. It stops at 2.
        int numParents = 0;      ///< Among the expressions that are used. It stops at 2.
        Location firstUse = noInstruction;
        std::optional<Cell> cell{};
        bool isKept = false;  ///< Whether the cell holds the value where code is now being written.
    };

    /// An expression whose code is being written.
    struct Task {
        std::uint32_t node = 0;
        Mode mode = Mode::value;
        ExprType type{};
        int numOperandsDone = 0;
        std::uint32_t skip = 0;   ///< A short circuit's jump.
        std::size_t numKept = 0;  ///< Before a short circuit's second operand.
    };

    [[nodiscard]] const Node& nodeOf(std::uint32_t id) const { return expressions_.nodes_[id - 1]; }

    void countUses() {
        const auto count = [this](std::uint32_t id, int numEvaluations, Location location) {
            notes_[id].numEvaluations = std::min(notes_[id].numEvaluations + numEvaluations, 2);
            notes_[id].firstUse = std::min(notes_[id].firstUse, location);
        };
        for (const Use& use : expressions_.uses_)
            count(use.node, use.isInLoop ? 2 : 1, builder_.program().code[use.placeholder].location);
        for (auto id = static_cast<std::uint32_t>(expressions_.nodes_.size()); id > 0; id--) {
            if (notes_[id].numEvaluations == 0) continue;
            for (const std::uint32_t operand : nodeOf(id).operands) {
                count(operand, nodeOf(id).isStatic ? 1 : notes_[id].numEvaluations, notes_[id].firstUse);
                notes_[operand].numParents = std::min(notes_[operand].numParents + 1, 2);
            }
        }
    }

    /// Loads the arrays of parameters, and evaluates each expression of parameters that is needed more than once.
    void emitStartOfRun() {
        for (const ParameterArray& array : expressions_.arrays_) {
            builder_.emitOnCell(Opcode::reference, noInstruction, array.cell);
            builder_.emit(Opcode::input, noInstruction, array.input);
            builder_.emit(Opcode::store, noInstruction);
        }
        for (std::uint32_t id = 1; id < notes_.size(); id++) {
            const Node& node = nodeOf(id);
            if (!node.isStatic || node.role < Role::cast || notes_[id].numEvaluations < 2) continue;
            location_ = notes_[id].firstUse;
            emitTree({id, Mode::value, node.type});
            emitBinding(notes_[id]);
        }
    }

    void emitBinding(Note& note) {
        if (!note.cell) note.cell = builder_.allocate({});
        builder_.emitOnCell(Opcode::bind, location_, *note.cell);
        note.isKept = true;
    }

    void forgetKeptSince(std::size_t count) {
        for (; kept_.size() > count; kept_.pop_back()) notes_[kept_.back()].isKept = false;
    }

    void emitTree(const Task& root) {
        for (tasks_.push_back(root); !tasks_.empty();) {
            Task& task = tasks_.back();
            const Node& node = nodeOf(task.node);
            Note& note = notes_[task.node];
            const bool isValue = task.mode == Mode::value;
            if (isValue && note.isKept && note.cell) {
                builder_.emitOnCell(Opcode::alias, location_, *note.cell);
            } else if (task.numOperandsDone == 0 && emitAbridgedOperands(node)) {
                task.numOperandsDone = 2;
                continue;
            } else if (task.numOperandsDone < 2 && node.operands.at(task.numOperandsDone) != 0) {
                tasks_.push_back(beginOperand(task, node));
                continue;
            } else {
                emitNode(task, node);
                // Within one use, an operand that several expressions share is evaluated once.
                if (isValue && !node.isStatic && node.role >= Role::cast && note.numParents > 1) {
                    builder_.emit(Opcode::duplicate, location_);
                    emitBinding(note);
                    kept_.push_back(task.node);
                }
            }
            emitConversion(node.type, task.type);
            tasks_.pop_back();
            checkSize();
        }
    }

    /// Emits the operands of a comparison of a wide register with a constant, at their own widths. Returns false for
    /// any other node.
    bool emitAbridgedOperands(const Node& node) {
        if (node.role != Role::operation || !isComparison(static_cast<Operator>(node.a))) return false;
        const Node& bits = nodeOf(node.operands[0]);
        const Node& bound = nodeOf(node.operands[1]);
        if (bits.role != Role::list || !bits.type.isWide() || bound.role != Role::constant) return false;
        Value other = builder_.program().constants[bound.a];
        while (other.elements.size() > 1 && other.elements.back().integer == 0) other.elements.pop_back();
        const ProgramBuilder::Mark start = builder_.mark();
        if (!builder_.abridge(builder_.emit(Opcode::constant, location_, bits.a), other)) {
            builder_.cutBackTo(start);
            return false;
        }
        builder_.emitConstant(std::move(other), location_);
        return true;
    }

    void checkSize() const {
        const std::int64_t limit = builder_.program().limits.steps;
        if (builder_.here() > limit)
            throw SourceError(location_,
                              fmt::format("the expressions take more steps than the limit of {}; store a part that "
                                          "they share to a variable",
                                          limit),
                              Fault::limit);
    }

    Task beginOperand(Task& task, const Node& node) {
        const int k = task.numOperandsDone++;
        if (node.role == Role::shortCircuit && k == 1) {
            const bool isAnd = static_cast<Operator>(node.a) == Operator::bitAnd;
            builder_.emit(Opcode::duplicate, location_);
            task.skip = builder_.emit(isAnd ? Opcode::jumpIfFalse : Opcode::jumpIfTrue, location_);
            builder_.emit(Opcode::discard, location_);
            task.numKept = kept_.size();
        }
        // One bit of a place is selected before it is loaded, so that the other bits stay undrawn.
        const bool isPlace = node.role == Role::index && node.isPlace && k == 0;
        return {node.operands.at(k), isPlace ? Mode::place : Mode::value, node.operandTypes.at(k)};
    }

    void emitNode(const Task& task, const Node& node) {
        const bool isPlace = task.mode == Mode::place;
        const int numOperands = node.operands[1] == 0 ? 1 : 2;
        switch (node.role) {
            case Role::constant:
            case Role::list:
                builder_.emit(Opcode::constant, location_, node.a);
                break;
            case Role::input:
                builder_.emit(Opcode::input, location_, node.a);
                break;
            case Role::cell:
                builder_.emitOnCell(isPlace ? Opcode::reference : Opcode::alias, location_, {node.a});
                break;
            case Role::cast:
                break;
            case Role::function:
                builder_.emit(Opcode::function, location_, node.a, 1);
                break;
            case Role::operation:
                builder_.emit(numOperands == 1 ? Opcode::unary : Opcode::binary, location_, node.a, numOperands);
                break;
            case Role::shortCircuit:
                builder_.landHere(task.skip);
                forgetKeptSince(task.numKept);
                break;
            case Role::index:
                builder_.emit(Opcode::select, location_, 0, 2);
                break;
        }
        if (isPlace) return;
        if (node.isPlace && node.role != Role::cell) builder_.emit(Opcode::load, location_);
        if (task.mode == Mode::undrawn) return;
        if (node.isOutput) builder_.emit(Opcode::observe, location_);
        // The machine promotes narrow integers as C does, so each result is wrapped to its width.
        if (node.type.kind == Kind::unsignedInteger && !node.type.isWide() &&
            (node.role == Role::list || node.role == Role::operation))
            builder_.emitConversion(Opcode::convert, location_, {node.type.kind, node.type.width});
    }

    void emitResize(std::uint32_t width) {
        builder_.emitConstant(Value::ofInteger(width), location_);
        builder_.emit(Opcode::binary, location_, static_cast<std::size_t>(Operator::resize), 2);
    }

    void emitConversion(ExprType from, ExprType to) {
        if (from == to) return;
        if (to.isWide()) {
            if (from.kind == Kind::real)
                builder_.emitConversion(Opcode::convert, location_, {Kind::unsignedInteger, wordBits});
            return emitResize(to.width);
        }
        if (from.isWide() && to.kind == Kind::unsignedInteger) emitResize(to.width);
        builder_.emitConversion(Opcode::convert, location_, {to.kind, to.width});
    }

    const Expressions& expressions_;
    ProgramBuilder& builder_;
    std::vector<Note> notes_;  ///< By the expression's number. Entry 0 stands for a missing operand.
    std::vector<Task> tasks_;
    std::vector<std::uint32_t> kept_;  ///< The expressions whose cells the present use has filled.
    Location location_ = noInstruction;
};

void Expressions::link(ProgramBuilder& builder, std::uint32_t startPlaceholder) const {
    Linker(*this, builder).link(startPlaceholder);
}

}  // namespace quest::circuit
