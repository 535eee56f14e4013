#include "api/catalogue/arguments.hpp"

#include <algorithm>

namespace quest::test {

namespace {

/// Shows up in a result if the library reads what it should have overwritten, or should have copied earlier.
constexpr qreal junk = 777;

void append(oracle::Vector& all, const oracle::Vector& more) { all.insert(all.end(), more.begin(), more.end()); }

}  // namespace

Arguments::Arguments(const Function& function, const Inputs& inputs, Qureg target, const Deployment& operands)
    : traits(function.traits),
      qureg(target),
      targets(inputs.targets),
      controls(inputs.controls),
      states(inputs.states),
      outcomes(inputs.outcomes),
      str(toPauliStr(inputs.string)),
      rates(inputs.rates.begin(), inputs.rates.end()),
      axis(inputs.axis.begin(), inputs.axis.end()),
      numJumps(static_cast<int>(inputs.jumps.size())),
      order(inputs.order),
      repetitions(inputs.repetitions),
      angle(static_cast<qreal>(inputs.angle)),
      probability(static_cast<qreal>(inputs.probability)),
      exponent(inputs.exponent),
      weight(inputs.weight),
      flag(inputs.flag),
      index(static_cast<qindex>(inputs.index)),
      column(static_cast<qindex>(inputs.column)),
      numAmps(std::ssize(inputs.elements)),
      numRows(std::ssize(inputs.matrix)),
      numColumns(inputs.matrix.empty() ? 0 : std::ssize(inputs.matrix[0])),
      amps(toQcomps(inputs.elements)),
      rows(toQcomps(inputs.matrix)),
      rowPointers(pointersTo(rows)) {
    createMatrices(inputs, operands);
    createChannels(inputs);
    if (function.has(takes::pauliSum)) sum = createSum(inputs.sum);
    for (const oracle::PauliSum& jump : inputs.jumps) jumps.push_back(createSum(jump));

    if (function.has(takes::otherInput | takes::otherOutput)) {
        other = operands.create(inputs.other.numQubits, inputs.other.isDensityMatrix);
        cleanUps.emplace_back([made = other] { destroyQureg(made); });
        loadOutOfOrder(other, inputs.other, other.numQubits / 2, 0);
    }
    if (function.has(does::draw)) setQuESTSeeds({inputs.seed});
}

void Arguments::createMatrices(const Inputs& inputs, const Deployment& operands) {
    const bool isSingleTarget = inputs.targets.size() == 1;
    if ((traits & takes::smallDense) != 0) {
        if (isSingleTarget) compMatr1 = getCompMatr1(rows);
        if (!isSingleTarget) compMatr2 = getCompMatr2(rows);
    } else if ((traits & takes::smallDiagonal) != 0) {
        if (isSingleTarget) diagMatr1 = getDiagMatr1(amps);
        if (!isSingleTarget) diagMatr2 = getDiagMatr2(amps);
    } else if ((traits & takes::heapDense) != 0) {
        compMatr = createInlineCompMatr(targets.count, rows);
        cleanUps.emplace_back([made = compMatr] {
            std::fill_n(made.cpuElemsFlat, made.numRows * made.numRows, junk);
            destroyCompMatr(made);
        });
    } else if ((traits & takes::heapDiagonal) != 0) {
        diagMatr = createInlineDiagMatr(targets.count, amps);
        cleanUps.emplace_back([made = diagMatr] {
            std::fill_n(made.cpuElems, made.numElems, junk);
            destroyDiagMatr(made);
        });
    } else if ((traits & takes::fullState) != 0) {
        fullMatr = createCustomFullStateDiagMatr(qureg.numQubits, operands.isDistributed ? 1 : 0,
                                                 operands.isGpu ? 1 : 0, operands.isMultithreaded ? 1 : 0);
        setFullStateDiagMatr(fullMatr, 0, amps);
        cleanUps.emplace_back([made = fullMatr] {
            std::fill_n(made.cpuElems, made.numElemsPerNode, junk);
            destroyFullStateDiagMatr(made);
        });
    }
}

void Arguments::createChannels(const Inputs& inputs) {
    if ((traits & takes::krausMap) != 0) {
        std::vector<std::vector<std::vector<qcomp>>> matrices;
        matrices.reserve(inputs.krausOperators.size());
        for (const oracle::Matrix& matrix : inputs.krausOperators) matrices.push_back(toQcomps(matrix));
        krausMap = createInlineKrausMap(targets.count, static_cast<int>(matrices.size()), matrices);
        cleanUps.emplace_back([made = krausMap] {
            std::fill_n(made.superop.cpuElemsFlat, made.superop.numRows * made.superop.numRows, junk);
            destroyKrausMap(made);
        });
    } else if ((traits & takes::superOp) != 0) {
        superOp = createInlineSuperOp(targets.count, rows);
        cleanUps.emplace_back([made = superOp] {
            std::fill_n(made.cpuElemsFlat, made.numRows * made.numRows, junk);
            destroySuperOp(made);
        });
    }
}

PauliStrSum Arguments::createSum(const oracle::PauliSum& terms) {
    const PauliStrSum made = toPauliStrSum(terms);
    cleanUps.emplace_back([made] {
        std::fill_n(made.coeffs, made.numTerms, junk);
        destroyPauliStrSum(made);
    });
    return made;
}

Arguments::~Arguments() { destroyOperands(); }

void Arguments::destroyOperands() {
    for (const auto& cleanUp : cleanUps) cleanUp();
    cleanUps.clear();
}

qreal* Arguments::realOutput(std::size_t count) {
    reals_.assign(count, junk);
    return reals_.data();
}

qcomp* Arguments::ampOutput() {
    hasAmpOutput_ = true;
    std::fill(amps.begin(), amps.end(), junk);
    return amps.data();
}

qcomp** Arguments::rowOutput() {
    hasRowOutput_ = true;
    for (std::vector<qcomp>& row : rows) std::fill(row.begin(), row.end(), junk);
    return rowPointers.data();
}

void Arguments::keep(int value) { returned_.emplace_back(value); }
void Arguments::keep(qindex value) { returned_.emplace_back(value); }
void Arguments::keep(qreal value) { returned_.emplace_back(value); }
void Arguments::keep(qcomp value) { returned_.emplace_back(value); }
void Arguments::keep(const std::vector<qreal>& values) { append(returned_, {values.begin(), values.end()}); }
void Arguments::keep(const std::vector<qcomp>& values) { append(returned_, {values.begin(), values.end()}); }

void Arguments::keep(const std::vector<std::vector<qcomp>>& values) {
    for (const std::vector<qcomp>& row : values) keep(row);
}

void Arguments::keep(Qureg created) {
    if (created.numQubits == 0) return;  // It was refused, and the handler returned.
    created_ = created;
    cleanUps.emplace_back([created] { destroyQureg(created); });
}

oracle::Vector Arguments::results() const {
    oracle::Vector all = returned_;
    append(all, {reals_.begin(), reals_.end()});
    if (hasAmpOutput_) append(all, {amps.begin(), amps.end()});
    if (hasRowOutput_)
        for (const std::vector<qcomp>& row : rows) append(all, {row.begin(), row.end()});
    if (created_.numQubits > 0) append(all, amplitudesOf(created_));
    if ((traits & takes::otherOutput) != 0) append(all, amplitudesOf(other));
    return all;
}

}  // namespace quest::test
