/** @file
 * The profile as a web page: a roofline plot for each device, a timeline and the table, in HTML and SVG alone.
 */
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "profiling/formats.hpp"

namespace quest::profile {

namespace {

constexpr const char* head = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>WarpQuEST profile</title><style>
:root { color-scheme: light dark; --faint: #8883 }
body { font: 14px/1.45 system-ui, sans-serif; max-width: 1000px; margin: 20px auto; padding: 0 16px }
h1 { font-size: 22px; margin: 0 0 6px } h2 { font-size: 16px; margin: 18px 0 4px } p { margin: 2px 0 }
svg { width: 100%; font-size: 12px } text { fill: currentColor } line { stroke: var(--faint) }
.roof { fill: none; stroke: currentColor; stroke-width: 1.5 } .note { opacity: .7 }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { padding: 3px 7px; text-align: right; border-bottom: 1px solid var(--faint) }
tr > :nth-child(-n+3), tr > :last-child { text-align: left } td:first-child { overflow-wrap: anywhere }
i { display: inline-block; width: 10px; height: 10px; border-radius: 5px; margin-right: 6px }
</style></head><body><h1>WarpQuEST profile</h1>
)";

/// A plot's width, and the part of it between the axes.
constexpr double width = 1000;
constexpr double left = 70;
constexpr double right = 985;

std::string escaped(std::string_view text) {
    static const std::map<char, std::string_view> entities{
        {'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}, {'\'', "&#39;"}};
    std::string safe;
    for (const char& letter : text) {
        const auto entity = entities.find(letter);
        safe += entity != entities.end() ? entity->second : std::string_view(&letter, 1);
    }
    return safe;
}

/// Hues a golden angle apart, so that the longest entries differ most.
std::string colourOf(const Profile& profile, std::size_t entry) {
    if (profile.entries[entry].kind == Kind::wait) return "#aaa";
    return fmt::format("hsl({} 60% {}%)", (210 + 137 * entry) % 360,
                       profile.entries[entry].kind == Kind::region ? 72 : 50);
}

std::string label(double x, double y, const char* anchor, std::string_view text, const char* attributes = "") {
    return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" {}>{}</text>)", x, y, anchor, attributes,
                       escaped(text));
}

std::string line(double x1, double y1, double x2, double y2) {
    return fmt::format(R"(<line x1="{:.1f}" y1="{:.1f}" x2="{:.1f}" y2="{:.1f}"/>)", x1, y1, x2, y2);
}

std::string figure(const char* title, double height, const std::string& content) {
    return fmt::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>)"
                       "\n",
                       width, height, title, content);
}

/// Whole powers of ten that span some values, laid between two coordinates.
struct LogAxis {
    LogAxis(const std::vector<double>& values, double start, double end)
        : first(static_cast<int>(std::floor(std::log10(std::ranges::min(values) / 1.2)))),
          last(static_cast<int>(std::ceil(std::log10(std::ranges::max(values) * 1.2)))),
          from(start),
          to(end) {}

    double operator()(double value) const { return from + (to - from) * (std::log10(value) - first) / (last - first); }

    int first, last;
    double from, to;
};

class RooflinePlot {
public:
    /// FLOPs per byte against GFLOP/s.
    RooflinePlot(const Profile& profile, Device device, const PeakRates& peaks) : profile_(profile), peaks_(peaks) {
        for (const double flops : peaks.flopsPerSecond)
            if (flops > 0) add(flops / peaks.bytesPerSecond, flops / 1e9);
        for (std::size_t k = 0; k < profile.entries.size(); k++) {
            const Entry& entry = profile.entries[k];
            const Totals& totals = entry.totals;
            const bool matters = totals.seconds >= minTimeShare * kernelSeconds();
            if (entry.kind != Kind::kernel || entry.device != device || !matters ||
                totals.flops * totals.bytesMoved() * totals.seconds == 0)
                continue;
            points_.emplace_back(k, intensities_.size());
            add(totals.flops / totals.bytesMoved(), entry.perSecond(totals.flops) / 1e9);
        }
    }

