#include "simulate/cones/cone_sum.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/output.hpp"
#include "core/base/philox.hpp"
#include "simulate/batches/query.hpp"

namespace quest::circuit::cones {

namespace {

std::string labelOf(const SparseSum& sum, Index term) {
    constexpr Index maxFactors = 6;
    const Index first = sum.starts[term];
    const Index end = std::min<Index>(sum.starts[term + 1], first + maxFactors);
    std::string label;
    for (Index k = first; k < end; k++)
        label += fmt::format("{}{}{}", k > first ? " " : "", sum.paulis[k], sum.qubits[k]);
    return end < sum.starts[term + 1] ? label + " ..." : label;
}

class ConeSum {
public:
    ConeSum(const Batch& query, const Division& division, const ConeVariables& variables, const RunOptions& options)
        : query_(query), division_(division), variables_(variables), options_(options) {}

    RunResult run() {
        const std::size_t size = query_.numSets * query_.observables.size();
        std::fill_n(query_.energies, size, 0.0);
        if (query_.errors != nullptr) std::fill_n(query_.errors, size, 0.0);
        RunResult widest;
        for (number_ = 0; number_ < std::ssize(division_.groups); number_++) {
            RunResult found = runGroup(division_.groups[number_]);
            if (number_ == 0) widest = std::move(found);
        }
        const auto isGate = [](const Step& step) { return step.event.kind == Event::Kind::gate; };
        widest.numGates = std::ranges::count_if(division_.steps, isGate);
        widest.counts = {};
        return widest;
    }

private:
    RunResult runGroup(const TermGroup& group) {
        if (group.cone.qubits.size() > maxConeQubits) refuseWidth(group, false);
        const ConeProgram cone =
            writeCone(query_.program, division_.steps, division_.finder, query_.observables, group);
        try {
            return runCone(cone, optionsFor(cone));
        } catch (const CircuitError& error) {
            if (error.fault() == Fault::memory) refuseWidth(group, optionsFor(cone).method == Method::densityMatrix);
            const auto* const located = dynamic_cast<const SourceError*>(&error);
            if (located == nullptr || located->instruction() >= cone.locations.size()) throw;
            query_.program.sources.fail(cone.locations[located->instruction()], located->cause(), error.fault());
        }
    }

    [[nodiscard]] RunOptions optionsFor(const ConeProgram& cone) const {
        RunOptions options = options_;
        options.noise.reset();
        const bool mustBeExact = cone.program.numQubits <= maxQubitsForExactNoise || query_.gradients != nullptr;
        if (!cone.isMixed)
            options.method = Method::automatic;
        else if (options.method == Method::automatic && mustBeExact)
            options.method = Method::densityMatrix;
        if (!cone.isMixed || options.method == Method::densityMatrix) options.numShots = 1;
        if (options.onProgress)
            options.onProgress = [this](RunPhase phase, double fraction) {
                const double numDone = static_cast<double>(number_) + fraction;
                return options_.onProgress(phase, numDone / static_cast<double>(division_.groups.size()));
            };
        return options;
    }

    RunResult runCone(const ConeProgram& cone, const RunOptions& options) {
        const bool isSampled = cone.isMixed && options.method != Method::densityMatrix;
        const Variables variables(cone.program);
        const InputValues inputs(cone.program.inputs.size());
        Batch own{.program = cone.program,
                  .variables = variables,
                  .inputs = inputs,
                  .numSets = cone.nodes.empty() && !isSampled ? 1 : query_.numSets,
                  .observables = cone.observables};
        const std::size_t size = own.numSets * cone.observables.size();
        energies_.resize(size);
        errors_.assign(size, 0);
        own.energies = energies_.data();
        if (isSampled) own.errors = errors_.data();
        if (isSampled && (query_.seeds != nullptr || options.seed)) own.seeds = seeds();
        if (!cone.nodes.empty()) {
            variables_.read(cone, values_);
            own.values = values_.data();
        }
        const bool hasSlopes = query_.gradients != nullptr && !cone.nodes.empty();
        if (hasSlopes) {
            slopes_.resize(values_.size());
            own.gradients = slopes_.data();
            if (query_.weights != nullptr) own.weights = weightsFor(cone);
        }

        RunResult result = runQuery(own, options).value_or(RunResult{});
        addEnergies(cone, own.numSets);
        if (hasSlopes) variables_.addSlopes(cone, slopes_);
        return result;
    }

    /// Each cone draws apart from the others, so that their errors add in squares.
    const unsigned long long* seeds() {
        seeds_.resize(query_.numSets);
        for (Index set = 0; set < query_.numSets; set++)
            seeds_[set] =
                philox(query_.seeds != nullptr ? query_.seeds[set] : options_.seed.value_or(0), number_, 0).low;
        return seeds_.data();
    }

    const double* weightsFor(const ConeProgram& cone) {
        weights_.clear();
        for (Index set = 0; set < query_.numSets; set++)
            for (const Index observable : cone.observableNumbers)
                weights_.push_back(query_.weights[(set * std::ssize(query_.observables)) + observable]);
        return weights_.data();
    }

    /// A cone that ran once serves every set.
    void addEnergies(const ConeProgram& cone, Index numRows) const {
        const Index width = std::ssize(cone.observableNumbers);
        for (Index set = 0; set < query_.numSets; set++)
            for (Index k = 0; k < width; k++) {
                const Index from = (std::min(set, numRows - 1) * width) + k;
                const Index to = (set * std::ssize(query_.observables)) + cone.observableNumbers[k];
                query_.energies[to] += energies_[from];
                if (query_.errors != nullptr && errors_[from] != 0)
                    query_.errors[to] = std::hypot(query_.errors[to], errors_[from]);
            }
    }

    [[noreturn]] void refuseWidth(const TermGroup& group, bool isDensityMatrix) const {
        const auto width = static_cast<int>(group.cone.qubits.size());
        const bool isPair = query_.gradients != nullptr;
        const int numBits =
            (isDensityMatrix ? 2 * width : width) + (isPair ? 1 : 0) + lowestBit(bytesPerAmplitude(options_.precision));
        const auto [observable, term] = group.terms.front();
        throw CircuitError(
            Fault::memory,
            fmt::format(
                "The term {} of {} depends on a light cone of {} qubits, which does not fit in memory: {}{} would "
                "take {}. Use fewer layers of gates, or terms on fewer qubits.",
                labelOf(*query_.observables[observable], term),
                query_.observables.size() == 1 ? "the observable" : fmt::format("observable {}", observable), width,
                isDensityMatrix ? "its density matrix" : "its state", isPair ? " and the gradient's copy" : "",
                numBits < maxIndexBits ? formatBytes(std::exp2(numBits)) : fmt::format("2^{} bytes", numBits)));
    }

    const Batch& query_;
    const Division& division_;
    const ConeVariables& variables_;
    const RunOptions& options_;
    Index number_ = 0;  ///< Of the cone that is under way.

    std::vector<double> values_;
    std::vector<double> weights_;
    std::vector<unsigned long long> seeds_;
    std::vector<double> energies_;
    std::vector<double> errors_;
    std::vector<double> slopes_;
};

}  // namespace

RunResult sumOverCones(const Batch& query, const Division& division, const ConeVariables& variables,
                       const RunOptions& options) {
    return ConeSum(query, division, variables, options).run();
}

}  // namespace quest::circuit::cones
