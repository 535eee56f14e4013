#include "api/reports/style.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "core/base/checks.hpp"
#include "core/base/output.hpp"
#include "core/operations/paulis.hpp"

namespace quest::reports {

namespace {

std::mutex mutex;
Style shared;

std::string bracketedIfScientific(const std::string& number) {
    return number.find('e') == std::string::npos ? number : "(" + number + ")";
}

}  // namespace

std::string Style::real(Real value) const {
    // No long double has more digits than this.
    constexpr int maxFigures = 20000;
    std::string text = fmt::format("{:.{}g}", value, std::clamp(significantFigures, 1, maxFigures));
    if (const std::size_t e = text.find('e'); e != std::string::npos && text[e + 2] == '0') text.erase(e + 2, 1);
    return text;
}

std::string Style::complex(Complex value) const {
    if (value.imag() == 0) return value.real() == 0 ? "0" : real(value.real());
    const std::string realPart = value.real() == 0 ? "" : bracketedIfScientific(real(value.real()));
    const std::string magnitude = bracketedIfScientific(real(std::abs(value.imag())));
    const char* sign = value.imag() < 0 ? "-" : realPart.empty() ? "" : "+";
    return fmt::format("{}{}{}i", realPart, sign, magnitude == "1" ? "" : magnitude);
}

std::string Style::pauliString(PauliMasks string, int width) const {
    const auto characterAt = [&](int qubit) { return pauliCharacters[paulis::codeAt(string, qubit)]; };
    std::string text;
    if (indexesPaulis) {
        for (const int qubit : BitsOf(string.x | string.z)) text += fmt::format("{}{} ", characterAt(qubit), qubit);
    } else {
        for (int qubit = width - 1; qubit >= 0; qubit--) text += characterAt(qubit);
    }
    if (text.empty()) text += pauliCharacters[0];
    return text;
}

void Style::printLine(std::string text) const { printReport(text.append(std::max(numNewlines, 0), '\n')); }

void Style::printLines(std::string text) const {
    checkIfValidating(
        numNewlines != 0,
        "A report of several lines must end in a newline. Call setQuESTNumReportedNewlines with at least 1.");
    text.pop_back();
    printLine(std::move(text));
}

Style currentStyle() {
    const std::scoped_lock lock(mutex);
    return shared;
}

void changeStyle(const std::function<void(Style&)>& change) {
    const std::scoped_lock lock(mutex);
    change(shared);
}

}  // namespace quest::reports
