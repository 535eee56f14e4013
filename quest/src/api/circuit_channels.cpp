/** @file
 * The channels of builder.h, which are checked once and then shared by any number of circuits.
 */
#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <utility>

#include "api/support/boundary.hpp"
#include "api/support/builder_objects.hpp"
#include "circuit/channel.hpp"

namespace {

using namespace quest;
using namespace quest::circuit;

api::HandleTable<Channel>& liveChannels() {
    return api::HandleTable<Channel>::instance("The CircuitChannel was destroyed, or was never created.");
}

template <typename... Arguments>
void check(bool condition, Fault fault, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    if (!condition) throw CircuitError(fault, fmt::format(format, std::forward<Arguments>(arguments)...));
}

void checkWidth(int numQubits, int maxWidth, const char* kind) {
    check(numQubits >= 1 && numQubits <= maxWidth, numQubits < 1 ? Fault::operand : Fault::limit,
          "A {} channel acts on 1 to {} qubits, but this has {}.", kind, maxWidth, numQubits);
}

/// Returns the letters of all the strings. `role` is what each string's number is called.
std::string_view checkedStrings(int numQubits, const char* paulis, const double* numbers, qindex numStrings,
                                const char* role) {
    checkWidth(numQubits, Limits().qubits, "Pauli");
    check(numStrings >= 0, Fault::operand, "The number of strings is {}. Make it at least 0.", numStrings);
    if (numStrings == 0) return {};
    check(paulis != nullptr && numbers != nullptr, Fault::operand,
          "The strings or their numbers are a null pointer. Give each string a {}.", role);
    for (qindex k = 0; k < numStrings; k++) {
        check(std::isfinite(numbers[k]) && numbers[k] >= 0, Fault::number,
              "The {} of string {} is {}. Make it finite and at least 0.", role, k, numbers[k]);
        for (int operand = 0; operand < numQubits; operand++) {
            const char letter = paulis[(k * numQubits) + operand];
            check(letter != '\0' && std::strchr("IXYZ", letter) != nullptr, Fault::operand,
                  "Letter {} of string {} is not one of I, X, Y and Z. Give each string {} such letters.", operand, k,
                  numQubits);
        }
    }
    return {paulis, static_cast<std::size_t>(numStrings * numQubits)};
}

}  // namespace

std::shared_ptr<const Channel> quest::circuit::channelOf(CircuitChannel channel) {
    return liveChannels().find(channel.handle);
}

CircuitChannel createKrausChannel(int numQubits, const qcomp* operators, qindex numOperators) {
    return api::call(__func__, [&] {
        checkWidth(numQubits, maxKrausWidth, "Kraus");
        check(numOperators >= 1, Fault::operand, "The number of operators is {}. Make it at least 1.", numOperators);
        check(operators != nullptr, Fault::operand, "The operators are a null pointer.");
        const Index size = powerOfTwo(2 * numQubits);
        std::vector<Matrix> matrices;
        matrices.reserve(numOperators);
        for (qindex k = 0; k < numOperators; k++)
            matrices.emplace_back(operators + (k * size), operators + ((k + 1) * size));
        return CircuitChannel{liveChannels().create(Channel::ofKraus(matrices))};
    });
}

CircuitChannel createPauliChannel(int numQubits, const char* paulis, const double* probabilities, qindex numStrings) {
    return api::call(__func__, [&] {
        const std::string_view letters = checkedStrings(numQubits, paulis, probabilities, numStrings, "probability");
        const std::span numbers(probabilities, numStrings);
        return CircuitChannel{liveChannels().create(Channel::ofPauliProbabilities(numQubits, letters, numbers))};
    });
}

CircuitChannel createPauliLindbladChannel(int numQubits, const char* paulis, const double* rates, qindex numStrings) {
    return api::call(__func__, [&] {
        const std::string_view letters = checkedStrings(numQubits, paulis, rates, numStrings, "rate");
        const std::span numbers(rates, numStrings);
        return CircuitChannel{liveChannels().create(Channel::ofPauliRates(numQubits, letters, numbers))};
    });
}

void destroyCircuitChannel(CircuitChannel channel) {
    api::call(__func__, [&] { liveChannels().destroy(channel.handle); });
}
