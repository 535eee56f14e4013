#include <cmath>

#include "io/pauli_text.hpp"
#include "target.hpp"

namespace quest::fuzz {

/// Refuses only a text that every form refuses.
void consume(const std::string& text) {
    using enum paulis::Form;
    bool isAccepted = false;
    for (const paulis::Form form : {dense, reversed, indexed, either}) {
        try {
            for (const PauliTerm& term : paulis::parse(text, form, "fuzz"))
                check(std::isfinite(term.weight.real()) && std::isfinite(term.weight.imag()), "weights are finite");
            isAccepted = true;
        } catch (const InputError&) {
            if (form == either && !isAccepted) throw;
        }
    }
}

}  // namespace quest::fuzz
