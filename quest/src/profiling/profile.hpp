/** @file
 * A finished profile: the totals of each kernel and region, and when each ran.
 */
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/backend/backends.hpp"
#include "core/runtime/launch.hpp"

namespace quest {

/// The work and time of some launches, added up.
struct Totals {
    double calls = 0;
    double kernels = 0;
    double gates = 0;
    double seconds = 0;
    double bytesRead = 0;  ///< These three are as in Work: a byte counts in one only.
    double bytesWritten = 0;
    double bytesModified = 0;
    double flops = 0;
    double problemSize = 0;
    double iterations = 0;
    double threads = 0;

    /// The kernels' time at the peak rates: for their traffic, for their arithmetic, and for the slower of the two.
    double memorySeconds = 0;
    double arithmeticSeconds = 0;
    double rooflineSeconds = 0;

    static Totals of(const Launch& launch, double seconds = 0);

    void add(const Totals& other, double factor = 1);

    [[nodiscard]] double bytesMoved() const { return bytesRead + bytesWritten + 2 * bytesModified; }
};

}  // namespace quest

namespace quest::profile {

enum class Kind : std::uint8_t { kernel, copy, wait, message, region, total };

struct Entry {
    std::string name;
    Kind kind = Kind::total;
    Device device = Device::cpu;

    /// The mean over ranks. A region has the work of the kernels within it, and its own calls and time.
    Totals totals;
    double minSeconds = 0;
    double maxSeconds = 0;

    [[nodiscard]] const char* kindName() const {
        return std::array{"kernel", "copy", "wait", "message", "region", "total"}[static_cast<int>(kind)];
    }
    [[nodiscard]] const char* deviceName() const {
        return kind >= Kind::region ? "" : (device == Device::gpu ? "gpu" : "cpu");
    }

    [[nodiscard]] bool hasRoofline() const { return totals.rooflineSeconds > 0; }
    [[nodiscard]] double perSecond(double amount) const { return totals.seconds > 0 ? amount / totals.seconds : 0; }
    [[nodiscard]] double rooflineShare() const { return perSecond(totals.rooflineSeconds); }
    [[nodiscard]] const char* bound() const {
        if (!hasRoofline()) return "";
        return totals.memorySeconds >= totals.arithmeticSeconds ? "memory" : "arithmetic";
    }
};

/// One launch or visit to a region, in seconds from the start of its rank's profile.
struct Span {
    double start = 0;
    double seconds = 0;
    double bytesMoved = 0;  ///< These two are zero for a region.
    double flops = 0;
    std::uint32_t entry = 0;
    int rank = 0;
    int depth = 0;  ///< The number of regions that enclose a region.
};

struct Profile {
    Entry total;
    std::vector<Entry> entries;  ///< Longest first.
    double estimatedShare = 0;   ///< The share of the time in which a launch with a work estimate was running.
    int numRanks = 1;

    std::vector<Span> spans;
    Index numOmittedSpans = 0;  ///< A long run keeps its first spans only, though its totals are whole.

    /// This rank's peak rates, indexed by Device, for the devices that ran a kernel.
    std::array<std::optional<PeakRates>, 2> peaks;
    std::string gpuName;
};

/// Collective. Merges every rank's own profile.
Profile mergeOverRanks(Profile own);

}  // namespace quest::profile
