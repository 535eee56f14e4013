#include "cli/parameter_sets.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <cmath>
#include <numeric>

#include "cli/json.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "cli/terminal.hpp"

namespace quest::cli {

namespace {

/// The names differ, so they are appended: to look each up would take quadratic time.
Json objectOf(std::span<const std::string> names, std::span<const double> numbers) {
    Json::object_t object;
    for (std::size_t k = 0; k < names.size(); k++) object.emplace_back(names[k], numbers[k]);
    return object;
}

Json objectOf(ShotCounts counts) {
    Json::object_t object;
    for (qindex k = 0; k < counts.numOutcomes; k++)
        object.emplace_back(getShotOutcome(counts, k), getShotCount(counts, k));
    return object;
}

/// The library checks that the circuit has them.
std::vector<int> qubitsListedIn(const std::string& text, Circuit circuit) {
    constexpr std::size_t maxQubits = 20;
    std::vector<int> qubits;
    if (text == "all") {
        qubits.resize(getCircuitNumQubits(circuit));
        std::iota(qubits.begin(), qubits.end(), 0);
    }
    for (std::size_t start = 0; text != "all" && start <= text.size();) {
        const std::size_t end = std::min(text.find(',', start), text.size());
        const auto read = std::from_chars(text.data() + start, text.data() + end, qubits.emplace_back());
        if (read.ec != std::errc() || read.ptr != text.data() + end)
            throw BadInput(fmt::format("--probabilities takes 'all' or qubits such as 0,2, but was given '{}'.", text));
        start = end + 1;
    }
    if (qubits.size() > maxQubits)
        throw BadInput(
            fmt::format("--probabilities would print a column for each outcome of {} qubits. List at most {}.",
                        qubits.size(), maxQubits));
    return qubits;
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
    if (arguments.probabilities) qubits_ = qubitsListedIn(*arguments.probabilities, circuit);
    if (arguments.observableFiles.size() > 1)
        for (const std::string& path : arguments.observableFiles)
            observables_.push_back(createSparsePauliSumFromTextFile(path.c_str()));
}

ParameterSets::~ParameterSets() {
    for (const SparsePauliSum observable : observables_) destroySparsePauliSum(observable);
    for (const ShotCounts counts : counts_) destroyShotCounts(counts);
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
    try {
        run();
    } catch (const BadInput& refusal) {
        if (std::string_view(refusal.what()).find("in set ") == std::string_view::npos) throw;
        const bool hasGaps = table_.rows.back() - table_.rows.front() >= table_.rows.size();
        throw BadInput(fmt::format("{}\nSet 0 is row {} of {}{}.", refusal.what(), table_.rows.front(),
                                   arguments_.setsFile.value_or(""), hasGaps ? ", whose blank rows are not sets" : ""));
    }
    if (!isFirstRank()) return;
    if (arguments_.isJson)
        printJson();
    else
        printCsv();
}

std::span<const double> ParameterSets::rowOf(const std::vector<double>& numbers, qindex set) const {
    const std::size_t size = numbers.size() / table_.rows.size();
    return std::span(numbers).subspan(set * size, size);
}

/// Of the probabilities, with the first of the qubits rightmost.
std::vector<std::string> ParameterSets::outcomes() const {
    std::vector<std::string> texts(rowOf(probabilities_, 0).size());
    for (std::size_t k = 0; k < texts.size(); k++) texts[k] = fmt::format("{:0{}b}", k, qubits_.size());
    return texts;
}

void ParameterSets::run() {
    const std::size_t numObservables = arguments_.observableFiles.size();
    energies_.resize(numSets() * numObservables);
    if (arguments_.wantsGradient) jacobians_.resize(table_.values.size() * numObservables);
    if (!qubits_.empty()) probabilities_.resize(numSets() << qubits_.size());
    std::vector<ShotCounts> counts(energies_.empty() && probabilities_.empty() ? numSets() : 0);

    const auto addressOf = [](auto& list) { return list.empty() ? nullptr : list.data(); };
    CircuitBatch batch{};
    batch.numSets = numSets();
    batch.values = table_.values.data();
    batch.observables = addressOf(observables_);
    batch.numObservables = std::ssize(observables_);
    batch.qubits = addressOf(qubits_);
    batch.numQubits = static_cast<int>(qubits_.size());
    batch.mayWriteEarly = true;
    batch.expectations = addressOf(energies_);
    batch.jacobians = addressOf(jacobians_);
    batch.probabilities = addressOf(probabilities_);
    batch.counts = addressOf(counts);
    withProgressBar(arguments_, options_, "Simulating", [&] { return runCircuitBatch(circuit_, options_, &batch); });
    counts_ = std::move(counts);
}

/// No name, number or outcome has a comma or a quote in it.
void ParameterSets::printCsv() const {
    std::vector<std::string> headings = variables_;
    const std::size_t numObservables = arguments_.observableFiles.size();
    const auto numberOf = [&](std::size_t k) { return numObservables == 1 ? "" : fmt::format("[{}]", k); };
    for (std::size_t k = 0; k < numObservables; k++) headings.push_back("expectation" + numberOf(k));
    for (std::size_t k = 0; k < numObservables && arguments_.wantsGradient; k++)
        for (const std::string& variable : variables_)
            headings.push_back(fmt::format("d{}/d{}", numberOf(k), variable));
    for (const std::string& outcome : outcomes()) headings.push_back("p(" + outcome + ")");
    if (!counts_.empty()) headings.emplace_back("counts");
    fmt::print("{}", fmt::join(headings, ","));

    for (qindex set = 0; set < numSets(); set++) {
        fmt::print("\n{}", fmt::join(rowOf(table_.values, set), ","));
        for (const std::vector<double>* numbers : {&energies_, &jacobians_, &probabilities_})
            if (!numbers->empty()) fmt::print(",{}", fmt::join(rowOf(*numbers, set), ","));
        for (qindex k = 0; !counts_.empty() && k < counts_[set].numOutcomes; k++)
            fmt::print("{}{}={}", k == 0 ? "," : "|", getShotOutcome(counts_[set], k), getShotCount(counts_[set], k));
    }
    fmt::print("\n");
}

/// There may be millions of sets, so they are streamed.
void ParameterSets::printJson() const {
    fmt::print("{{\n  \"version\": {},\n  \"file\": {},\n  \"sets\": [", textOf(WARPQUEST_VERSION_STRING),
               textOf(arguments_.file));
    const std::vector<std::string> outcomeTexts = outcomes();
    for (qindex set = 0; set < numSets(); set++) {
        Json record{{"values", objectOf(variables_, rowOf(table_.values, set))}};
        const auto add = [&](const std::string& key, Json list) {
            if (!list.empty())
                record[observables_.empty() ? key : key + "s"] = std::move(observables_.empty() ? list[0] : list);
        };
        add("expectation", rowOf(energies_, set));
        Json gradients = Json::array();
        for (auto rest = rowOf(jacobians_, set); !rest.empty(); rest = rest.subspan(variables_.size()))
            gradients.push_back(objectOf(variables_, rest));
        add("gradient", std::move(gradients));
        if (!probabilities_.empty()) record["probabilities"] = objectOf(outcomeTexts, rowOf(probabilities_, set));
        if (!counts_.empty()) record["counts"] = objectOf(counts_[set]);
        fmt::print("{}\n    {}", set == 0 ? "" : ",", record.dump());
    }
    fmt::print("\n  ]\n}}\n");
}

}  // namespace quest::cli
