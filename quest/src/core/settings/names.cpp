#include "core/settings/names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <tuple>
#include <utility>

#include "core/base/errors.hpp"
#include "core/settings/table.hpp"

namespace quest::settings {

namespace {

/// In capitals, with underscores for hyphens, and without "QUEST_".
std::string stemOf(std::string_view name) {
    constexpr std::string_view prefix = "QUEST_";
    std::string stem;
    for (const unsigned char letter : name) stem += static_cast<char>(letter == '-' ? '_' : std::toupper(letter));
    return stem.starts_with(prefix) ? stem.substr(prefix.size()) : stem;
}

/// So that a kernel's own spelling, such as tensorPass, matches TENSOR_PASS.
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
