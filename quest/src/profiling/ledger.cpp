#include "profiling/ledger.hpp"

#include <algorithm>

namespace quest::profile {

namespace {

Kind kindOf(Pattern pattern) {
    if (isKernel(pattern)) return Kind::kernel;
    return pattern == Pattern::copy ? Kind::copy : (pattern == Pattern::wait ? Kind::wait : Kind::message);
}

Totals withRoofline(Totals totals, const PeakRates& peaks, std::size_t arithmetic) {
    totals.memorySeconds = totals.bytesMoved() / peaks.bytesPerSecond;
    totals.arithmeticSeconds = totals.flops > 0 ? totals.flops / peaks.flopsPerSecond[arithmetic] : 0;
    totals.rooflineSeconds = std::max(totals.memorySeconds, totals.arithmeticSeconds);
    return totals;
}

}  // namespace

Ledger::Row& Ledger::visit(Kind kind, Device device, std::string_view name, Span span) {
    auto found = rows_.find(std::tuple{kind, device, name});
    if (found == rows_.end())
        found = rows_
                    .emplace(std::tuple{kind, device, std::string(name)},
                             Row{.number = static_cast<std::uint32_t>(rows_.size()), .tally = {}})
                    .first;
    Row& row = found->second;
    row.calls++;
    row.seconds += span.seconds;
    span.entry = row.number;
    if (profile_.spans.size() < maxSpans_)
        profile_.spans.push_back(span);
    else
        profile_.numOmittedSpans++;
    return row;
}

void Ledger::addLaunch(const Launch& launch, double start, double seconds) {
    const Kind kind = kindOf(launch.kernel.pattern);
    const Totals totals = Totals::of(launch, seconds);
    const auto addTo = [&](Tally& tally) {
        tally[static_cast<int>(launch.device)][static_cast<int>(launch.work.arithmetic)].add(totals);
    };
    addTo(visit(kind, launch.device, launch.kernel.name, {start, seconds, totals.bytesMoved(), totals.flops}).tally);
    if (kind == Kind::kernel) addTo(kernels_);
    if (totals.bytesMoved() + totals.flops == 0) return;
    estimatedSeconds_ += std::max(start + seconds - std::max(start, frontier_), 0.0);
    frontier_ = std::max(frontier_, start + seconds);
}

void Ledger::pushRegion(std::string name, double hostTime) {
    openRegions_.push_back({std::move(name), std::max(hostTime, frontier_), kernels_});
}

void Ledger::popRegion(double hostTime) {
    if (openRegions_.empty()) return;
    const OpenRegion& region = openRegions_.back();
    const Span span{.start = region.start,
                    .seconds = std::max(std::max(hostTime, frontier_) - region.start, 0.0),
                    .depth = static_cast<int>(openRegions_.size()) - 1};
    Tally& tally = visit(Kind::region, Device::cpu, region.name, span).tally;
    for (std::size_t device = 0; device < tally.size(); device++) {
        for (std::size_t arithmetic = 0; arithmetic < tally[device].size(); arithmetic++) {
            Totals within = kernels_[device][arithmetic];
            within.add(region.kernelsBefore[device][arithmetic], -1);
            tally[device][arithmetic].add(within);
        }
    }
    openRegions_.pop_back();
}

Totals Ledger::totalsOf(const Row& row, const Profile& profile) {
    Totals sum;
    for (std::size_t device = 0; device < row.tally.size(); device++) {
        const std::optional<PeakRates>& peaks = profile.peaks[device];
        for (std::size_t arithmetic = 0; arithmetic < row.tally[device].size(); arithmetic++) {
            const Totals& part = row.tally[device][arithmetic];
            sum.add(peaks && part.kernels > 0 ? withRoofline(part, *peaks, arithmetic) : part);
        }
    }
    sum.calls = row.calls;
    sum.seconds = row.seconds;
    return sum;
}

Profile Ledger::close(double hostTime, const std::function<std::optional<PeakRates>(Device)>& peaksOf) {
    while (!openRegions_.empty()) popRegion(hostTime);
    for (const Device device : {Device::cpu, Device::gpu})
        if (std::ranges::any_of(kernels_[static_cast<int>(device)],
                                [](const Totals& part) { return part.kernels > 0; }))
            profile_.peaks[static_cast<int>(device)] = peaksOf(device);

    profile_.entries.resize(rows_.size());
    for (const auto& [key, row] : rows_) {
        const auto& [kind, device, name] = key;
        profile_.entries[row.number] = {name, kind, device, totalsOf(row, profile_)};
    }
    const double seconds = std::max(hostTime, frontier_);
    profile_.total = {"total", Kind::total, Device::cpu, totalsOf({0, 1, seconds, kernels_}, profile_)};
    profile_.estimatedShare = profile_.total.perSecond(estimatedSeconds_);
    return std::move(profile_);
}

}  // namespace quest::profile
