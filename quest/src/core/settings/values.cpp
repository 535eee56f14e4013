#include "core/settings/values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <limits>

#include "core/base/errors.hpp"

namespace quest::settings {

namespace {

constexpr std::int64_t largest = std::numeric_limits<std::int64_t>::max();

/// Each is 1024 times the one before.
constexpr std::array<std::string_view, 4> sizePrefixes{"", "K", "M", "G"};

std::optional<std::int64_t> bytesPerUnit(std::string_view unit) {
    std::int64_t bytes = 1;
    for (const std::string_view prefix : sizePrefixes) {
        for (const char* ending : {"", "B", prefix.empty() ? "" : "iB"})
            if (equalIgnoringCase(unit, std::string(prefix) + ending)) return bytes;
        bytes *= 1024;
    }
    return {};
}

/// A number too large to hold comes out as the largest, which no row admits.
std::optional<std::int64_t> parseNumber(std::string_view text, bool allowsUnit) {
    const bool negative = text.starts_with('-');
    if (negative || text.starts_with('+')) text.remove_prefix(1);
    const std::size_t numDigits = std::min(text.find_first_not_of("0123456789"), text.size());
    const auto scale = bytesPerUnit(trim(text.substr(numDigits)));
    if (numDigits == 0 || !scale || (numDigits < text.size() && !allowsUnit)) return {};

    const std::string_view digits = text.substr(0, numDigits);
    std::int64_t number = largest;
    std::from_chars(digits.data(), digits.data() + digits.size(), number);
    number = std::min(number, largest / *scale) * *scale;
    return negative ? -number : number;
}

std::string spellSize(std::int64_t bytes) {
    std::size_t unit = 0;
    for (; unit + 1 < sizePrefixes.size() && bytes % 1024 == 0; unit++) bytes /= 1024;
    return fmt::format("{}{}{}", bytes, sizePrefixes[unit], unit == 0 ? "" : "iB");
}

}  // namespace

std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

bool equalIgnoringCase(std::string_view a, std::string_view b) {
    return std::ranges::equal(a, b,
                              [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

std::string spell(const Row& row, std::int64_t value) {
    if (value == automatic) return "auto";
    if (row.type == Type::choice) return std::string(row.choices.at(static_cast<std::size_t>(value)));
    return row.type == Type::size ? spellSize(value) : std::to_string(value);
}

Rule::Rule(const Row& row, BlockLimits limits)
    : row_(&row),
      step_(row.type == Type::warps ? std::max<std::int64_t>(limits.warpSize, row.min) : 1),
      min_(row.type == Type::warps ? step_ : row.min),
      max_(row.type == Type::warps ? limits.maxThreads : row.max),
      allowsAutomatic_(row.allowsAutomatic) {}

Rule Rule::withoutAutomatic() const {
    Rule rule = *this;
    rule.allowsAutomatic_ = false;
    return rule;
}

void Rule::check(std::int64_t value, std::string_view subject) const {
    if (!admitsNumber(value) && (value != automatic || !allowsAutomatic_))
        refuse(subject, std::to_string(value), value);
}

std::optional<std::int64_t> Rule::parse(std::string_view text, std::string_view subject) const {
    text = trim(text);
    if (text.empty()) return {};
    if (allowsAutomatic_ && equalIgnoringCase(text, "auto")) return automatic;

    std::optional<std::int64_t> value;
    if (row_->type == Type::choice) {
        for (std::int64_t choice = min_; choice <= max_; choice++)
            if (equalIgnoringCase(text, spell(*row_, choice))) value = choice;
    } else {
        value = parseNumber(text, row_->type == Type::size);
    }
    if (!value || !admitsNumber(*value)) refuse(subject, fmt::format("'{}'", text), value);
    return value;
}

bool Rule::admitsNumber(std::int64_t value) const { return value >= min_ && value <= max_ && value % step_ == 0; }

std::string Rule::description() const {
    std::string text = allowsAutomatic_ ? "auto" : "";
    const auto offer = [&](const std::string& option, bool isLast) {
        if (!text.empty()) text += isLast ? " or " : ", ";
        text += option;
    };
    const std::string range = fmt::format("from {} to {}", spell(*row_, min_), spell(*row_, max_));
    switch (row_->type) {
        case Type::integer:
            offer("a whole number " + range, true);
            break;
        case Type::warps:
            offer(fmt::format("a multiple of {} {}", step_, range), true);
            break;
        case Type::size:
            offer("a whole number of bytes, KiB, MiB or GiB " + range, true);
            break;
        case Type::choice:
            for (std::int64_t choice = min_; choice <= max_; choice++) offer(spell(*row_, choice), choice == max_);
            break;
    }
    return text;
}

std::string Rule::nearestTo(std::int64_t value) const {
    const std::int64_t within = std::clamp(value, min_, max_);
    const std::int64_t below = within - within % step_;
    if (below == within) return fmt::format(" The nearest valid value is {}.", spell(*row_, below));
    return fmt::format(" The nearest valid values are {} and {}.", below, below + step_);
}

void Rule::refuse(std::string_view subject, std::string_view text, std::optional<std::int64_t> value) const {
    throw InputError(
        fmt::format("{} is {}, but must be {}.{}", subject, text, description(), value ? nearestTo(*value) : ""));
}

}  // namespace quest::settings
