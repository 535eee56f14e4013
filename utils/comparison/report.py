"""Sets out the figures as Markdown tables and as a chart."""

import io
import math
import statistics
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Any

from .measurement import Record

OWN_COLOUR = "#0b6bcb"
PEER_COLOURS = ("#8c959f", "#e0a458", "#b48ead")


def title(case: Record) -> str:
    kind = "-qubit noisy density matrix" if case["isNoisy"] else " qubits"
    return f"{case['qubits']}{kind}, {case['simulators'][0]['precision']} precision"


def label(simulator: Record, own: Record) -> str:
    precision = f" ({simulator['precision']})" if simulator["precision"] != own["precision"] else ""
    return f"{simulator['name']} {simulator['version']}{precision}"


def milliseconds(seconds: float) -> str:
    return f"{1e3 * seconds:,.0f}" if seconds >= 0.1 else f"{1e3 * seconds:#.3g}"


def speedups(peer: Record, own: Record) -> list[float]:
    """NaN where a peer's gates took too little time to tell from its overhead."""
    ratios = (peer["workloads"][name]["seconds"] / result["seconds"] for name, result in own["workloads"].items())
    return [ratio if ratio > 0 else math.nan for ratio in ratios]


def mean_speedup(peer: Record, own: Record) -> float:
    return math.exp(statistics.fmean(map(math.log, speedups(peer, own))))


def mean_without_adder(peer: Record, own: Record) -> str:
    """That workload is only classical logic, whose large ratio flatters the mean."""
    others = {name: result for name, result in own["workloads"].items() if name != "adder"}
    return (
        f", or {mean_speedup(peer, {'workloads': others}):.2f} without adder"
        if 0 < len(others) < len(own["workloads"])
        else ""
    )


def table_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |\n"


def markdown(case: Record) -> str:
    own, *peers = case["simulators"]
    results = own["workloads"].values()
    columns = [
        ["Workload", "---", *own["workloads"], "Geometric mean"],
        ["Kernels", "--:", *(str(result["kernels"]) for result in results), ""],
        [f"{label(own, own)}, ms", "--:", *(milliseconds(result["seconds"]) for result in results), ""],
    ]
    for peer in peers:
        times = (f"{milliseconds(result['seconds'])} ({result['fusion']})" for result in peer["workloads"].values())
        ratios = (f"{ratio:.2f}" for ratio in speedups(peer, own))
        columns.append([f"{label(peer, own)}, ms (fusion)", "--:", *times, ""])
        columns.append(["Ratio", "--:", *ratios, f"**{mean_speedup(peer, own):.2f}**{mean_without_adder(peer, own)}"])
    return f"**{title(case)}: {case['hardware']}**\n\n" + "".join(map(table_row, zip(*columns, strict=True)))


def draw_case(axes: Any, case: Record) -> None:
    own, *peers = simulators = case["simulators"]
    width = 0.84 / len(simulators)
    places = range(len(own["workloads"]))
    for k, simulator in enumerate(simulators):
        centres = [place + (k - len(peers) / 2) * width for place in places]
        heights = [1e3 * result["seconds"] for result in simulator["workloads"].values()]
        if simulator is own:
            axes.bar(centres, heights, width, color=OWN_COLOUR, label=label(own, own))
            continue
        text = f"{label(simulator, own)}: {mean_speedup(simulator, own):.1f}x the time"
        bars = axes.bar(centres, heights, width, color=PEER_COLOURS[k - 1], label=text)
        axes.bar_label(bars, [f"{ratio:.1f}x" for ratio in speedups(simulator, own)], fontsize=7.5, padding=1)
    axes.set_title(f"{title(case)}: {case['hardware']}", loc="left", fontweight="bold", fontsize=10, parse_math=False)
    axes.set_xticks(places, list(own["workloads"]))
    axes.set_ylabel("milliseconds (less is better)")
    axes.margins(y=0.4)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper left", ncols=2, frameon=False)


def svg(size: tuple[float, float], draw: Callable[[Any], None]) -> str:
    """What `draw` puts on a figure. The same drawing always gives the same text."""
    with import_module("matplotlib").rc_context({"svg.fonttype": "none", "svg.hashsalt": "chart", "font.size": 9}):
        figure = import_module("matplotlib.figure").Figure(figsize=size, layout="constrained")
        draw(figure)
        text = io.StringIO()
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return text.getvalue()


def chart(cases: list[Record]) -> str:
    """SVG, with a panel for each case."""

    def draw(figure: Any) -> None:
        for k, case in enumerate(cases):
            draw_case(figure.add_subplot(len(cases), 1, k + 1), case)

    return svg((9, 2.9 * len(cases)), draw)


BATCH_HEADING = (
    "| Hardware | Circuit | Qubits | Count | Job | WarpQuEST, us | Peer | Peer, us | Ratio |\n"
    "|---|---|--:|--:|---|--:|---|--:|--:|\n"
)


def microseconds(time: float) -> str:
    return f"{time:,.0f}" if time >= 100 else f"{time:#.3g}"


def batch_row(row: Record) -> str:
    peer = [""] * 3
    if row["peer"] is not None:
        peer = [row["peerName"], microseconds(row["peer"]), f"{row['peer'] / row['own']:,.1f}"]
    case = [row["hardware"], row["circuit"], str(row["qubits"]), f"{row['size']:,}", row["job"]]
    return table_row([*case, microseconds(row["own"]), *peer])


def draw_batches(axes: Any, rows: list[Record]) -> None:
    first, places = rows[0], range(len(rows))
    axes.bar([k - 0.2 for k in places], [row["own"] for row in rows], 0.4, color=OWN_COLOUR, label="WarpQuEST")
    peer_name = first["peerName"] + (" on the CPU" if first["job"] == "shot" else "")
    bars = axes.bar(
        [k + 0.2 for k in places], [row["peer"] for row in rows], 0.4, color=PEER_COLOURS[0], label=peer_name
    )
    axes.bar_label(bars, [f"{row['peer'] / row['own']:,.0f}x" for row in rows], fontsize=7.5, padding=1)
    name = {"energy": "Energy", "gradient": "Gradient", "shot": "Noisy shot"}[first["job"]]
    axes.set_title(f"{name}: {first['hardware']}", loc="left", fontweight="bold", fontsize=10, parse_math=False)
    axes.set_xticks(places, [str(row["qubits"]) for row in rows])
    axes.set(xlabel="qubits", yscale="log")
    axes.margins(y=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper left", frameon=False)


def batch_chart(rows: list[Record]) -> str:
    """SVG, with a panel for each job. It shows that job's first hardware and circuit, at each size that has a peer."""
    panels: dict[str, list[Record]] = {}
    for row in (row for row in rows if row["peer"] is not None):
        panel = panels.setdefault(row["job"], [])
        if not panel or all(row[key] == panel[0][key] for key in ("hardware", "circuit")):
            panel.append(row)

    def draw(figure: Any) -> None:
        for k, panel in enumerate(panels.values()):
            draw_batches(figure.add_subplot(1, len(panels), k + 1), panel)
        figure.supylabel("microseconds (less is better)", fontsize=9)

    return svg((9, 2.9), draw)
