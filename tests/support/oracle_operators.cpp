#include "support/oracle_operators.hpp"

#include <algorithm>
#include <cmath>

namespace quest::oracle {

namespace {

/// Applies `inner` to each set of amplitudes whose indices differ only in the targets.
Vector onEachBlock(const Vector& vector, const Qubits& targets, const Operator& inner) {
    std::vector<std::size_t> offsets(dimension(targets.size()));
    for (std::size_t k = 0; k < offsets.size(); ++k) offsets[k] = scatterBits(k, targets);

    Vector result(vector.size());
    Vector block(offsets.size());
    for (std::size_t base = 0; base < vector.size(); ++base) {
        if ((base & offsets.back()) != 0) continue;
        for (std::size_t k = 0; k < offsets.size(); ++k) block[k] = vector.at(base + offsets[k]);
        const Vector changed = inner(block);
        for (std::size_t k = 0; k < offsets.size(); ++k) result[base + offsets[k]] = changed.at(k);
    }
    return result;
}

}  // namespace

Qubits firstQubits(int count) { return otherQubits(count, {}); }

Qubits otherQubits(int numQubits, const Qubits& listed) {
    Qubits others;
    for (int qubit = 0; qubit < numQubits; ++qubit)
        if (std::count(listed.begin(), listed.end(), qubit) == 0) others.push_back(qubit);
    return others;
}

std::size_t gatherBits(std::size_t index, const Qubits& qubits) {
    std::size_t value = 0;
    for (std::size_t k = 0; k < qubits.size(); ++k) value |= ((index >> qubits[k]) & 1U) << k;
    return value;
}

std::size_t scatterBits(std::size_t value, const Qubits& qubits) {
    std::size_t index = 0;
    for (std::size_t k = 0; k < qubits.size(); ++k) index |= ((value >> k) & 1U) << qubits[k];
    return index;
}

std::size_t fromBits(const Bits& bits) {
    std::size_t value = 0;
    for (std::size_t k = 0; k < bits.size(); ++k) value |= static_cast<std::size_t>(bits[k]) << k;
    return value;
}

Operator dense(const Matrix& matrix, const Qubits& targets) {
    return [=](const Vector& vector) {
        return onEachBlock(vector, targets, [&](const Vector& block) { return product(matrix, block); });
    };
}

Operator diagonal(const Vector& elements, const Qubits& targets) {
    return [=](Vector vector) {
        for (std::size_t k = 0; k < vector.size(); ++k) vector[k] *= elements.at(gatherBits(k, targets));
        return vector;
    };
}

Operator projector(const Qubits& qubits, std::size_t outcome) {
    return diagonal(basisVector(dimension(qubits.size()), outcome), qubits);
}

Operator fourier(const Qubits& targets, bool isInverse) {
    const int sign = isInverse ? -1 : 1;
    return [=](const Vector& vector) {
        return onEachBlock(vector, targets, [&](const Vector& block) { return fourierTransform(block, sign); });
    };
}

Operator controlled(const Operator& op, const Qubits& controls, const Bits& states) {
    const std::size_t wanted = states.empty() ? dimension(controls.size()) - 1 : fromBits(states);
    return [=](const Vector& vector) {
        Vector result = op(vector);
        for (std::size_t k = 0; k < vector.size(); ++k)
            if (gatherBits(k, controls) != wanted) result[k] = vector[k];
        return result;
    };
}

Operator sequence(const std::vector<Operator>& operators) {
    return [=](Vector vector) {
        for (const Operator& op : operators) vector = op(vector);
        return vector;
    };
}

PauliString repeatedPauli(int code, const Qubits& targets) {
    PauliString string(*std::max_element(targets.begin(), targets.end()) + 1);
    for (const int target : targets) string[target] = code;
    return string;
}

// Each column of a Pauli matrix has one non-zero element, so each basis state goes to just one other.
Operator pauliString(const PauliString& string) {
    return [=](const Vector& vector) {
        Vector result(vector.size());
        for (std::size_t from = 0; from < vector.size(); ++from) {
            std::size_t to = from;
            Complex amp = vector[from];
            for (std::size_t qubit = 0; qubit < string.size(); ++qubit) {
                const bool isOne = ((from >> qubit) & 1U) != 0;
                if (string[qubit] == 1 || string[qubit] == 2) to ^= dimension(qubit);
                if (string[qubit] == 2) amp *= isOne ? -i : i;
                if (string[qubit] == 3 && isOne) amp = -amp;
            }
            result.at(to) = amp;
        }
        return result;
    };
}

Operator pauliSum(const PauliSum& sum) {
    return [=](const Vector& vector) {
        Vector result(vector.size());
        for (const PauliTerm& term : sum)
            result = weightedSum(1, result, term.coefficient, pauliString(term.string)(vector));
        return result;
    };
}

Operator pauliExponential(const PauliString& string, Complex x) {
    return [cosine = std::cos(x), sine = std::sin(x), pauli = pauliString(string)](const Vector& vector) {
        return weightedSum(cosine, vector, i * sine, pauli(vector));
    };
}

namespace matrices {

Matrix pauli(int code) {
    static const std::vector<Matrix> paulis = {
        {{1, 0}, {0, 1}}, {{0, 1}, {1, 0}}, {{0, -i}, {i, 0}}, {{1, 0}, {0, -1}}};
    return paulis.at(code);
}

Matrix hadamard() {
    const Real h = 1 / std::numbers::sqrt2_v<Real>;
    return {{h, h}, {h, -h}};
}

Matrix swap() { return {{1, 0, 0, 0}, {0, 0, 1, 0}, {0, 1, 0, 0}, {0, 0, 0, 1}}; }

Matrix sqrtSwap() {
    const Complex plus(0.5, 0.5);
    const Complex minus(0.5, -0.5);
    return {{1, 0, 0, 0}, {0, plus, minus, 0}, {0, minus, plus, 0}, {0, 0, 0, 1}};
}

Matrix phase(Real angle) { return {{1, 0}, {0, std::polar(1.0L, angle)}}; }

Matrix rotation(Real angle, Real axisX, Real axisY, Real axisZ) {
    const Real c = std::cos(angle / 2);
    const Real s = std::sin(angle / 2) / std::hypot(axisX, axisY, axisZ);
    return {{Complex(c, -s * axisZ), Complex(-s * axisY, -s * axisX)},
            {Complex(s * axisY, -s * axisX), Complex(c, s * axisZ)}};
}

}  // namespace matrices

}  // namespace quest::oracle
