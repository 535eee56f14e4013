#include "circuit/narrowing/wire_order.hpp"

#include <algorithm>
#include <queue>

#include "circuit/narrowing/rewriting.hpp"

namespace quest::circuit {

namespace {

using StepKind = FlatStep::Kind;

/// No state has more qubits, so there is nothing to gain by searching beyond it.
constexpr int maxUsefulWires = 64;

/// The steps along each open wire whose other wires are tried.
constexpr int lookahead = 8;

/// Which wires are tried. Either can be much the worse: the first may sweep from the middle of a chain, and the second
/// may run far ahead in one corner of a grid.
enum class Strategy : std::uint8_t { earliestToEnd, besideOpenWires };

struct Schedule {
    std::vector<int> order{};
    std::size_t peak = 0;
};

class WireScheduler {
public:
    WireScheduler(const FlatCircuit& circuit, StepTable& table, Strategy strategy)
        : steps_(circuit.steps),
          strategy_(strategy),
          stepOfDecision_(stepsOfDecisions(circuit)),
          wires_(circuit.numQubits),
          nodes_(steps_.size()) {
        for (int step = 0; step < std::ssize(steps_); step++) addStep(step, table);
        for (int wire = 0; wire < circuit.numQubits; wire++)
            if (!wires_[wire].steps.empty()) byFirstUse_.push_back(wire);
        sortByFirstUse(byFirstUse_);
        byEnd_ = byFirstUse_;
        sortByEnd(byEnd_);
        std::ranges::reverse(byEnd_);
    }

    Schedule run() && {
        for (int step = 0; step < std::ssize(steps_); step++) queueIfReady(step);
        runQueue();
        for (const int earliest : byFirstUse_)
            while (!wires_[earliest].isOpened)
                for (const int wire : chooseWires(earliest)) open(wire);
        return {std::move(order_), peak_};
    }

private:
    struct Wire {
        std::vector<int> steps{};
        int firstUse = INT32_MAX;  ///< Its first step that is not a gate or channel on it alone, or else its last.
        int firstRun = -1;
        int lastRun = -1;
        int numLeft = 0;
        int firstLeft = 0;  ///< No step before this position in `steps` is still to run.
        bool isOpened = false;
        std::int64_t seenIn = 0;  ///< The last search that counted it.
        std::int64_t triedIn = 0;
    };

    /// Consecutive steps on one wire that commute there. Each comes after the whole of the previous run.
    struct Run {
        int wire = 0;
        char axis = '*';
        int first = 0;  ///< Positions in the wire's steps.
        int end = 0;
        int numLeft = 0;
        int previous = -1;
        int next = -1;
        std::int64_t seenIn = 0;
    };

    struct Node {
        std::size_t firstOperand = 0;  ///< In `runOfOperand_`.
        int numAwaited = 0;            ///< Runs and decisions.
        int lastReader = -1;           ///< In `readers_`.
        bool isQueued = false;
        std::int64_t seenIn = 0;
    };

    struct Reader {
        int step = 0;
        int earlier = -1;
    };

    void addStep(int position, StepTable& table) {
        const FlatStep& step = steps_[position];
        Node& node = nodes_[position];
        node.firstOperand = runOfOperand_.size();
        forEachInput(step, [&](int decision) {
            int& last = nodes_[stepOfDecision_[decision]].lastReader;
            readers_.push_back({position, std::exchange(last, static_cast<int>(readers_.size()))});
            node.numAwaited++;
        });
        const bool isOperation = step.kind == StepKind::gate || step.kind == StepKind::channel;
        for (std::size_t k = 0; k < step.qubits.size(); k++) {
            Wire& wire = wires_[step.qubits[k]];
            const char axis = isOperation ? table.shapeOf(step).axes[k] : step.kind == StepKind::measure ? 'Z' : '*';
            if (wire.lastRun < 0 || axis == '*' || runs_[wire.lastRun].axis != axis) startRun(step.qubits[k], axis);
            Run& run = runs_[wire.lastRun];
            run.end++;
            run.numLeft++;
            node.numAwaited += run.previous >= 0 ? 1 : 0;
            runOfOperand_.push_back(wire.lastRun);
            wire.steps.push_back(position);
            wire.numLeft++;
            if (!isOperation || step.qubits.size() > 1) wire.firstUse = std::min(wire.firstUse, position);
        }
    }

