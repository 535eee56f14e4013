#include "core/runtime/setting_values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <limits>
#include <numeric>
#include <tuple>
#include <utility>

#include "core/base/errors.hpp"
#include "core/runtime/setting_table.hpp"

namespace quest::settings {

namespace {

constexpr std::int64_t largest = std::numeric_limits<std::int64_t>::max();

/// Each unit is 1024 times the one before.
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

/// A list is a number in this base, with digits from 1 to the base, and its first entry lowest. Entry k is digit k + 1.
constexpr int listBase = 16;
constexpr int maxListLength = 15;

std::optional<std::int64_t> parseList(std::string_view text) {
    if (std::ranges::count(text, ',') >= maxListLength) return {};
    for (std::int64_t value = 0;;) {
        const std::size_t start = text.rfind(',') + 1;
        const auto entry = parseNumber(trim(text.substr(start)), false);
        if (!entry || *entry < 0 || *entry >= listBase) return {};
        value = (value * listBase) + *entry + 1;
        if (start == 0) return value;
        text = text.substr(0, start - 1);
    }
}

std::string spellSize(std::int64_t bytes) {
    std::size_t unit = 0;
    for (; unit + 1 < sizePrefixes.size() && bytes % 1024 == 0; unit++) bytes /= 1024;
    return fmt::format("{}{}{}", bytes, sizePrefixes[unit], unit == 0 ? "" : "iB");
}

/// Returns the name in capitals, with underscores for hyphens, and without "QUEST_".
std::string stemOf(std::string_view name) {
    constexpr std::string_view prefix = "QUEST_";
    std::string stem;
    for (const unsigned char letter : name) stem += static_cast<char>(letter == '-' ? '_' : std::toupper(letter));
    return stem.starts_with(prefix) ? stem.substr(prefix.size()) : stem;
}

/// Drops the underscores too, so that a kernel's own spelling, such as tensorPass, matches TENSOR_PASS.
std::string lettersOf(std::string_view name) {
    std::string letters = stemOf(name);
    std::erase(letters, '_');
    return letters;
}

std::size_t editDistance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> costs(to.size() + 1);
    std::iota(costs.begin(), costs.end(), 0);
    for (const char letter : from) {
        std::size_t diagonal = costs[0]++;
        for (std::size_t k = 1; k < costs.size(); k++) {
            const std::size_t replacing = diagonal + (letter == to[k - 1] ? 0 : 1);
            diagonal = std::exchange(costs[k], std::min({replacing, costs[k] + 1, costs[k - 1] + 1}));
        }
    }
    return costs.back();
}

/// Whether `stem` is two or more of the words of `known`, as NUM_THREADS is of DEFAULT_NUM_CPU_THREADS.
bool abbreviates(const std::string& stem, const std::string& known) {
    const std::string words = '_' + stem + '_';
    const std::string knownWords = '_' + known + '_';
    int count = 0;
    for (std::size_t start = 0, end = 0; start + 1 < words.size(); start = end, count++) {
        end = words.find('_', start + 1);
        if (knownWords.find(words.substr(start, end + 1 - start)) == std::string::npos) return false;
    }
    return count >= 2;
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

std::vector<int> unpackList(std::int64_t value) {
    std::vector<int> entries;
    for (; value > 0; value = (value - 1) / listBase) entries.push_back(static_cast<int>((value - 1) % listBase));
    return entries;
}

std::string spell(const Row& row, std::int64_t value) {
    if (value == automatic) return "auto";
    if (row.type == Type::list) return fmt::format("{}", fmt::join(unpackList(value), ","));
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
    } else if (row_->type == Type::list) {
        value = parseList(text);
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
        case Type::list:
            offer(fmt::format("up to {} numbers from 0 to {} with commas between", maxListLength, listBase - 1), true);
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

std::optional<std::string_view> nearestName(std::string_view name, const std::vector<std::string_view>& known) {
    constexpr std::size_t longestName = 100;
    const std::string stem = stemOf(name.substr(0, longestName));
    std::optional<std::string_view> nearest;
    std::tuple<bool, bool, std::size_t> least;
    for (const std::string_view candidate : known) {
        const std::string candidateStem = stemOf(candidate);
        const std::size_t distance = editDistance(stem, candidateStem);
        const bool isShortForm = abbreviates(stem, candidateStem);
        if (!isShortForm && 3 * distance > std::min(stem.size(), candidateStem.size())) continue;
        // THREADS_PER_BLOCK is short for the overall setting, though one kernel's name has fewer letters.
        const bool endsAlike = isShortForm && candidateStem.ends_with(stem.substr(stem.rfind('_')));
        const std::tuple remoteness{!isShortForm, !endsAlike, distance};
        if (nearest && least <= remoteness) continue;
        nearest = candidate;
        least = remoteness;
    }
    return nearest;
}

std::vector<std::string_view> allNames() {
    std::vector<std::string_view> names(table.size());
    std::ranges::transform(table, names.begin(), &Row::name);
    return names;
}

Setting named(std::string_view name) {
    const std::string letters = lettersOf(name);
    for (const Row& row : table)
        if (lettersOf(row.name) == letters) return row.setting;

    if (const auto nearest = nearestName(name, allNames()))
        throw InputError(fmt::format("There is no setting named '{}'. Did you mean {}?", name, *nearest));
    std::string names;
    for (const Row& row : table)
        if (!row.isOfKernel()) names += fmt::format("{}, ", row.name);
    throw InputError(
        fmt::format("There is no setting named '{}'. The settings are {}and one for each kernel, such as {}.", name,
                    names, rowOf(Setting::firstOfKernels).name));
}

}  // namespace quest::settings
