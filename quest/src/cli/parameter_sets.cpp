#include "cli/parameter_sets.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "cli/json.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "cli/terminal.hpp"
#include "quest/include/gradients.h"

namespace quest::cli {

namespace {

/// The names differ, so they are appended: to look each up would take quadratic time.
Json objectOf(std::span<const std::string> names, std::span<const double> numbers) {
    Json::object_t object;
    for (std::size_t k = 0; k < names.size(); k++) object.emplace_back(names[k], numbers[k]);
    return object;
}

void checkNoVariableIsGiven(const RunArguments& arguments, Circuit circuit) {
    for (int k = 0; k < getCircuitNumParams(circuit); k++)
        for (const auto& [name, value] : arguments.parameters)
            if (name == getCircuitParamName(circuit, k) && getCircuitParamNumVariables(circuit, k) > 0)
                throw BadInput(
                    fmt::format("With --params, every real input comes from the file. Remove --param {0}={1}, "
                                "and give '{0}' a column.",
                                name, value));
}

/// A column of labels or remarks is harmless, but one that was meant for an input must not be passed over.
void noteUnusedColumn(const std::string& heading, Circuit circuit) {
    const std::string name = heading.substr(0, heading.find('['));
    for (int k = 0; k < getCircuitNumParams(circuit); k++)
        if (name == getCircuitParamName(circuit, k))
            throw BadInput(
                fmt::format("The column '{}' of --params is not a real variable of the circuit. {}.", heading,
                            getCircuitParamNumVariables(circuit, k) > 0 ? "Remove it, or declare a larger array"
                                                                        : "Give that input with --param"));
    if (isFirstRank()) fmt::print(stderr, "quest: Skipping the column '{}', which names no variable.\n", heading);
}

}  // namespace

ParameterSets::ParameterSets(const RunArguments& arguments, Circuit circuit, CircuitOptions options,
                             std::string_view text)
    : arguments_(arguments), circuit_(circuit), options_(options) {
    for (qindex k = 0; k < getCircuitNumVariables(circuit); k++)
        variables_.emplace_back(getCircuitVariableName(circuit, k));
    if (variables_.empty()) throw BadInput("--params needs a circuit with a real input, such as 'input float theta;'.");
    checkNoVariableIsGiven(arguments, circuit);
    table_ = parseValuesTable(text, arguments.setsFile.value_or(""), variables_);
    for (const std::string& heading : table_.unusedHeadings) noteUnusedColumn(heading, circuit);
}

bool ParameterSets::areWorthGpu() const {
    // A CPU updates about this many amplitudes while the GPU's driver starts. Each variable is at least one gate.
    constexpr double minUpdates = 2e10;
    const double updates = std::ldexp(static_cast<double>(table_.values.size()), getCircuitNumQubits(circuit_));
    if (arguments_.useGpuAccel == 1 || updates > minUpdates) return true;
    setCircuitValues(options_, table_.values.data(), std::ssize(variables_));
    try {
        return isCircuitWorthGpu(circuit_, options_);
    } catch (const BadInput&) {
        return false;  // The run reports the fault, and names its set.
    }
}

void ParameterSets::runAndPrint() {
    if (arguments_.observableFile)
        findEnergies();
    else
        findCounts();
    if (!isFirstRank()) return;
    if (arguments_.isJson)
        printJson();
    else
        printCsv();
}

std::span<const double> ParameterSets::rowOf(const std::vector<double>& numbers, qindex set) const {
    return std::span(numbers).subspan(set * variables_.size(), variables_.size());
}

void ParameterSets::findEnergies() {
    const double* const values = table_.values.data();
    energies_.resize(numSets());
    if (arguments_.wantsGradient) gradients_.resize(table_.values.size());
    withProgressBar(options_, "Simulating", [&] {
        if (arguments_.wantsGradient)
            calcCircuitGradients(circuit_, options_, values, numSets(), energies_.data(), gradients_.data());
        else
            calcCircuitEnergies(circuit_, options_, values, numSets(), energies_.data());
    });
}

void ParameterSets::findCounts() {
    ProgressBar bar;
    for (qindex set = 0; set < numSets(); set++) {
        setCircuitValues(options_, rowOf(table_.values, set).data(), std::ssize(variables_));
        ShotCounts counts{};
        try {
            counts = runCircuit(circuit_, options_).counts;
        } catch (const BadInput& refusal) {
            throw BadInput(fmt::format("{}\nThe values were those of row {} of {}.", refusal.what(), table_.rows[set],
                                       arguments_.setsFile.value_or("")));
        }
        auto& outcomes = counts_.emplace_back();
        for (qindex k = 0; k < counts.numOutcomes; k++)
            outcomes.emplace_back(getShotOutcome(counts, k), getShotCount(counts, k));
        destroyShotCounts(counts);
        if (isFirstRank()) bar.update("Simulating", static_cast<double>(set + 1) / static_cast<double>(numSets()));
    }
}

/// No name, number or outcome has a comma or a quote in it.
void ParameterSets::printCsv() const {
    fmt::print("{},{}", fmt::join(variables_, ","), counts_.empty() ? "expectation" : "counts");
    if (arguments_.wantsGradient) fmt::print(",d/d{}", fmt::join(variables_, ",d/d"));
    for (qindex set = 0; set < numSets(); set++) {
        fmt::print("\n{},", fmt::join(rowOf(table_.values, set), ","));
        if (counts_.empty()) fmt::print("{}", energies_[set]);
        if (arguments_.wantsGradient) fmt::print(",{}", fmt::join(rowOf(gradients_, set), ","));
        for (std::size_t k = 0; !counts_.empty() && k < counts_[set].size(); k++)
            fmt::print("{}{}={}", k == 0 ? "" : "|", counts_[set][k].first, counts_[set][k].second);
    }
    fmt::print("\n");
}

/// There may be millions of sets, so they are streamed.
void ParameterSets::printJson() const {
    fmt::print("{{\n  \"version\": {},\n  \"file\": {},\n  \"sets\": [", textOf(WARPQUEST_VERSION_STRING),
               textOf(arguments_.file));
    for (qindex set = 0; set < numSets(); set++) {
        Json record{{"values", objectOf(variables_, rowOf(table_.values, set))}};
        if (counts_.empty())
            record["expectation"] = energies_[set];
        else
            record["counts"] = Json::object_t(counts_[set].begin(), counts_[set].end());
        if (arguments_.wantsGradient) record["gradient"] = objectOf(variables_, rowOf(gradients_, set));
        fmt::print("{}\n    {}", set == 0 ? "" : ",", record.dump());
    }
    fmt::print("\n  ]\n}}\n");
}

}  // namespace quest::cli