    void startRun(int number, char axis) {
        Wire& wire = wires_[number];
        const auto run = static_cast<int>(runs_.size());
        runs_.push_back({number, axis, wire.numLeft, wire.numLeft, 0, wire.lastRun});
        (wire.lastRun < 0 ? wire.firstRun : runs_[wire.lastRun].next) = run;
        wire.lastRun = run;
    }

    void sortByFirstUse(std::vector<int>& wires) const {
        std::ranges::sort(wires, {}, [this](int wire) {
            return std::pair(std::min(wires_[wire].firstUse, wires_[wire].steps.back()), wire);
        });
    }

    void sortByEnd(std::vector<int>& wires) const {
        std::ranges::sort(wires, {}, [this](int wire) { return std::pair(wires_[wire].steps.back(), wire); });
    }

    [[nodiscard]] std::span<const int> stepsOf(const Run& run) const {
        return std::span(wires_[run.wire].steps).subspan(run.first, run.end - run.first);
    }

    [[nodiscard]] std::span<const int> runsOf(int step) const {
        return std::span(runOfOperand_).subspan(nodes_[step].firstOperand, steps_[step].qubits.size());
    }

    void queueIfReady(int step) {
        Node& node = nodes_[step];
        if (node.isQueued || node.numAwaited > 0 ||
            !std::ranges::all_of(steps_[step].qubits, [this](int wire) { return wires_[wire].isOpened; }))
            return;
        node.isQueued = true;
        ready_.push(step);
    }

    void release(int step) {
        nodes_[step].numAwaited--;
        queueIfReady(step);
    }

    void runQueue() {
        while (!ready_.empty()) {
            const int step = order_.emplace_back(ready_.top());
            ready_.pop();
            for (int k = nodes_[step].lastReader; k >= 0; k = readers_[k].earlier) release(readers_[k].step);
            for (const int number : runsOf(step)) {
                Run& run = runs_[number];
                if (--wires_[run.wire].numLeft == 0) std::erase(open_, run.wire);
                if (--run.numLeft > 0 || run.next < 0) continue;
                for (const int follower : stepsOf(runs_[run.next])) release(follower);
            }
        }
    }

    void open(int wire) {
        wires_[wire].isOpened = true;
        open_.push_back(wire);
        peak_ = std::max(peak_, open_.size());
        for (const int step : stepsOf(runs_[wires_[wire].firstRun])) queueIfReady(step);
        runQueue();
    }

    void addCandidate(int wire, std::vector<int>& candidates) {
        if (std::exchange(wires_[wire].triedIn, numChoices_) != numChoices_) candidates.push_back(wire);
    }

    /// The open wires, those that they meet soon, and the earliest that is not open. Those that end first come first.
    std::vector<int> candidatesBeside(int earliest) {
        std::vector<int> candidates;
        const auto add = [&](int wire) { addCandidate(wire, candidates); };
        const auto addWithNeighbours = [&](int number) {
            Wire& wire = wires_[number];
            while (nodes_[wire.steps[wire.firstLeft]].isQueued) wire.firstLeft++;
            const int end = std::min(wire.firstLeft + lookahead, static_cast<int>(wire.steps.size()));
            workLeft_ -= end - wire.firstLeft;
            for (int k = wire.firstLeft; k < end; k++)
                if (!nodes_[wire.steps[k]].isQueued) std::ranges::for_each(steps_[wire.steps[k]].qubits, add);
        };
        std::ranges::for_each(open_, addWithNeighbours);
        addWithNeighbours(earliest);
        sortByEnd(candidates);
        return candidates;
    }

