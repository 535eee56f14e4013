#include "tuning/workloads.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

#include "core/base/checks.hpp"

namespace quest::tuning {

namespace {

using Qubits = std::array<int, 3>;

struct GateList {
    std::vector<WorkloadGate> gates;

    void add(std::string_view name, Qubits qubits, std::array<double, 3> angles = {}) {
        gates.push_back({&builtinGates()[findBuiltinGate(name)], qubits, angles});
    }
};

/// The Mersenne Twister's `init_by_array` for one word, as a seed sequence. Python's `random.Random(seed)` is seeded
/// in the same way, which lets a script give another simulator the same circuit.
struct PythonSeed {
    using result_type = std::uint32_t;
    result_type seed;

    template <typename Iterator>
    void generate(Iterator begin, Iterator end) const {
        constexpr result_type size = std::mt19937::state_size;
        std::array<result_type, size> state{19650218};
        const auto mixedBefore = [&](result_type i) { return state[i - 1] ^ (state[i - 1] >> 30); };
        for (result_type i = 1; i < size; i++) state[i] = 1812433253 * mixedBefore(i) + i;
        for (result_type step = 0; step < 2 * size - 1; step++) {
            const result_type i = 1 + step % (size - 1);
            state[i] = step < size ? (state[i] ^ (mixedBefore(i) * 1664525)) + seed
                                   : (state[i] ^ (mixedBefore(i) * 1566083941)) - i;
            if (i == size - 1) state[0] = state[i];
        }
        state[0] = 0x80000000;
        std::copy_n(state.begin(), end - begin, begin);
    }
};

class Random {
public:
    explicit Random(PythonSeed seed) : engine_(seed) {}

    double fraction() {
        const double high = std::ldexp(static_cast<double>(engine_() >> 5), -27);
        return high + std::ldexp(static_cast<double>(engine_() >> 6), -53);
    }

    double angle() { return 2 * std::numbers::pi * fraction(); }

    std::array<double, 3> eulerAngles() { return {angle(), angle(), angle()}; }

    std::vector<double> fractions(int count) {
        std::vector<double> values(count);
        for (double& value : values) value = fraction();
        return values;
    }

