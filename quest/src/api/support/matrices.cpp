#include "api/support/matrices.hpp"

#include "core/backend/ranks.hpp"

namespace quest::api {

namespace {

/// Makes a record that holds one rank's share of 2^(bitsPerQubit * numQubits) elements.
std::unique_ptr<Record> newRecord(const char* name, int numQubits, int bitsPerQubit, bool isOnGpu,
                                  int numRankBits = 0) {
    checkAlways(numQubits >= 1, "The number of qubits is {}. Make it at least 1.", numQubits);
    auto record = std::make_unique<Record>();
    record->elements =
        ElementArray(std::exp2(static_cast<double>(numQubits) * bitsPerQubit - numRankBits), isOnGpu, name);
    return record;
}

template <typename Handle>
Handle enrolled(std::unique_ptr<Record> record, const Handle& handle) {
    record->handle = handle;
    enrol(std::move(record));
    return handle;
}

template <typename Square>
Square describeSquare(Record& record, int numQubits, Index numRows) {
    record.rows = record.elements.rows(numRows);
    Square matrix{};
    matrix.numQubits = numQubits;
    matrix.numRows = numRows;
    matrix.wasGpuSynced = &record.flags.wasSynced;
    matrix.cpuElems = record.rows.data();
    matrix.cpuElemsFlat = record.elements.host();
    matrix.gpuElemsFlat = record.elements.device();
    return matrix;
}

template <typename Diagonal>
Diagonal describeDiagonal(Record& record, int numQubits) {
    Diagonal matrix{};
    matrix.numQubits = numQubits;
    matrix.numElems = powerOfTwo(numQubits);
    matrix.isApproxUnitary = &record.flags.isUnitary;
    matrix.isApproxHermitian = &record.flags.isHermitian;
    matrix.isApproxNonZero = &record.flags.isNonZero;
    matrix.isStrictlyNonNegative = &record.flags.isNonNegative;
    matrix.wasGpuSynced = &record.flags.wasSynced;
    matrix.cpuElems = record.elements.host();
    matrix.gpuElems = record.elements.device();
    return matrix;
}

}  // namespace

CompMatr allocateCompMatr(int numQubits) {
    auto record = newRecord("CompMatr", numQubits, 2, environment::current().isGpuAccelerated);
    auto matrix = describeSquare<CompMatr>(*record, numQubits, powerOfTwo(numQubits));
    matrix.isApproxUnitary = &record->flags.isUnitary;
    matrix.isApproxHermitian = &record->flags.isHermitian;
    return enrolled(std::move(record), matrix);
}

DiagMatr allocateDiagMatr(int numQubits) {
    auto record = newRecord("DiagMatr", numQubits, 1, environment::current().isGpuAccelerated);
    const auto matrix = describeDiagonal<DiagMatr>(*record, numQubits);
    return enrolled(std::move(record), matrix);
}

FullStateDiagMatr allocateFullStateDiagMatr(int numQubits, environment::Request request) {
    const RegisterSpec spec = environment::deploy(numQubits, false, request, nativePrecision, std::nullopt);
    std::unique_ptr<Record> record;
    const ranks::Alone alone(spec.numRankBits == 0);
    ranks::agree(
        [&] { record = newRecord("FullStateDiagMatr", numQubits, 1, spec.device == Device::gpu, spec.numRankBits); });
    auto matrix = describeDiagonal<FullStateDiagMatr>(*record, numQubits);
    matrix.isGpuAccelerated = spec.device == Device::gpu ? 1 : 0;
    matrix.isMultithreaded = spec.isMultithreaded ? 1 : 0;
    matrix.isDistributed = spec.numRankBits > 0 ? 1 : 0;
    matrix.numElemsPerNode = matrix.numElems >> spec.numRankBits;
    return enrolled(std::move(record), matrix);
}

Index firstOwnElement(const FullStateDiagMatr& matrix) {
    return matrix.isDistributed != 0 ? ranks::own() * matrix.numElemsPerNode : 0;
}

SuperOp allocateSuperOp(int numQubits) {
    auto record = newRecord("superoperator", numQubits, 4, environment::current().isGpuAccelerated);
    const auto op = describeSquare<SuperOp>(*record, numQubits, powerOfTwo(2 * numQubits));
    return enrolled(std::move(record), op);
}

KrausMap allocateKrausMap(int numQubits, int numOperators) {
    KrausMap map{};
    map.superop = allocateSuperOp(numQubits);
    filled(map.superop, [&] {
        checkAlways(numOperators >= 1, "The number of Kraus operators is {}. Give at least 1.", numOperators);
        const Index size = powerOfTwo(numQubits);
        const double numRows = static_cast<double>(size) * numOperators;
        checkFits(numRows * static_cast<double>(size * sizeof(qcomp) + 2 * sizeof(qcomp*)), Device::cpu, "KrausMap");

        auto record = std::make_unique<Record>();
        record->elements = ElementArray(numRows * static_cast<double>(size), false, "KrausMap");
        record->rows = record->elements.rows(size);
        for (int k = 0; k < numOperators; k++) record->matrices.push_back(&record->rows[k * size]);
        map = {numQubits, numOperators, size, record->matrices.data(), map.superop, &record->flags.isCptp};
        enrolled(std::move(record), map);
    });
    return map;
}

}  // namespace quest::api
