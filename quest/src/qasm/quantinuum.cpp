#include "qasm/quantinuum.hpp"

#include <fmt/format.h>

namespace quest::circuit {

std::string quantinuumGates() {
    return "gate U1q(theta, phi) a { r(theta, phi) a; }\n"
           "gate Rz(lambda) a { rz(lambda) a; }\n"
           "gate RZZ(theta) a, b { rzz(theta) a, b; }\n"
           "gate ZZ a, b { rzz(pi / 2) a, b; }\n"
           "gate Rxxyyzz(alpha, beta, gamma) a, b { rxx(alpha) a, b; ryy(beta) a, b; rzz(gamma) a, b; }\n"
           // Quantinuum declares this gate, but does not say what it does.
           "opaque Rxxyyzz_zphase(alpha, beta, gamma, first, second) a, b;\n";
}

std::string quantinuumDirectives() {
    constexpr int maxOperands = 20;
    std::string text = "gate sleep(seconds) a { }\n";
    std::string operands = "a1";
    for (int count = 2; count <= maxOperands; count++) {
        operands += fmt::format(", a{}", count);
        text += fmt::format("gate order{0} {1} {{ }}\ngate group{0} {1} {{ }}\n", count, operands);
    }
    return text;
}

}  // namespace quest::circuit
