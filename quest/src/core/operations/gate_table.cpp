#include "core/operations/gate_table.hpp"

#include <algorithm>
#include <numbers>

#include "core/operations/gates.hpp"

namespace quest {

namespace {

using Angles = std::span<const double>;
using enum Library;

constexpr Real pi = std::numbers::pi_v<Real>;
constexpr Real rootHalf = std::numbers::sqrt2_v<Real> / 2;
constexpr Complex i{0, 1};

Complex cis(Real angle) { return {std::cos(angle), std::sin(angle)}; }

/// A two-qubit gate that leaves |00> and |11> alone. The arguments are its matrix on |01> and |10>.
Operation hopping(Complex a, Complex b, Complex c, Complex d) {
    return Operation::dense({0, 1}, {1, 0, 0, 0, 0, a, b, 0, 0, c, d, 0, 0, 0, 0, 1});
}

Operation euler(Real theta, Real phi, Real lambda, Real phase = 0) {
    const Real c = std::cos(theta / 2);
    const Real s = std::sin(theta / 2);
    return Operation::dense(
        {0}, {c * cis(phase), -s * cis(phase + lambda), s * cis(phase + phi), c * cis(phase + phi + lambda)});
}

Operation planarRotation(Real angle, Real azimuth) {
    return gates::axisRotation(0, angle, {std::cos(azimuth), std::sin(azimuth), 0});
}

Operation identity(Angles /*unused*/) { return gates::phase(1, {}); }
Operation globalPhase(Angles a) { return gates::phase(cis(a[0]), {}); }
Operation hadamard(Angles /*unused*/) { return gates::hadamard(0); }
Operation u2(Angles a) { return euler(pi / 2, a[0], a[1]); }
Operation u3(Angles a) { return euler(a[0], a[1], a[2]); }
Operation version3U(Angles a) { return euler(a[0], a[1], a[2], a[0] / 2); }
Operation phasedU3(Angles a) { return euler(a[0], a[1], a[2], a[3]); }
Operation phaseShift(Angles a) { return gates::phase(cis(a[0]), Controls::allOnes(1)); }
Operation planar(Angles a) { return planarRotation(a[0], a[1]); }
Operation swap(Angles /*unused*/) { return Operation::swap(0, 1); }
Operation iSwap(Angles /*unused*/) { return hopping(0, i, i, 0); }
Operation phasedSwap(Angles a) { return hopping(0, cis(a[0]), cis(a[0]), 0); }
Operation gpi(Angles a) { return Operation::dense({0}, {0, cis(-a[0]), cis(a[0]), 0}); }
Operation gpi2(Angles a) { return planarRotation(pi / 2, a[0]); }

template <Mask x, Mask z>
Operation pauli(Angles /*unused*/) {
    return gates::pauliString({x, z});
}

template <Mask x, Mask z>
Operation rotation(Angles a) {
    return gates::pauliRotation({x, z}, Real{a[0]});
}

/// Z, S, T and their inverses. The phase is given in eighths of a turn, so that its zero parts are exact.
template <int eighths>
Operation fixedPhase(Angles /*unused*/) {
    const Complex factor = eighths == 4 ? Complex(-1) : (eighths % 2 == 0 ? gates::factorOfS : gates::factorOfT);
    return gates::phase(eighths > 0 ? factor : std::conj(factor), Controls::allOnes(1));
}

template <int sign>
Operation rootX(Angles /*unused*/) {
    return Operation::pauli({1, 0}, {0.5, 0.5 * sign}, {0.5, -0.5 * sign});
}

template <Mask outcome>
Operation phaseOn(Angles a) {
    return gates::phase(cis(a[0]), {3, outcome});
}

Operation xxPlusYy(Angles a) {
    const Real c = std::cos(a[0] / 2);
    const Complex s = -i * Real{std::sin(a[0] / 2)};
    return hopping(c, s * cis(-a[1]), s * cis(a[1]), c);
}

Operation xxMinusYy(Angles a) {
    const Real c = std::cos(a[0] / 2);
    const Complex s = -i * Real{std::sin(a[0] / 2)};
    return Operation::dense({0, 1}, {c, 0, 0, s * cis(-a[1]), 0, 1, 0, 0, 0, 0, 1, 0, s * cis(a[1]), 0, 0, c});
}

Operation xy(Angles a) { return xxPlusYy(std::array{-a[0], 0.0}); }

Operation doubleCx(Angles /*unused*/) {
    return Operation::dense({0, 1}, {1, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0, 0, 0, 0, 1, 0});
}

Operation echoedCrossResonance(Angles /*unused*/) {
    const Real r = rootHalf;
    const Complex s = i * r;
    return Operation::dense({0, 1}, {0, r, 0, s, r, 0, -s, 0, 0, s, 0, r, -s, 0, r, 0});
}

Operation molmerSorensen(Angles a) {
    const Real c = std::cos(a[2] / 2);
    const Complex s = -i * Real{std::sin(a[2] / 2)};
    const Complex sum = cis(a[0] + a[1]);
    const Complex difference = cis(a[0] - a[1]);
    return Operation::dense({1, 0},
                            {c, 0, 0, s / sum, 0, c, s / difference, 0, 0, s * difference, c, 0, s * sum, 0, 0, c});
}

/// What a relative-phase Toffoli does once its other controls hold: Z if its last control is 0, and Y if it is 1.
Operation relativeToffoli(Complex f) {
    return Operation::dense({0, 1}, {f, 0, 0, 0, 0, 0, 0, -i * f, 0, 0, -f, 0, 0, i * f, 0, 0});
}

Operation rccx(Angles /*unused*/) { return relativeToffoli(1); }
Operation rc3x(Angles /*unused*/) { return relativeToffoli(i); }

constexpr auto table = std::to_array<BuiltinGate>({
    {"U", language, 3, 0, 1, u3},
    {"U", version3, 3, 0, 1, version3U},
    {"CX", language, 0, 1, 1, pauli<1, 0>},
    {"gphase", language, 1, 0, 0, globalPhase},

    {"id", qiskit, 0, 0, 1, identity},
    {"u0", qiskit, 1, 0, 1, identity},
    {"delay", qiskit, 1, 0, 1, identity},
    {"x", qiskit, 0, 0, 1, pauli<1, 0>},
    {"y", qiskit, 0, 0, 1, pauli<1, 1>},
    {"z", qiskit, 0, 0, 1, fixedPhase<4>},
    {"h", qiskit, 0, 0, 1, hadamard},
    {"s", qiskit, 0, 0, 1, fixedPhase<2>},
    {"sdg", qiskit, 0, 0, 1, fixedPhase<-2>},
    {"t", qiskit, 0, 0, 1, fixedPhase<1>},
    {"tdg", qiskit, 0, 0, 1, fixedPhase<-1>},
    {"sx", qiskit, 0, 0, 1, rootX<1>},
    {"sxdg", qiskit, 0, 0, 1, rootX<-1>},
    {"rx", qiskit, 1, 0, 1, rotation<1, 0>},
    {"ry", qiskit, 1, 0, 1, rotation<1, 1>},
    {"rz", qiskit, 1, 0, 1, rotation<0, 1>},
    {"r", qiskit, 2, 0, 1, planar},
    {"p", qiskit, 1, 0, 1, phaseShift},
    {"phase", qiskit, 1, 0, 1, phaseShift},
    {"u1", qiskit, 1, 0, 1, phaseShift},
    {"u2", qiskit, 2, 0, 1, u2},
    {"u3", qiskit, 3, 0, 1, u3},
    {"u", qiskit, 3, 0, 1, u3},
    {"cx", qiskit, 0, 1, 1, pauli<1, 0>},
    {"cy", qiskit, 0, 1, 1, pauli<1, 1>},
    {"cz", qiskit, 0, 1, 1, fixedPhase<4>},
    {"ch", qiskit, 0, 1, 1, hadamard},
    {"cs", qiskit, 0, 1, 1, fixedPhase<2>},
    {"csdg", qiskit, 0, 1, 1, fixedPhase<-2>},
    {"csx", qiskit, 0, 1, 1, rootX<1>},
    {"crx", qiskit, 1, 1, 1, rotation<1, 0>},
    {"cry", qiskit, 1, 1, 1, rotation<1, 1>},
    {"crz", qiskit, 1, 1, 1, rotation<0, 1>},
    {"cp", qiskit, 1, 1, 1, phaseShift},
    {"cphase", qiskit, 1, 1, 1, phaseShift},
    {"cu1", qiskit, 1, 1, 1, phaseShift},
    {"cu3", qiskit, 3, 1, 1, u3},
    {"cu", qiskit, 4, 1, 1, phasedU3},
    {"swap", qiskit, 0, 0, 2, swap},
    {"iswap", qiskit, 0, 0, 2, iSwap},
    {"dcx", qiskit, 0, 0, 2, doubleCx},
    {"ecr", qiskit, 0, 0, 2, echoedCrossResonance},
    {"rxx", qiskit, 1, 0, 2, rotation<3, 0>},
    {"ryy", qiskit, 1, 0, 2, rotation<3, 3>},
    {"rzz", qiskit, 1, 0, 2, rotation<0, 3>},
    {"rzx", qiskit, 1, 0, 2, rotation<2, 1>},
    {"xx_plus_yy", qiskit, 2, 0, 2, xxPlusYy},
    {"xx_minus_yy", qiskit, 2, 0, 2, xxMinusYy},
    {"ccx", qiskit, 0, 2, 1, pauli<1, 0>},
    {"ccz", qiskit, 0, 2, 1, fixedPhase<4>},
    {"cswap", qiskit, 0, 1, 2, swap},
    {"rccx", qiskit, 0, 1, 2, rccx},
    {"rc3x", qiskit, 0, 2, 2, rc3x},
    {"c3x", qiskit, 0, 3, 1, pauli<1, 0>},
    {"c3sqrtx", qiskit, 0, 3, 1, rootX<1>},
    {"c4x", qiskit, 0, 4, 1, pauli<1, 0>},

    {"i", braket, 0, 0, 1, identity},
    {"si", braket, 0, 0, 1, fixedPhase<-2>},
    {"ti", braket, 0, 0, 1, fixedPhase<-1>},
    {"v", braket, 0, 0, 1, rootX<1>},
    {"vi", braket, 0, 0, 1, rootX<-1>},
    {"phaseshift", braket, 1, 0, 1, phaseShift},
    {"prx", braket, 2, 0, 1, planar},
    {"gpi", braket, 1, 0, 1, gpi},
    {"gpi2", braket, 1, 0, 1, gpi2},
    {"cnot", braket, 0, 1, 1, pauli<1, 0>},
    {"cv", braket, 0, 1, 1, rootX<1>},
    {"cphaseshift", braket, 1, 1, 1, phaseShift},
    {"cphaseshift00", braket, 1, 0, 2, phaseOn<0>},
    {"cphaseshift01", braket, 1, 0, 2, phaseOn<2>},
    {"cphaseshift10", braket, 1, 0, 2, phaseOn<1>},
    {"pswap", braket, 1, 0, 2, phasedSwap},
    {"xy", braket, 1, 0, 2, xy},
    {"xx", braket, 1, 0, 2, rotation<3, 0>},
    {"yy", braket, 1, 0, 2, rotation<3, 3>},
    {"zz", braket, 1, 0, 2, rotation<0, 3>},
    {"ms", braket, 3, 0, 2, molmerSorensen},
    {"ccnot", braket, 0, 2, 1, pauli<1, 0>},
});

}  // namespace

std::span<const BuiltinGate> builtinGates() { return table; }

int findBuiltinGate(std::string_view name) {
    const auto* const found = std::ranges::find(table, name, &BuiltinGate::name);
    return found == table.end() ? -1 : static_cast<int>(found - table.begin());
}

int findVersion3U() {
    return static_cast<int>(std::ranges::find(table, version3, &BuiltinGate::library) - table.begin());
}

std::vector<std::string_view> aliasesOf(int position) {
    const BuiltinGate& gate = table.at(position);
    std::vector<std::string_view> names;
    for (const BuiltinGate& other : table)
        if (other.make == gate.make && other.numParameters == gate.numParameters &&
            other.numControls == gate.numControls)
            names.push_back(other.name);
    return names;
}

}  // namespace quest
