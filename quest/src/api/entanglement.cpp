#include "quest/include/entanglement.h"

#include <algorithm>

#include "api/support/boundary.hpp"
#include "api/support/check_arguments.hpp"
#include "api/support/handles.hpp"
#include "core/state/entropies.hpp"
#include "core/state/reduced_matrices.hpp"

using namespace quest;
using namespace quest::api;

namespace {

qreal entropy(const Qureg& qureg, const int* qubits, int numQubits, Real order) {
    const Locked source(qureg);
    const Mask kept = checkTargets(*source, qubits, numQubits);
    checkAlways(order >= 0, "The order is {}. Make it 0 or more.", order);
    return static_cast<qreal>(state::entropyOf(*source, kept, order));
}

}  // namespace

void calcReducedDensityMatrixElems(qcomp* elems, Qureg qureg, const int* qubits, int numQubits) {
    call(__func__, [&] {
        const Locked source(qureg);
        checkTargets(*source, qubits, numQubits);
        qcomp* const out = nonNull(elems, "elems");
        const std::vector<Complex> matrix = state::reducedDensityMatrix(*source, std::span(qubits, numQubits));
        std::ranges::transform(matrix, out, [](Complex element) { return qcomp(element); });
    });
}

qreal calcVonNeumannEntropy(Qureg qureg, const int* qubits, int numQubits) {
    return call(__func__, [&] { return entropy(qureg, qubits, numQubits, 1); });
}

qreal calcRenyiEntropy(Qureg qureg, const int* qubits, int numQubits, qreal order) {
    return call(__func__, [&] { return entropy(qureg, qubits, numQubits, order); });
}
