#include "quest/include/qureg.h"

#include "api/c_complex.hpp"
#include "api/support/boundary.hpp"
#include "api/support/check_arguments.hpp"
#include "api/support/check_registers.hpp"
#include "api/support/handles.hpp"
#include "core/state/environment.hpp"
#include "core/state/initialisations.hpp"
#include "quest/include/experimental.h"
#include "quest/include/single_precision.h"

using namespace quest;
using namespace quest::api;

namespace {

Qureg create(int numQubits, int isDensMatr, environment::Request request = {}, Precision precision = nativePrecision) {
    const RegisterSpec spec = environment::deploy(numQubits, isDensMatr != 0, request, precision);
    checkIfValidating(isDensMatr == 0 || isDensMatr == 1,
                      "isDensMatr is {}. Pass 0 for a state vector, or 1 for a density matrix.", isDensMatr);
    auto created = std::make_unique<Register>(spec);
    state::setClassical(*created, 0);
    return publish(std::move(created));
}

std::unique_ptr<Register> cloneOf(const Qureg& qureg) {
    const Locked source(qureg);
    environment::requireLive();
    auto clone = std::make_unique<Register>(source->spec());
    state::setToClone(*clone, *source);
    return clone;
}

environment::Request everyDeployment() {
    const environment::State& offered = environment::current();
    return {offered.isDistributed ? 1 : 0, offered.isGpuAccelerated ? 1 : 0, offered.isMultithreaded ? 1 : 0};
}

using Copy = void (Register::*)(Index, Index);

void syncRange(const Qureg& qureg, Index start, Index count, Copy copy) {
    const Locked target(qureg);
    if (count == 0) {
        target->synchronise();
        return;
    }
    checkRange(start, count, 0, target->numLocalAmps(), "amplitude");
    ((*target).*copy)(start, count);
    if (count == qureg.numAmpsPerNode) target->marks().clear();
}

void checkReadable(const Register& source, Index start, Index count) {
    checkStateVector(source);
    checkRange(start, count, 0, source.numAmps(), "amplitude");
}

qcomp vectorAmplitude(const Qureg& qureg, Index index) {
    const Locked source(qureg);
    checkStateVector(*source);
    checkIndex(index, qureg.numAmps, "basis state");
    return qcomp(state::amplitudeAt(*source, index));
}

qcomp densityAmplitude(const Qureg& qureg, Index row, Index column) {
    const Locked source(qureg);
    checkDensityMatrix(*source);
    const Index size = powerOfTwo(qureg.numQubits);
    checkIndex(row, size, "row");
    checkIndex(column, size, "column");
    return qcomp(state::amplitudeAt(*source, row + size * column));
}

}  // namespace

Qureg createQureg(int numQubits) {
    return call(__func__, [&] { return create(numQubits, 0); });
}

Qureg createDensityQureg(int numQubits) {
    return call(__func__, [&] { return create(numQubits, 1); });
}

Qureg createForcedQureg(int numQubits) {
    return call(__func__, [&] { return create(numQubits, 0, everyDeployment()); });
}

Qureg createForcedDensityQureg(int numQubits) {
    return call(__func__, [&] { return create(numQubits, 1, everyDeployment()); });
}

Qureg createCustomQureg(int numQubits, int isDensMatr, int useDistrib, int useGpuAccel, int useMultithread) {
    return call(__func__, [&] { return create(numQubits, isDensMatr, {useDistrib, useGpuAccel, useMultithread}); });
}

Qureg createSinglePrecisionQureg(int numQubits, int isDensMatr, int useDistrib, int useGpuAccel, int useMultithread) {
    return call(__func__, [&] {
        return create(numQubits, isDensMatr, {useDistrib, useGpuAccel, useMultithread}, Precision::fp32);
    });
}

Qureg createCloneQureg(Qureg qureg) {
    return call(__func__, [&] { return publish(cloneOf(qureg)); });
}

void destroyQureg(Qureg qureg) {
    call(__func__, [&] { destroy(qureg); });
}

void syncQuregToGpu(Qureg qureg) {
    call(__func__, [&] { syncRange(qureg, 0, qureg.numAmpsPerNode, &Register::copyToDevice); });
}

void syncQuregFromGpu(Qureg qureg) {
    call(__func__, [&] { syncRange(qureg, 0, qureg.numAmpsPerNode, &Register::copyToHost); });
}

void syncSubQuregToGpu(Qureg qureg, qindex localStartInd, qindex numLocalAmps) {
    call(__func__, [&] { syncRange(qureg, localStartInd, numLocalAmps, &Register::copyToDevice); });
}

void syncSubQuregFromGpu(Qureg qureg, qindex localStartInd, qindex numLocalAmps) {
    call(__func__, [&] { syncRange(qureg, localStartInd, numLocalAmps, &Register::copyToHost); });
}

qcomp getQuregAmp(Qureg qureg, qindex index) {
    return call(__func__, [&] { return vectorAmplitude(qureg, index); });
}

qcomp getDensityQuregAmp(Qureg qureg, qindex row, qindex column) {
    return call(__func__, [&] { return densityAmplitude(qureg, row, column); });
}

void getQuregAmps(qcomp* outAmps, Qureg qureg, qindex startInd, qindex numAmps) {
    call(__func__, [&] {
        const Locked source(qureg);
        checkReadable(*source, startInd, numAmps);
        if (numAmps > 0) state::readAmplitudes(*source, startInd, numAmps, nonNull(outAmps, "outAmps"));
    });
}

std::vector<qcomp> getQuregAmps(Qureg qureg, qindex startInd, qindex numAmps) {
    return call(__func__, [&] {
        const Locked source(qureg);
        checkReadable(*source, startInd, numAmps);
        std::vector<qcomp> amps(numAmps);
        if (numAmps > 0) state::readAmplitudes(*source, startInd, numAmps, amps.data());
        return amps;
    });
}

void getDensityQuregAmps(qcomp** outAmps, Qureg qureg, qindex startRow, qindex startCol, qindex numRows,
                         qindex numCols) {
    call(__func__, [&] {
        const Locked source(qureg);
        const state::Block block{startRow, startCol, numRows, numCols};
        checkBlock(*source, block);
        checkRowPointers(outAmps, numRows, "outAmps");
        state::readBlock(*source, block, outAmps);
    });
}

std::vector<std::vector<qcomp>> getDensityQuregAmps(Qureg qureg, qindex startRow, qindex startCol, qindex numRows,
                                                    qindex numCols) {
    return call(__func__, [&] {
        const Locked source(qureg);
        const state::Block block{startRow, startCol, numRows, numCols};
        checkBlock(*source, block);
        std::vector<std::vector<qcomp>> amps(numRows, std::vector<qcomp>(numCols));
        std::vector<qcomp*> rows(numRows);
        std::ranges::transform(amps, rows.begin(), [](auto& row) { return row.data(); });
        state::readBlock(*source, block, rows.data());
        return amps;
    });
}

// The forms that C programs call: see c_complex.hpp.
namespace quest::c_forms {

extern "C" CComplex getQuregAmp(Qureg qureg, qindex index) {
    return toC(call(__func__, [&] { return vectorAmplitude(qureg, index); }));
}

extern "C" CComplex getDensityQuregAmp(Qureg qureg, qindex row, qindex column) {
    return toC(call(__func__, [&] { return densityAmplitude(qureg, row, column); }));
}

}  // namespace quest::c_forms
