/** @file
 * What `quest run` and `quest plan` print for people.
 */
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "cli/output.hpp"

namespace quest::cli {

namespace {

struct Row {
    qindex count;
    qindex outcome;
};

std::string counted(qindex count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// The commonest outcomes come first. Outcomes with equal counts are in ascending order.
std::vector<Row> topOutcomes(ShotCounts counts) {
    constexpr qindex maxRows = 16;
    std::vector<Row> rows;
    rows.reserve(counts.numOutcomes);
    for (qindex k = 0; k < counts.numOutcomes; k++) rows.push_back({getShotCount(counts, k), k});
    const qindex numRows = std::min(maxRows, counts.numOutcomes);
    std::ranges::partial_sort(rows, rows.begin() + numRows, {},
                              [](Row row) { return std::pair(-row.count, row.outcome); });
    rows.resize(numRows);
    return rows;
}

void printHistogram(const CircuitResult& result) {
    constexpr double longestBar = 32;
    const std::vector<Row> rows = topOutcomes(result.counts);
    const auto percent = [&](qindex count) {
        return 100 * static_cast<double>(count) / static_cast<double>(result.numShots);
    };
    const std::size_t countWidth = std::to_string(rows[0].count).size();
    qindex numHidden = result.numShots;
    for (const auto [count, outcome] : rows) {
        const std::string bar(std::lround(std::ceil(longestBar * percent(count) / percent(rows[0].count))), '#');
        fmt::print("  {}  {:>{}}  {:5.1f}%  {}\n", getShotOutcome(result.counts, outcome), count, countWidth,
                   percent(count), bar);
        numHidden -= count;
    }
    if (numHidden > 0)
        fmt::print("  and {} with {:.1f}% of the shots; --json lists all\n",
                   counted(result.counts.numOutcomes - std::ssize(rows), "other outcome"), percent(numHidden));
}

void printNoiseRules(const CircuitResult& result) {
    constexpr qindex maxRules = 16;
    std::string list;
    qindex numIdle = 0;
    for (qindex k = 0; k < result.numNoiseRules; k++) {
        const double uses = getNoiseRuleUses(result.counts, k);
        if (k < maxRules) list += fmt::format("{}{:.9g}", k == 0 ? "" : ", ", uses);
        numIdle += uses == 0 ? 1 : 0;
    }
    if (result.numNoiseRules > maxRules) list += ", ... (--json lists all)";
    if (numIdle > 0) list += fmt::format("; {} never acted", counted(numIdle, "rule"));
    fmt::print("Times that each noise rule acted in a shot: {}\n", list);
}

void printGradient(const std::vector<Derivative>& gradient) {
    std::size_t width = 0;
    for (const Derivative& derivative : gradient) width = std::max(width, derivative.variable.size());
    fmt::print("Gradient:\n");
    for (const auto& [variable, value] : gradient) fmt::print("  {:<{}}  {: .15g}\n", variable, width, value);
}

std::string describeQubits(const RunReport& report) {
    const int peak = report.result.numSimulatedQubits;
    return counted(report.numQubits, "qubit") + (peak < report.numQubits ? fmt::format(" ({} simulated)", peak) : "");
}

std::string describeParts(const CircuitResult& result) {
    return fmt::format("{} on {} and {} on the host", inUnits(result.numBytesOnGpus), counted(result.numGpus, "GPU"),
                       inUnits(result.numBytesOnHost));
}

/// The GPUs or ranks that work side by side.
double numWorkersOf(const CircuitResult& plan) {
    return static_cast<double>(std::max<qindex>(plan.numGpus, plan.numNodes));
}

void printPlanInParts(const CircuitResult& plan) {
    fmt::print("  parts            {}\n", describeParts(plan));
    fmt::print("  passes           {}\n", plan.numPasses);
    fmt::print("  visits           {}\n", plan.numVisits);
    fmt::print("  bytes sent       {}\n", inUnits(plan.numBytesSent));
}

void printPlanOnRanks(const CircuitResult& plan, const Estimate& estimate) {
    fmt::print("  memory per rank  {}\n", inUnits(estimate.bytesPerRank));
    fmt::print("  passes           {}\n", plan.numPasses);
    fmt::print("  exchanges        {}\n", plan.numExchanges);
    fmt::print("  bytes sent       {} in all, {} per rank\n", inUnits(plan.numBytesSent),
               inUnits(plan.numBytesSent / plan.numNodes));
}

}  // namespace

void printSummary(const RunReport& report) {
    const RunArguments& arguments = report.arguments;
    const CircuitResult& result = report.result;
    fmt::print("{}: {}, {}, {}\n\n", arguments.file == "-" ? "<stdin>" : arguments.file, describeQubits(report),
               counted(result.numGates, "gate"), counted(result.numShots, "shot"));
    if (report.hasCounts)
        printHistogram(result);
    else
        fmt::print("The state does not fit, so there are no counts. The expectation is from its terms' light cones.\n");
    fmt::print("\n");
    if (result.numNoiseRules > 0) printNoiseRules(result);
    if (!arguments.observableFiles.empty()) {
        const std::string error =
            result.expectationError > 0 ? fmt::format(" +/- {:.2g}", result.expectationError) : "";
        fmt::print("Expectation: {:.15g}{}\n", result.expectation, error);
    }
    if (arguments.wantsGradient) printGradient(report.gradient);
    if (arguments.stateFile) fmt::print("State saved to {}\n", *arguments.stateFile);
    if (result.numGpus > 0)
        fmt::print("In parts, {}; {} sent {}\n", describeParts(result), counted(result.numVisits, "visit"),
                   inUnits(result.numBytesSent));
    else if (result.numNodes > 1)
        fmt::print("Distributed over {} ranks, which sent {} in {}\n", result.numNodes, inUnits(result.numBytesSent),
                   counted(result.numExchanges, "exchange"));
    else if (report.numRanks > 1 && result.numHistories > 1)
        fmt::print("Replicated on {} ranks, which divided the shots\n", report.numRanks);
    else if (report.numRanks > 1)
        fmt::print("Replicated on {} ranks, not distributed: each did all the work (see --distribute)\n",
                   report.numRanks);
    const std::string device =
        result.isGpuAccelerated ? "GPU" : fmt::format("CPU ({})", counted(result.numThreads, "thread"));
    fmt::print("{:.3f} s on the {}; {} precision, {} method{}\n", report.totalSeconds, device, report.precision(),
               report.method(), report.hasCounts ? fmt::format(", seed {}", result.seed) : "");
}

std::string inUnits(double bytes) {
    constexpr std::array units{"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    const int unit = bytes < 1 ? 0 : std::min<int>(std::ilogb(bytes) / 10, units.size() - 1);
    return fmt::format("{:.4g} {}", std::ldexp(bytes, -10 * unit), units[unit]);
}

Estimate::Estimate(const PlanArguments& arguments, const CircuitResult& plan)
    : bytesPerRank(std::ldexp(plan.numRealBits / 4.0, plan.numSimulatedQubits * (plan.isDensityMatrix ? 2 : 1)) /
                   plan.numNodes),
      memoryBandwidth(arguments.memoryBandwidth.value_or(plan.isGpuAccelerated ? 2000 : 100)),
      networkBandwidth(arguments.networkBandwidth.value_or(plan.numGpus > 0 ? 70 : 25)),
      // A pass reads and writes all of a rank's share.
      passSeconds(2 * bytesPerRank * plan.numNodes / numWorkersOf(plan) * static_cast<double>(plan.numPasses) /
                  (1e9 * memoryBandwidth)),
      exchangeSeconds(plan.numBytesSent / numWorkersOf(plan) / (1e9 * networkBandwidth)) {}

void printPlan(const RunReport& report, const Estimate& estimate) {
    const CircuitResult& plan = report.result;
    fmt::print("{}: {} and {} gates on {} {} ranks, in {} precision\n\n", report.arguments.file, describeQubits(report),
               plan.numGates, plan.numNodes, plan.isGpuAccelerated ? "GPU" : "CPU", report.precision());
    if (plan.numGpus > 0)
        printPlanInParts(plan);
    else
        printPlanOnRanks(plan, estimate);
    fmt::print(
        "  estimated time   {:.3g} s: {:.3g} s of passes at {:g} GB/s, and {:.3g} s of exchanges at {:g} GB/s\n\n",
        estimate.passSeconds + estimate.exchangeSeconds, estimate.passSeconds, estimate.memoryBandwidth,
        estimate.exchangeSeconds, estimate.networkBandwidth);
    fmt::print("The time is a model: it counts bandwidth, but neither arithmetic nor latency.\n");
}

}  // namespace quest::cli
