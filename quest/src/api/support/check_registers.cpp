#include "api/support/check_registers.hpp"

#include "api/support/check_arguments.hpp"

namespace quest::api {

void checkStateVector(const Register& target) {
    checkAlways(!target.isDensityMatrix(), "A state vector is needed, but the Qureg is a density matrix.");
}

void checkDensityMatrix(const Register& target) {
    checkAlways(target.isDensityMatrix(),
                "A density matrix is needed, but the Qureg is a state vector. Create it with createDensityQureg.");
}

void checkSameSize(const Register& a, const Register& b) {
    checkAlways(a.numQubits() == b.numQubits(), "The Quregs have {} and {} qubits. Make their sizes equal.",
                a.numQubits(), b.numQubits());
}

void checkSameDevice(const Register& a, const Register& b) {
    checkAlways(a.spec().device == b.spec().device,
                "Only one of the Quregs is on the GPU. Deploy them alike, with createCustomQureg or createCloneQureg.");
}

void checkDistributedAlike(const Register& host, const Register& operand) {
    checkAlways(
        host.isDistributed() == operand.isDistributed() ||
            (host.isDistributed() && host.isDensityMatrix() != operand.isDensityMatrix()),
        "Only one of the Quregs is distributed. Deploy them alike, with createCustomQureg or createCloneQureg.");
}

void checkFitsOnRank(const Register& target, int numTargets) {
    checkIfValidating(
        !target.isDistributed() || numTargets <= target.spec().numLocalBits(),
        "The operator mixes 2^{} amplitudes, but each rank holds only 2^{}. Use fewer ranks, or more qubits.",
        numTargets, target.spec().numLocalBits());
}

void checkSameShape(const Register& a, const Register& b) {
    checkSameSize(a, b);
    checkAlways(a.isDensityMatrix() == b.isDensityMatrix(),
                "One Qureg is a state vector and another a density matrix. Make them of one kind.");
    checkDistributedAlike(a, b);
}

void checkSameLayout(const Register& a, const Register& b) {
    checkSameShape(a, b);
    checkSameDevice(a, b);
}

void checkBlock(const Register& density, const state::Block& block) {
    checkDensityMatrix(density);
    const Index size = powerOfTwo(density.numQubits());
    checkRange(block.firstRow, block.numRows, 1, size, "row");
    checkRange(block.firstColumn, block.numColumns, 1, size, "column");
}

Mask checkTrace(const Register& density, const int* qubits, int count, Listed listed) {
    checkAlways(density.isDensityMatrix(),
                "A density matrix is needed, but the Qureg is a state vector. Use calcReducedDensityMatrixElems.");
    const Mask mask = checkTargets(density, qubits, count);
    checkAlways(count < density.numQubits(),
                "All {} qubits are listed. Trace out at least one, and retain at least one.", count);
    const Mask tracedOut = listed == Listed::tracedOut ? mask : lowBits(density.numQubits()) & ~mask;
    const int numLeft = density.numQubits() - countBits(tracedOut);
    checkAlways(numLeft >= density.spec().numRankBits,
                "{} qubits would remain, but each rank must hold a column. Retain at least {}, or use fewer ranks.",
                numLeft, density.spec().numRankBits);
    return tracedOut;
}

Real epsilonFor(const Register& source) {
    constexpr Real singleEpsilon = 1e-5;
    const bool isCoarse = source.spec().precision != nativePrecision;
    return isCoarse ? std::max(validation::epsilon(), singleEpsilon) : validation::epsilon();
}

Real realPartOf(Complex value, Real epsilon, const char* name) {
    if (validation::isNumeric())
        checkIfValidating(
            std::abs(value.imag()) <= 100 * epsilon,
            "The {} is {}{:+}i, which is not real, so the state or the operator is not Hermitian. Use a function "
            "that returns a qcomp, or raise the validation epsilon.",
            name, value.real(), value.imag());
    return value.real();
}

}  // namespace quest::api
