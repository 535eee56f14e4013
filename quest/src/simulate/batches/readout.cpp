#include "simulate/batches/readout.hpp"

#include "circuit/basis_tracker.hpp"
#include "simulate/run.hpp"
#include "simulate/run_record.hpp"
#include "simulate/shots/draws.hpp"

namespace quest::circuit {

namespace {

std::vector<OutputBit> outputBitsOf(const BoundProgram& bound, std::span<const int> places) {
    // A qubit that is measured before anything acts on it gives 0, whatever follows.
    BasisTracker basis(bound.program.numQubits);
    const auto outputOf = [&](int qubit, int measurement) {
        return OutputBit{basis.isZero(qubit) ? -1 : places[qubit], false, measurement, bound.noise.readoutOf(qubit)};
    };
    std::vector<OutputBit> measured;
    Machine machine = bound.start();
    while (machine.next().kind != Event::Kind::finished) {
        const Event& event = machine.current();
        if (event.kind == Event::Kind::measure)
            measured.push_back(outputOf(event.qubits[0], static_cast<int>(measured.size())));
        else
            basis.forget(event.qubits);
    }

    std::vector<OutputBit> bits;
    if (measuresEveryQubit(bound.program))
        for (int qubit = 0; qubit < bound.program.numQubits; qubit++) bits.push_back(outputOf(qubit, qubit));
    else
        for (const Value& value : machine.outputBits())
            bits.push_back(value.kind == Kind::measuredBit ? measured[value.integer]
                                                           : OutputBit{.value = value.integer != 0});
    return bits;
}

}  // namespace

bool Readout::suits(const Program& program) {
    return program.bases.empty() && program.snapshots.empty() && program.readoutErrors.empty();
}

Readout::Readout(const BoundProgram& bound, std::span<const int> places, bool recordsShots)
    : program_(&bound.program),
      model_(registerSizesOf(bound.program)),
      sampler_(outputBitsOf(bound, places), model_),
      recordsShots_(recordsShots) {}

std::uint64_t Readout::keyOf(std::uint64_t seed) { return streamAtEnd(seed, 0)(); }

Counts Readout::countsOf(std::span<const Index> samples, std::uint64_t seed) const {
    const Index numShots = std::ssize(samples);
    RandomStream random = streamAtEnd(seed, 0);
    Tally tally{
        .counts = model_, .expectation = ShotMean(), .ruleUses = {}, .keepsEndings = recordsShots_, .endings = model_};
    tally.addHistory({0, numShots}, sampler_.count(samples, numShots, random, {}));
    tally.counts.merge();
    if (recordsShots_)
        tally.counts.setRecord(
            std::make_shared<RunRecord>(RecordKeeper(*program_, {}, model_, numShots, seed, true).finish(tally)));
    return std::move(tally.counts);
}

}  // namespace quest::circuit
