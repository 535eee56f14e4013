#include "core/operations/trotter.hpp"

#include <cmath>
#include <numeric>

#include "core/base/checks.hpp"
#include "core/base/output.hpp"
#include "core/operations/gates.hpp"

namespace quest::trotter {

namespace {

/// A formula of this order has 5^19 steps.
constexpr int maxOrder = 40;

struct Expansion {
    std::span<const PauliTerm> terms;
    std::vector<Index> sequence;
    Controls controls;
    const std::function<void(Operation)>& emit;

    void factor(Index k, Complex angle) const {
        const Complex rotation = Real{-2} * angle * terms[k].weight;
        if (rotation.imag() != 0)
            emit(gates::pauliRotation(terms[k].string, rotation, controls));
        else if (rotation.real() != 0)
            emit(gates::pauliRotation(terms[k].string, rotation.real(), controls));
    }

    void step(int order, Complex angle) const {
        if (order == 1) {
            for (const Index k : sequence) factor(k, angle);
        } else if (order == 2) {
            step(1, angle / Real{2});
            for (std::size_t k = sequence.size(); k-- > 0;) factor(sequence[k], angle / Real{2});
        } else {
            const Real p = 1 / (4 - std::pow(Real{4}, 1 / Real(order - 1)));
            for (const Real share : {p, p, 1 - 4 * p, p, p}) step(order - 2, share * angle);
        }
    }
};

/// The term's complex conjugate, moved to the column qubits.
PauliTerm onColumns(const PauliTerm& term, int numQubits) {
    const auto [x, z] = term.string;
    return {{x << numQubits, z << numQubits}, hasOddParity(x & z) ? -std::conj(term.weight) : std::conj(term.weight)};
}

PauliTerm product(const PauliTerm& a, const PauliTerm& b) {
    const PauliMasks string{a.string.x ^ b.string.x, a.string.z ^ b.string.z};
    const Complex weight = a.weight * b.weight * a.string.phase() * b.string.phase() * std::conj(string.phase());
    return {string, hasOddParity(a.string.z & b.string.x) ? -weight : weight};
}

void appendJump(std::vector<PauliTerm>& generator, const Jump& jump, int numQubits) {
    const auto& [rate, terms] = jump;
    Real squaredNorm = 0;
    for (const PauliTerm& outer : terms) {
        squaredNorm += std::norm(outer.weight);
        const PauliTerm column = onColumns({outer.string, rate * outer.weight}, numQubits);
        for (const PauliTerm& row : terms) generator.push_back(product(column, row));
    }

    // -(rate / 2) L^dagger L, in which each pair of terms and its adjoint make one real term.
    const std::size_t first = generator.size();
    generator.push_back({{}, -rate / 2 * squaredNorm});
    for (std::size_t m = 0; m < terms.size(); m++)
        for (std::size_t n = 0; n < m; n++) {
            const PauliTerm pair = product({terms[m].string, std::conj(terms[m].weight)}, terms[n]);
            generator.push_back({pair.string, -rate * pair.weight.real()});
        }
    const std::size_t last = generator.size();
    for (std::size_t k = first; k < last; k++) generator.push_back(onColumns(generator[k], numQubits));
}

}  // namespace

void expand(std::span<const PauliTerm> hamiltonian, Complex angle, Formula formula, Controls controls,
            const std::function<void(std::span<Index>)>& shuffle, const std::function<void(Operation)>& emit) {
    if (angle == Complex{}) return;
    checkAlways(formula.order <= maxOrder, "A Trotter formula of order {} would never finish. The limit is {}.",
                formula.order, maxOrder);

    Expansion expansion{hamiltonian, std::vector<Index>(hamiltonian.size()), controls, emit};
    std::iota(expansion.sequence.begin(), expansion.sequence.end(), 0);
    for (int repetition = 0; repetition < formula.numRepetitions; repetition++) {
        if (formula.shufflesTerms) shuffle(expansion.sequence);
        expansion.step(formula.order, angle / Real(formula.numRepetitions));
    }
}

std::vector<PauliTerm> lindbladian(std::span<const PauliTerm> hamiltonian, std::span<const Jump> jumps, int numQubits,
                                   std::size_t maxBytes) {
    auto numTerms = static_cast<double>(2 * hamiltonian.size());
    for (const Jump& jump : jumps) {
        const auto size = static_cast<double>(jump.terms.size());
        numTerms += size * size + size * (size - 1) + 2;
    }
    const double bytes = numTerms * (sizeof(PauliTerm) + sizeof(Index));
    checkAlways(
        bytes < static_cast<double>(maxBytes),
        "The Lindbladian has {:.4g} terms and needs {}, more than this machine's memory. Use shorter jump operators.",
        numTerms, formatBytes(bytes));

    std::vector<PauliTerm> generator;
    generator.reserve(static_cast<std::size_t>(numTerms));
    for (const PauliTerm& term : hamiltonian) {
        generator.push_back({term.string, Complex(0, -1) * term.weight});
        generator.push_back(onColumns(generator.back(), numQubits));
    }
    for (const Jump& jump : jumps) appendJump(generator, jump, numQubits);
    return generator;
}

}  // namespace quest::trotter