    [[nodiscard]] std::string draw() const {
        const LogAxis x(intensities_, left, plotRight);
        const LogAxis y(rates_, bottom, top);
        return figure("Roofline", bottom + 40, axes(x, y) + roofs(x, y) + points(x, y));
    }

private:
    static constexpr double minTimeShare = 0.002;
    static constexpr double top = 10;
    static constexpr double bottom = 280;
    static constexpr double plotRight = 720;

    void add(double intensity, double rate) {
        intensities_.push_back(intensity);
        rates_.push_back(rate);
    }

    [[nodiscard]] double kernelSeconds() const { return profile_.total.totals.seconds * profile_.estimatedShare; }

    static std::string axes(const LogAxis& x, const LogAxis& y) {
        std::string svg = label((left + plotRight) / 2, bottom + 34, "middle", "FLOPs per byte") +
                          label(-(top + bottom) / 2, 12, "middle", "GFLOP/s", R"svg(transform="rotate(-90)")svg");
        for (int power = x.first; power <= x.last; power++) {
            const double value = std::pow(10, power);
            svg += line(x(value), top, x(value), bottom) +
                   label(x(value), bottom + 16, "middle", fmt::format("{:g}", value));
        }
        for (int power = y.first; power <= y.last; power++) {
            const double value = std::pow(10, power);
            svg += line(left, y(value), plotRight, y(value)) +
                   label(left - 6, y(value) + 4, "end", fmt::format("{:g}", value));
        }
        return svg;
    }

    [[nodiscard]] std::string roofs(const LogAxis& x, const LogAxis& y) const {
        const double slope = peaks_.bytesPerSecond / 1e9;
        const double start = std::max(std::pow(10, x.first), std::pow(10, y.first) / slope);
        std::map<double, const char*, std::greater<>> highestFirst;
        for (std::size_t k = 0; k < arithmeticNames.size(); k++)
            if (peaks_.flopsPerSecond[k] > 0) highestFirst[peaks_.flopsPerSecond[k] / 1e9] = arithmeticNames[k];
        std::string svg;
        double labelY = 0;
        for (const auto& [rate, name] : highestFirst) {
            labelY = std::max(y(rate) + 4, labelY + 12);
            svg += fmt::format(R"(<path class="roof" d="M{:.1f} {:.1f}L{:.1f} {:.1f}H{}"/>)", x(start),
                               y(start * slope), x(rate / slope), y(rate), plotRight);
            svg += label(plotRight + 5, labelY, "start", name);
        }
        return svg;
    }

    [[nodiscard]] std::string points(const LogAxis& x, const LogAxis& y) const {
        constexpr double legend = plotRight + 70;
        std::string svg;
        double legendY = top + 8;
        for (const auto& [number, point] : points_) {
            const Entry& entry = profile_.entries[number];
            const std::string text =
                fmt::format("{} {:.0f}%", entry.name.substr(entry.name.rfind(':') + 1), 100 * entry.rooflineShare());
            const auto circle = [&, colour = colourOf(profile_, number)](double atX, double atY, double radius) {
                return fmt::format(
                    R"(<circle cx="{:.1f}" cy="{:.1f}" r="{:.1f}" fill="{}" opacity=".85"><title>{}</title></circle>)",
                    atX, atY, radius, colour, escaped(text));
            };
            svg += circle(x(intensities_[point]), y(rates_[point]),
                          4 + 8 * std::sqrt(profile_.total.perSecond(entry.totals.seconds)));
            if (legendY < bottom + 30)
                svg += circle(legend, legendY, 5) + label(legend + 10, legendY + 4, "start", text);
            legendY += 17;
        }
        return svg;
    }

    const Profile& profile_;
    PeakRates peaks_;
    std::vector<double> intensities_;  ///< Of the roofs' corners, and then of the kernels.
    std::vector<double> rates_;
    std::vector<std::pair<std::size_t, std::size_t>> points_;  ///< An entry, and its place in those two.
};

