/** @file
 * What `quest plan` prints.
 */
#include <fmt/core.h>

#include <array>
#include <cmath>

#include "cli/output.hpp"

namespace quest::cli {

std::string inUnits(double bytes) {
    constexpr std::array units{"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    const int unit = bytes < 1 ? 0 : std::min<int>(std::ilogb(bytes) / 10, units.size() - 1);
    return fmt::format("{:.4g} {}", std::ldexp(bytes, -10 * unit), units[unit]);
}

Estimate::Estimate(const PlanArguments& arguments, const CircuitResult& plan)
    : bytesPerRank(std::ldexp(plan.numRealBits / 4.0, plan.numSimulatedQubits * (plan.isDensityMatrix ? 2 : 1)) /
                   plan.numNodes),
      memoryBandwidth(arguments.memoryBandwidth.value_or(plan.isGpuAccelerated ? 2000 : 100)),
      networkBandwidth(arguments.networkBandwidth.value_or(25)),
      // A pass reads and writes all of a rank's share.
      passSeconds(2 * bytesPerRank * static_cast<double>(plan.numPasses) / (1e9 * memoryBandwidth)),
      exchangeSeconds(plan.numBytesSent / plan.numNodes / (1e9 * networkBandwidth)) {}

void printPlan(const RunReport& report, const Estimate& estimate) {
    const CircuitResult& plan = report.result;
    fmt::print("{}: {} qubits and {} gates on {} {} ranks, in {} precision\n\n", report.arguments.file,
               plan.numSimulatedQubits, plan.numGates, plan.numNodes, plan.isGpuAccelerated ? "GPU" : "CPU",
               report.precision());
    fmt::print("  memory per rank  {}\n", inUnits(estimate.bytesPerRank));
    fmt::print("  passes           {}\n", plan.numPasses);
    fmt::print("  exchanges        {}\n", plan.numExchanges);
    fmt::print("  bytes sent       {} in all, {} per rank\n", inUnits(plan.numBytesSent),
               inUnits(plan.numBytesSent / plan.numNodes));
    fmt::print(
        "  estimated time   {:.3g} s: {:.3g} s of passes at {:g} GB/s, and {:.3g} s of exchanges at {:g} GB/s\n\n",
        estimate.passSeconds + estimate.exchangeSeconds, estimate.passSeconds, estimate.memoryBandwidth,
        estimate.exchangeSeconds, estimate.networkBandwidth);
    fmt::print("The time is a model: it counts bandwidth, but neither arithmetic nor latency.\n");
}

}  // namespace quest::cli
