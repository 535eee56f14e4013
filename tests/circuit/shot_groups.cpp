/** @file
 * The arithmetic of groups of shots: how they divide, which rank has them, and their mean.
 */
#include <algorithm>
#include <cmath>

#include "common.hpp"
#include "core/base/errors.hpp"
#include "simulate/shots/draws.hpp"
#include "simulate/shots/shot_mean.hpp"
#include "support/random.hpp"

namespace quest::test {

using namespace circuit;

TEST_CASE("a group divides in proportion, and its leader stays first and draws as it would alone") {
    const std::vector<Real> probabilities{1.4, 0, 0.5, 0.1};
    const Index count = GENERATE(as<Index>(), 1, 2, 30, 1'000'000'000'000);
    constexpr Index numGroups = 2000;
    ShotDivider divider(5);
    std::vector<double> totals(probabilities.size());
    for (Index k = 0; k < numGroups; k++) {
        const Index first = k % 2 == 0 ? k : 1;
        const int branch = divider.leadersBranch(first, k, probabilities);
        const auto parts = divider.divide({first, count}, branch, k, probabilities);
        Index next = first;
        bool isContiguous = true;
        for (const ShotPart& part : parts) {
            isContiguous = isContiguous && part.group.first == next && part.group.count > 0;
            next += part.group.count;
            totals[part.branch] += static_cast<double>(part.group.count);
        }
        REQUIRE((isContiguous && next == first + count && parts[0].branch == branch));
    }
    const auto numShots = static_cast<double>(numGroups * count);
    for (std::size_t k = 0; k < totals.size(); k++) {
        const auto share = static_cast<double>(probabilities[k] / 2);
        REQUIRE(std::abs(totals[k] - (numShots * share)) <= 5 * std::sqrt(numShots * share * (1 - share)));
    }
    REQUIRE_THROWS_AS(divider.leadersBranch(0, 0, std::vector<Real>{0, 0}), InputError);
    REQUIRE_THROWS_AS(divider.leadersBranch(0, 0, std::vector<Real>{1, NAN}), InputError);
}

TEST_CASE("rounding does not change a draw at the probabilities that circuits have") {
    for (const Real half : {Real{0.5}, Real{0.25}, Real{0.75}})
        for (const Index count : {1, 2, 32, 64, 100, 128, 1024}) {
            const auto drawWith = [&](Real error) {
                RandomStream random(count);
                std::vector<Index> counts;
                for (const auto [outcome, drawn] :
                     drawMultinomial(count, std::vector<Real>{error, half + error, 1 - half, error}, random))
                    counts.insert(counts.end(), {outcome, drawn});
                counts.push_back(static_cast<Index>(random()));
                return counts;
            };
            REQUIRE(drawWith(1e-15) == drawWith(0));
            REQUIRE(drawWith(-1e-15) == drawWith(0));
        }
}

TEST_CASE("a mean over shots is accurate, and the same in any order") {
    Random random(3);
    const double spread = GENERATE(1.0, 1e-11);
    const Index mostShots = GENERATE(as<Index>(), 3, 1'000'000'000'000);
    std::vector<std::pair<Real, Index>> groups(200);
    long double shots = 0;
    long double sum = 0;
    for (auto& [value, count] : groups) {
        value = 2 + (spread * static_cast<Real>(random.real(-5, 1)));
        count = mostShots / random.integer(1, 3);
        shots += count;
        sum += (value - 2.0L) * count;
    }
    long double squares = 0;
    for (const auto& [value, count] : groups) squares += count * std::pow(value - 2.0L - (sum / shots), 2);

    ShotMean forwards(3);
    std::array halves{ShotMean(3), ShotMean(3)};
    for (const auto& [value, count] : groups) forwards.add(value, count);
    for (std::size_t k = groups.size(); k-- > 0;) halves.at(k % 2).add(groups[k].first, groups[k].second);
    halves[1].add(halves[0]);
    REQUIRE(forwards.mean() == halves[1].mean());
    REQUIRE(forwards.standardError() == halves[1].standardError());
    REQUIRE(std::abs(forwards.mean() - 2 - (sum / shots)) < 1e-15);
    REQUIRE(std::abs((forwards.standardError() / std::sqrt(squares / (shots * (shots - 1)))) - 1) < 1e-6);

    ShotMean tiny(3);
    tiny.add(1e-30, 7);
    REQUIRE((tiny.mean() == Real{1e-30} && tiny.standardError() == 0));
}

}  // namespace quest::test
