#include "profiling/formats.hpp"

#include "io/tables.hpp"

namespace quest::profile {

namespace {

using formats::Column;
using formats::Json;
using formats::numberOf;

constexpr int formatVersion = 1;
constexpr std::array deviceNames{"cpu", "gpu"};

std::vector<Column> columnsOf(const Profile& profile) {
    std::vector<Column> columns{{"name", "name"},
                                {"kind", "kind"},
                                {"device", "device"},
                                {"calls", "calls", "{:.0f}"},
                                {"gates", "gates", "{:.0f}"},
                                {"seconds", "ms", "{:.3f}", 1e3}};
    if (profile.numRanks > 1)
        columns.insert(columns.end(),
                       {{"minSeconds", "min ms", "{:.3f}", 1e3}, {"maxSeconds", "max ms", "{:.3f}", 1e3}});
    columns.insert(columns.end(), {{"timeShare", "time", "{:.1f}%", 100},
                                   {"bytesPerSecond", "GB/s", "{:.1f}", 1e-9},
                                   {"flopsPerSecond", "GFLOP/s", "{:.1f}", 1e-9},
                                   {"rooflineShare", "roofline", "{:.0f}%", 100},
                                   {"bound", "bound"},
                                   {"threads", "threads", "{:.0f}"}});
    return columns;
}

Json recordOf(const Entry& entry, const Profile& profile) {
    const Totals& totals = entry.totals;
    const auto onlyIf = [](bool isKnown, const Json& value) { return isKnown ? value : Json(); };
    return {{"name", entry.name},
            {"kind", entry.kindName()},
            {"device", onlyIf(entry.kind < Kind::region, entry.deviceName())},
            {"calls", numberOf(totals.calls)},
            {"kernels", numberOf(totals.kernels)},
            {"gates", numberOf(totals.gates)},
            {"seconds", totals.seconds},
            {"minSeconds", entry.minSeconds},
            {"maxSeconds", entry.maxSeconds},
            {"timeShare", profile.total.perSecond(totals.seconds)},
            {"bytesRead", numberOf(totals.bytesRead)},
            {"bytesWritten", numberOf(totals.bytesWritten)},
            {"bytesModified", numberOf(totals.bytesModified)},
            {"bytesMoved", numberOf(totals.bytesMoved())},
            {"flops", numberOf(totals.flops)},
            {"bytesPerSecond", onlyIf(totals.bytesMoved() > 0, entry.perSecond(totals.bytesMoved()))},
            {"flopsPerSecond", onlyIf(totals.flops > 0, entry.perSecond(totals.flops))},
            {"rooflineShare", onlyIf(entry.hasRoofline(), entry.rooflineShare())},
            {"bound", onlyIf(entry.hasRoofline(), entry.bound())},
            {"threads", onlyIf(entry.kind == Kind::kernel, numberOf(totals.threads / totals.calls))}};
}

Json recordsOf(const Profile& profile) {
    Json records = Json::array({recordOf(profile.total, profile)});
    for (const Entry& entry : profile.entries) records.push_back(recordOf(entry, profile));
    return records;
}

}  // namespace

std::vector<std::string> summaryOf(const Profile& profile) {
    std::vector<std::string> lines{
        fmt::format("{:.3f} ms{}, of which {:.1f}% has work estimates.", 1e3 * profile.total.totals.seconds,
                    profile.numRanks > 1 ? fmt::format(" on each of {} ranks", profile.numRanks) : "",
                    100 * profile.estimatedShare)};
    for (const Device device : {Device::gpu, Device::cpu}) {
        const std::optional<PeakRates>& peaks = profile.peaks[static_cast<int>(device)];
        if (!peaks) continue;
        std::string line = fmt::format("Measured roofline of the {}: {:.0f} GB/s",
                                       device == Device::gpu ? profile.gpuName : "CPU", peaks->bytesPerSecond / 1e9);
        for (std::size_t k = 0; k < arithmeticNames.size(); k++)
            if (peaks->flopsPerSecond[k] > 0)
                line += fmt::format(", {:.0f} GFLOP/s {}", peaks->flopsPerSecond[k] / 1e9, arithmeticNames[k]);
        lines.push_back(line + ".");
    }
    return lines;
}

std::vector<std::vector<std::string>> cellsOf(const Profile& profile) {
    return formats::cellsOf(recordsOf(profile), columnsOf(profile));
}

Lane laneOf(const Entry& entry) {
    if (entry.kind == Kind::region) return Lane::regions;
    return entry.device == Device::gpu && entry.kind <= Kind::copy ? Lane::gpu : Lane::host;
}

std::string tableOf(const Profile& profile) {
    std::string text = "QuEST profile: ";
    for (const std::string& line : summaryOf(profile)) text += line + '\n';
    return text + formats::tableOf(recordsOf(profile), columnsOf(profile));
}

std::string csvOf(const Profile& profile) { return formats::csvOf(recordsOf(profile)); }

std::string jsonOf(const Profile& profile) {
    Json roofline = Json::object();
    for (std::size_t device = 0; device < deviceNames.size(); device++) {
        const std::optional<PeakRates>& peaks = profile.peaks[device];
        if (!peaks) continue;
        Json& rates = roofline[deviceNames[device]];
        rates["bytesPerSecond"] = peaks->bytesPerSecond;
        for (std::size_t k = 0; k < arithmeticNames.size(); k++)
            if (peaks->flopsPerSecond[k] > 0) rates["flopsPerSecond"][arithmeticNames[k]] = peaks->flopsPerSecond[k];
    }
    const Json document{{"formatVersion", formatVersion}, {"version", WARPQUEST_VERSION_STRING},
                        {"ranks", profile.numRanks},      {"estimatedShare", profile.estimatedShare},
                        {"roofline", roofline},           {"entries", recordsOf(profile)}};
    return formats::textOf(document) + '\n';
}

std::string traceOf(const Profile& profile) {
    // A tree of every span would take many times the text's memory. Perfetto gives thread 0 to the idle task.
    std::string events;
    for (int rank = 0; rank < profile.numRanks; rank++) {
        events += fmt::format(R"({{"ph":"M","name":"process_name","pid":{},"args":{{"name":"rank {}"}}}},)"
                              "\n",
                              rank + 1, rank);
        for (std::size_t lane = 0; lane < laneNames.size(); lane++)
            events += fmt::format(R"({{"ph":"M","name":"thread_name","pid":{},"tid":{},"args":{{"name":"{}"}}}},)"
                                  "\n",
                                  rank + 1, lane + 1, laneNames[lane]);
    }
    std::vector<std::string> names;
    names.reserve(profile.entries.size());
    for (const Entry& entry : profile.entries) names.push_back(formats::textOf(entry.name));
    for (const Span& span : profile.spans) {
        const Entry& entry = profile.entries[span.entry];
        events += fmt::format(R"({{"ph":"X","name":{},"cat":"{}","pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f})",
                              names[span.entry], entry.kindName(), span.rank + 1, static_cast<int>(laneOf(entry)) + 1,
                              1e6 * span.start, 1e6 * span.seconds);
        if (span.bytesMoved + span.flops > 0)
            events += fmt::format(R"(,"args":{{"bytesMoved":{},"flops":{}}})", span.bytesMoved, span.flops);
        events += "},\n";
    }
    events.resize(events.rfind(','));
    return fmt::format("{{\"traceEvents\":[\n{}\n],\"otherData\":{{\"omittedEvents\":{}}}}}\n", events,
                       profile.numOmittedSpans);
}

}  // namespace quest::profile