/// The first rank's spans. One that adds less than half a pixel to its row is left out, which bounds the page's size.
std::string timelineOf(const Profile& profile) {
    constexpr double rowHeight = 22;
    constexpr int maxDepth = 5;
    const double duration = profile.total.maxSeconds;
    const auto x = [&](double seconds) { return left + (right - left) * seconds / duration; };

    std::map<std::pair<Lane, int>, std::vector<Span>> rows;
    for (const Span& span : profile.spans)
        if (span.rank == 0 && span.depth <= maxDepth)
            rows[{laneOf(profile.entries[span.entry]), span.depth}].push_back(span);

    std::string svg;
    double y = 0;
    for (auto& [row, spans] : rows) {
        if (row.second == 0) svg += label(left - 6, y + 14, "end", laneNames[static_cast<int>(row.first)]);
        std::ranges::sort(spans, {}, &Span::start);
        double painted = 0;
        for (const Span& span : spans) {
            const double length = std::max(x(span.seconds) - left, 0.5);
            if (x(span.start) + length < painted + 0.5) continue;
            painted = x(span.start) + length;
            const std::string& name = profile.entries[span.entry].name;
            svg += fmt::format(
                R"(<rect x="{:.1f}" y="{}" width="{:.1f}" height="{}" fill="{}"><title>{}: {:.3f} ms</title></rect>)",
                x(span.start), y, length > 3 ? length - 0.7 : length, rowHeight - 3, colourOf(profile, span.entry),
                escaped(name), 1e3 * span.seconds);
            if (row.first == Lane::regions && length > 8 * static_cast<double>(name.size() + 1))
                svg += label(x(span.start) + 4, y + 14, "start", name, R"(style="fill:#111")");
        }
        y += rowHeight;
    }
    constexpr int numSteps = 5;
    for (int step = 0; step <= numSteps; step++) {
        const double time = duration * step / numSteps;
        svg += line(x(time), 0, x(time), y + 3) +
               label(x(time), y + 16, step == numSteps ? "end" : "middle", fmt::format("{:.4g} ms", 1e3 * time));
    }
    return figure("Timeline", y + 22, svg);
}

std::string htmlTableOf(const Profile& profile) {
    constexpr std::size_t firstEntryRow = 2;
    const auto rows = cellsOf(profile);
    std::string html = "<table>\n";
    for (std::size_t row = 0; row < rows.size(); row++) {
        html += "<tr>";
        std::string swatch = row < firstEntryRow ? ""
                                                 : fmt::format(R"(<i style="background:{}"></i>)",
                                                               colourOf(profile, row - firstEntryRow));
        for (const std::string& cell : rows[row])
            html += fmt::format("<{0}>{1}{2}</{0}>", row == 0 ? "th" : "td", std::exchange(swatch, ""), escaped(cell));
        html += "</tr>\n";
    }
    return html + "</table>\n";
}

}  // namespace

std::string pageOf(const Profile& profile) {
    std::string html = head;
    for (const std::string& sentence : summaryOf(profile)) html += "<p>" + escaped(sentence) + "</p>\n";
    for (const Device device : {Device::gpu, Device::cpu})
        if (const auto& peaks = profile.peaks[static_cast<int>(device)])
            html += fmt::format(
                "<h2>{} roofline</h2>\n{}<p class=\"note\">A kernel's disc grows with its time. Those that are brief "
                "or do no arithmetic are in the table only.</p>\n",
                device == Device::gpu ? "GPU" : "CPU", RooflinePlot(profile, device, *peaks).draw());
    html += fmt::format("<h2>Timeline{}</h2>\n{}", profile.numRanks > 1 ? " of rank 0" : "", timelineOf(profile));
    if (profile.numOmittedSpans > 0)
        html += fmt::format("<p class=\"note\">The last {} events are not drawn, but the table counts them.</p>\n",
                            profile.numOmittedSpans);
    return html + "<h2>Kernels and regions</h2>\n" + htmlTableOf(profile) + "</body></html>\n";
}

}  // namespace quest::profile