    std::vector<int> chooseWires(int earliest) {
        constexpr int workPerStep = 256;
        workLeft_ += workPerStep * (std::ssize(order_) - std::exchange(numStepsPaid_, std::ssize(order_)));
        std::vector<int> best;
        if (workLeft_ <= 0 || std::ssize(open_) >= maxUsefulWires) return {earliest};
        numChoices_++;
        while (wires_[byEnd_.back()].numLeft == 0) byEnd_.pop_back();
        std::vector<int> candidates =
            strategy_ == Strategy::earliestToEnd ? std::vector{byEnd_.back()} : candidatesBeside(earliest);
        for (std::size_t k = 0; k < candidates.size() && best.size() != 1 && workLeft_ > 0; k++) {
            if (!findWiresToFinish(candidates[k], best.empty() ? maxUsefulWires : best.size() - 1)) continue;
            best = found_;
            // One of the wires that it needs may itself need fewer.
            for (const int wire : best) addCandidate(wire, candidates);
        }
        if (best.empty()) return {earliest};
        sortByFirstUse(best);
        return best;
    }

    /// Lists the wires that must be opened before one can be finished. Returns false if they are over the limit, or if
    /// the search grows long.
    bool findWiresToFinish(int wire, std::size_t limit) {
        constexpr int maxWork = 1 << 14;
        const std::int64_t stopAt = workLeft_ - maxWork;
        numSearches_++;
        found_.clear();
        toVisit_.clear();
        visitRun(wires_[wire].lastRun);
        while (!toVisit_.empty() && found_.size() <= limit && workLeft_ > stopAt) {
            const int step = toVisit_.back();
            toVisit_.pop_back();
            forEachInput(steps_[step], [this](int decision) { visitStep(stepOfDecision_[decision]); });
            for (const int run : runsOf(step)) visitRun(runs_[run].previous);
        }
        return toVisit_.empty() && found_.size() <= limit;
    }

    void visitRun(int number) {
        if (number < 0 || runs_[number].numLeft == 0 ||
            std::exchange(runs_[number].seenIn, numSearches_) == numSearches_)
            return;
        for (const int step : stepsOf(runs_[number])) visitStep(step);
    }

    void visitStep(int step) {
        workLeft_--;
        if (nodes_[step].isQueued || std::exchange(nodes_[step].seenIn, numSearches_) == numSearches_) return;
        toVisit_.push_back(step);
        for (const int wire : steps_[step].qubits)
            if (!wires_[wire].isOpened && std::exchange(wires_[wire].seenIn, numSearches_) != numSearches_)
                found_.push_back(wire);
    }

    const std::vector<FlatStep>& steps_;
    Strategy strategy_;
    std::vector<int> stepOfDecision_;
    std::vector<Wire> wires_;
    std::vector<Node> nodes_;
    std::vector<Run> runs_;
    std::vector<int> runOfOperand_;
    std::vector<Reader> readers_;
    std::vector<int> byFirstUse_;
    std::vector<int> byEnd_;  ///< The earliest to end is last.

    std::priority_queue<int, std::vector<int>, std::greater<>> ready_;  ///< The earliest goes first.
    std::vector<int> open_;
    std::vector<int> order_;
    std::size_t peak_ = 0;

    std::int64_t workLeft_ = 1 << 22;  ///< Of the search. Each step that runs earns more.
    std::int64_t numStepsPaid_ = 0;
    std::int64_t numChoices_ = 0;
    std::int64_t numSearches_ = 0;
    std::vector<int> toVisit_;
    std::vector<int> found_;
};

}  // namespace

void orderForFewWires(FlatCircuit& circuit, StepTable& table) {
    Schedule best = WireScheduler(circuit, table, Strategy::earliestToEnd).run();
    if (best.peak > 2)
        if (Schedule other = WireScheduler(circuit, table, Strategy::besideOpenWires).run(); other.peak < best.peak)
            best = std::move(other);
    keepSteps(circuit, best.order);
}

}  // namespace quest::circuit
