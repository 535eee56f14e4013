#include "api/support/pauli_sums.hpp"

#include "api/support/check_arguments.hpp"
#include "api/support/records.hpp"
#include "core/base/checks.hpp"
#include "core/operations/paulis.hpp"

namespace quest::api {

namespace {

constexpr int qubitsPerWord = 32;

/// Bits 0, 2, 4 and so on, packed into the low half.
Mask evenBits(Mask word) {
    word &= 0x5555555555555555;
    word = (word | word >> 1) & 0x3333333333333333;
    word = (word | word >> 2) & 0x0F0F0F0F0F0F0F0F;
    word = (word | word >> 4) & 0x00FF00FF00FF00FF;
    word = (word | word >> 8) & 0x0000FFFF0000FFFF;
    return (word | word >> 16) & 0x00000000FFFFFFFF;
}

}  // namespace

PauliMasks masksOf(PauliStr string) {
    const auto codeBits = [&](int place) {
        return evenBits(string.lowPaulis >> place) | evenBits(string.highPaulis >> place) << qubitsPerWord;
    };
    return {codeBits(0) ^ codeBits(1), codeBits(1)};
}

PauliStr publicStringOf(PauliMasks string) {
    PauliStr result{};
    for (const int qubit : BitsOf(string.x | string.z))
        (qubit < qubitsPerWord ? result.lowPaulis : result.highPaulis) |= Mask(paulis::codeAt(string, qubit))
                                                                          << 2 * (qubit % qubitsPerWord);
    return result;
}

void checkSum(const PauliStrSum& sum) {
    // Far beyond any machine's memory, but below an address, which is what an uninitialised count often holds.
    constexpr Index maxTerms = Index{1} << 40;
    const auto isArray = [](const void* pointer) {
        const auto address = reinterpret_cast<std::uintptr_t>(pointer);
        return address != 0 && address % alignof(int) == 0;
    };
    checkAlways(
        sum.numTerms >= 1 && sum.numTerms <= maxTerms && isArray(sum.strings) && isArray(sum.coeffs) &&
            isArray(sum.isApproxHermitian),
        "The PauliStrSum has {} terms, or a bad pointer. Use one that createPauliStrSum or a like function returned.",
        sum.numTerms);
    if (const Record* record = findRecord(sum)) {
        const Index numCreated = std::ssize(record->strings);
        checkAlways(numCreated > 0, "The PauliStrSum was destroyed. Create it again.");
        checkAlways(sum.strings != record->strings.data() || sum.numTerms <= numCreated,
                    "The PauliStrSum's numTerms is {}, but it was created with {}.", sum.numTerms, numCreated);
    }
    checkIfValidating(*sum.isApproxHermitian >= unknown && *sum.isApproxHermitian <= 1,
                      "The PauliStrSum's isApproxHermitian is {}. Make it -1, 0 or 1.", *sum.isApproxHermitian);
}

std::vector<PauliTerm> termsOf(const PauliStrSum& sum, int numQubits) {
    checkSum(sum);
    std::vector<PauliTerm> terms(sum.numTerms);
    for (Index k = 0; k < sum.numTerms; k++) terms[k] = {masksOf(sum.strings[k]), sum.coeffs[k]};
    checkSupport(numQubits, unionOf(terms));
    return terms;
}

PauliMasks unionOf(std::span<const PauliTerm> terms) {
    PauliMasks all;
    for (const PauliTerm& term : terms) all = {all.x | term.string.x, all.z | term.string.z};
    return all;
}

PauliStrSum allocateSum(Index numTerms) {
    auto record = std::make_unique<Record>();
    record->elements = ElementArray(static_cast<double>(numTerms), false, "PauliStrSum");
    record->strings.resize(numTerms);
    const PauliStrSum sum{numTerms, record->strings.data(), record->elements.host(), &record->flags.isHermitian};
    record->handle = sum;
    enrol(std::move(record));
    return sum;
}

PauliStrSum createSum(std::span<const PauliTerm> terms) {
    const PauliStrSum sum = allocateSum(std::ssize(terms));
    for (Index k = 0; k < sum.numTerms; k++) {
        sum.strings[k] = publicStringOf(terms[k].string);
        sum.coeffs[k] = qcomp(terms[k].weight);
    }
    return sum;
}

}  // namespace quest::api
