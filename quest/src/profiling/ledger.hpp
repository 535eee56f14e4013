/** @file
 * Adds up one rank's launches and regions, which it is given in the order of the calls, once their times are known.
 */
#pragma once

#include <functional>
#include <map>
#include <string_view>
#include <tuple>

#include "profiling/profile.hpp"

namespace quest::profile {

class Ledger {
public:
    explicit Ledger(std::size_t maxSpans) : maxSpans_(maxSpans) {}

    void addLaunch(const Launch& launch, double start, double seconds);

    /// A region's edge lies where the host reached it, or where the work before it finished if that is later.
    void pushRegion(std::string name, double hostTime);
    void popRegion(double hostTime);

    /// Ends the regions that are still open. `peaksOf` is asked about each device that ran a kernel.
    Profile close(double hostTime, const std::function<std::optional<PeakRates>(Device)>& peaksOf);

private:
    /// Separate totals for each device and kind of arithmetic, since each has its own peak rate.
    using Tally = std::array<std::array<Totals, PeakRates{}.flopsPerSecond.size()>, 2>;

    struct Row {
        std::uint32_t number = 0;
        double calls = 0;
        double seconds = 0;
        Tally tally;
    };

    struct OpenRegion {
        std::string name;
        double start;
        Tally kernelsBefore;
    };

    Row& visit(Kind kind, Device device, std::string_view name, Span span);
    static Totals totalsOf(const Row& row, const Profile& profile);

    /// Finds a row by a view of its name, with no copy.
    struct KeyOrder {
        using is_transparent = void;
        using Key = std::tuple<Kind, Device, std::string_view>;
        bool operator()(const Key& first, const Key& second) const { return first < second; }
    };

    std::size_t maxSpans_ = 0;
    std::map<std::tuple<Kind, Device, std::string>, Row, KeyOrder> rows_;
    std::vector<OpenRegion> openRegions_;
    Tally kernels_;
    Profile profile_;
    double frontier_ = 0;  ///< The latest end of a launch that has an estimate.
    double estimatedSeconds_ = 0;
};

}  // namespace quest::profile
