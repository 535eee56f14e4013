/** @file
 * Sorts a batch's formulas into levels that lanes can work out side by side.
 */
#include <algorithm>
#include <numeric>

#include "core/backend/kernels/formulas.hpp"
#include "gpu/program/batch/encoder.hpp"

namespace quest::gpu::batch {

namespace {

/// Gives each use of a number its place. Steps that no angle depends on get none, since their derivatives need not
/// exist. Returns the number of uses.
int placeUses(std::vector<FormulaNode>& nodes, int numVariables, std::vector<Factor>& factors) {
    std::vector<std::vector<int*>> uses(nodes.size());
    for (Factor& factor : factors)
        if (factor.number >= 0) uses[factor.number].push_back(&factor.use);
    int numUses = 0;
    for (Index number = std::ssize(nodes) - 1; number >= 0; number--) {
        FormulaNode& node = nodes[number];
        node.firstUse = numUses;
        for (int* const use : uses[number]) *use = numUses++;
        node.endUse = numUses;
        if (number < numVariables || node.firstUse == node.endUse) continue;
        if (kernels::numOperands(node.step) > 0) uses[node.step.first].push_back(&node.useOfFirst);
        if (kernels::numOperands(node.step) > 1) uses[node.step.second].push_back(&node.useOfSecond);
    }
    return numUses;
}

}  // namespace

void encodeFormulas(const BatchCircuit& circuit, Encoded& encoded) {
    encoded.shape.numVariables = circuit.numVariables;
    encoded.shape.numSteps = static_cast<int>(circuit.formulas.size());
    std::vector<FormulaNode>& nodes = encoded.nodes;
    std::vector<int> levels(circuit.numVariables, 0);
    for (int number = 0; number < circuit.numVariables; number++) nodes.push_back({{}, number});
    int highestLevel = 0;
    for (const FormulaStep& step : circuit.formulas) {
        const int numOperands = kernels::numOperands(step);
        nodes.push_back({step, static_cast<int>(nodes.size())});
        levels.push_back(1 +
                         std::max(numOperands > 0 ? levels[step.first] : 0, numOperands > 1 ? levels[step.second] : 0));
        highestLevel = std::max(highestLevel, levels.back());
    }
    if (encoded.shape.wantsGradients) encoded.shape.numUses = placeUses(nodes, circuit.numVariables, encoded.factors);

    std::ranges::sort(nodes, {}, [&](const FormulaNode& node) { return std::pair{levels[node.number], node.number}; });
    encoded.shape.numLevels = highestLevel + 1;
    encoded.levelStarts.assign(highestLevel + 2, 0);
    for (const int level : levels) encoded.levelStarts[level + 1]++;
    std::partial_sum(encoded.levelStarts.begin(), encoded.levelStarts.end(), encoded.levelStarts.begin());
}

}  // namespace quest::gpu::batch