    /// Disjoint pairs that cover the qubits. One qubit is left out if their number is odd.
    std::vector<Qubits> matching(int numQubits) {
        const std::vector<double> keys = fractions(numQubits);
        std::vector<int> shuffled(numQubits);
        std::iota(shuffled.begin(), shuffled.end(), 0);
        std::ranges::sort(shuffled, {}, [&](int qubit) { return keys[qubit]; });
        std::vector<Qubits> pairs;
        for (int i = 1; i < numQubits; i += 2) pairs.push_back({shuffled[i - 1], shuffled[i]});
        return pairs;
    }

private:
    std::mt19937 engine_;
};

void fourierTransform(GateList& circuit, int n, Random& /*random*/) {
    for (int high = n - 1; high >= 0; high--) {
        circuit.add("h", {high});
        for (int gap = 1; gap <= high; gap++)
            circuit.add("cp", {high - gap, high}, {std::ldexp(std::numbers::pi, -gap)});
    }
    for (int low = 0, high = n - 1; low < high; low++, high--) circuit.add("swap", {low, high});
}

/// Qubits fill the rows of a square. CZs join even columns to the next, then odd ones, then likewise the rows.
void randomGrid(GateList& circuit, int n, Random& random) {
    const int side = static_cast<int>(std::ceil(std::sqrt(n)));
    for (int cycle = 0; cycle < 20; cycle++) {
        for (int q = 0; q < n; q++) circuit.add("u3", {q}, random.eulerAngles());
        const int stride = cycle % 4 < 2 ? 1 : side;
        for (int q = 0; q + stride < n; q++) {
            const int line = q / stride % side;
            if (line % 2 == cycle % 2 && line + 1 < side) circuit.add("cz", {q, q + stride});
        }
    }
}

/// Three CNOTs between general rotations make a general two-qubit unitary.
void quantumVolume(GateList& circuit, int n, Random& random) {
    for (int layer = 0; layer < 10; layer++) {
        for (const Qubits& pair : random.matching(n)) {
            for (int round = 0; round < 4; round++) {
                if (round > 0) circuit.add("cx", pair);
                for (const int q : {pair[0], pair[1]}) circuit.add("u3", {q}, random.eulerAngles());
            }
        }
    }
}

/// MaxCut on a ring with random chords.
void qaoa(GateList& circuit, int n, Random& random) {
    const std::vector<Qubits> chords = random.matching(n);
    for (int round = 0; round < 5; round++) {
        const double cost = random.angle();
        const double mixer = random.angle();
        for (int q = 0; q < n; q++) circuit.add("rzz", {q, (q + 1) % n}, {cost});
        for (const Qubits& chord : chords) circuit.add("rzz", chord, {cost});
        for (int q = 0; q < n; q++) circuit.add("rx", {q}, {mixer});
    }
}

/// Trotter steps of an XYZ chain in a random field.
void heisenbergChain(GateList& circuit, int n, Random& random) {
    const std::vector<double> field = random.fractions(n);
    for (int step = 0; step < 10; step++) {
        for (const int first : {0, 1}) {
            for (int q = first; q + 1 < n; q += 2) {
                circuit.add("rxx", {q, q + 1}, {0.2});
                circuit.add("ryy", {q, q + 1}, {0.3});
                circuit.add("rzz", {q, q + 1}, {0.4});
            }
        }
        for (int q = 0; q < n; q++) circuit.add("rz", {q}, {field[q]});
    }
}

void variationalAnsatz(GateList& circuit, int n, Random& random) {
    for (int layer = 0; layer < 10; layer++) {
        for (int q = 0; q < n; q++)
            for (const char* rotation : {"ry", "rz"}) circuit.add(rotation, {q}, {random.angle()});
        for (int q = 1; q < n; q++) circuit.add("cx", {q - 1, q});
    }
}

/// Cuccaro's adder, four times. Qubit 0 carries in, the last carries out, and the addends alternate between them.
void rippleAdder(GateList& circuit, int n, Random& /*random*/) {
    const int top = (n - 2) / 2 * 2;
    for (int addition = 0; addition < 4; addition++) {
        for (int a = 2; a <= top; a += 2) {
            circuit.add("cx", {a, a - 1});
            circuit.add("cx", {a, a - 2});
            circuit.add("ccx", {a - 2, a - 1, a});
        }
        circuit.add("cx", {top, n - 1});
        for (int a = top; a >= 2; a -= 2) {
            circuit.add("ccx", {a - 2, a - 1, a});
            circuit.add("cx", {a, a - 2});
            circuit.add("cx", {a - 2, a - 1});
        }
    }
}

struct Generator {
    const char* name;
    void (*build)(GateList& circuit, int numQubits, Random& random);
};

constexpr auto generators = std::to_array<Generator>({
    {"qft", fourierTransform},
    {"grid", randomGrid},
    {"volume", quantumVolume},
    {"qaoa", qaoa},
    {"heisenberg", heisenbergChain},
    {"ansatz", variationalAnsatz},
    {"adder", rippleAdder},
});

}  // namespace

std::vector<const char*> workloadNames() {
    std::vector<const char*> names(generators.size());
    std::ranges::transform(generators, names.begin(), &Generator::name);
    return names;
}

std::vector<WorkloadGate> generateWorkload(std::string_view name, int numQubits, std::uint32_t seed) {
    const auto* found = std::ranges::find(generators, name, &Generator::name);
    checkAlways(found != generators.end(), "There is no workload named '{}'. getQuESTWorkloadName gives the names.",
                name);
    checkAlways(numQubits >= minWorkloadQubits && numQubits < maxIndexBits,
                "The number of qubits is {}. Make it from {} to {}.", numQubits, minWorkloadQubits, maxIndexBits - 1);
    GateList circuit;
    Random random(PythonSeed{seed});
    found->build(circuit, numQubits, random);
    return std::move(circuit.gates);
}

std::vector<Operation> workloadOperations(std::string_view name, int numQubits, std::uint32_t seed) {
    std::vector<Operation> operations;
    for (const auto& [kind, qubits, angles] : generateWorkload(name, numQubits, seed)) {
        BitMap targets;
        for (int k = 0; k < kind->numTargets; k++) targets.assign(k, qubits[kind->numControls + k]);
        Controls& controls = operations.emplace_back(relabelled(kind->make(angles), targets)).controls;
        const Mask ones = Targets(qubits.data(), kind->numControls).mask();
        controls = {controls.mask | ones, controls.values | ones};
    }
    return operations;
}

}  // namespace quest::tuning
