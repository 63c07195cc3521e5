"""Draws the output of bench.speed. It needs requirements-plot.txt, and not Cortex.

Run it with: python -m bench.speed.plot FIGURES.jsonl docs/latency.svg
"""

import argparse
import json
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.ticker import FuncFormatter, NullLocator

_SYSTEMS = {
    "Cortex": ("#0b62c4", "o", "Cortex, through MCP or the hook's process"),
    "FTS5": ("#7a7a7a", "s", "Plain FTS5, in process"),
    "mem0": ("#d9730d", "^", "mem0 without inference, in process"),
}
_PANELS = {"search": "Search", "save": "Durable save", "context": "mem_context", "hook": "Hook before a command"}


def draw(rows):
    figure, panels = plt.subplots(1, len(_PANELS), figsize=(11, 3.7), sharex=True, sharey=True, layout="constrained")
    for panel, (measure, title) in zip(panels, _PANELS.items(), strict=True):
        for system, (colour, marker, label) in _SYSTEMS.items():
            own = [row for row in rows if row["system"] == system and measure in row]
            if points := sorted((row["size"], row[measure]["p50"], row[measure]["p95"]) for row in own):
                sizes, medians, slow = zip(*points, strict=True)
                panel.plot(sizes, medians, color=colour, marker=marker, markersize=4, label=label)
                panel.fill_between(sizes, medians, slow, color=colour, alpha=0.18, linewidth=0)
        panel.set(title=title, xscale="log", yscale="log", xlabel="Notes in the store")
        panel.grid(color="#e4e4e4")
        panel.spines[["top", "right"]].set_visible(False)
        for axis in (panel.xaxis, panel.yaxis):
            axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
            axis.set_minor_locator(NullLocator())
    panels[0].set_ylabel("ms (line: p50; shade: up to p95)")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    if synthetic := [row["size"] for row in rows if row.get("vectors") == "synthetic"]:
        figure.supxlabel(f"From {min(synthetic):,} notes on, Cortex's stored vectors are synthetic.", fontsize="small")
    return figure


if __name__ == "__main__":
    parser = argparse.ArgumentParser("bench.speed.plot", description=__doc__)
    parser.add_argument("figures", type=Path)
    parser.add_argument("picture", type=Path, help="an .svg or a .png")
    options = parser.parse_args()
    # So that the same figures give the same file, and a small one.
    plt.rcParams |= {"svg.hashsalt": "cortex", "svg.fonttype": "none"}
    try:
        rows = [json.loads(line) for line in options.figures.read_text("utf-8-sig").splitlines() if line.strip()]
    except (OSError, ValueError) as error:
        parser.error(f"cannot read {options.figures}: {error}")
    if not rows or not all(isinstance(row, dict) and {"system", "size"} <= row.keys() for row in rows):
        parser.error(f"{options.figures} is not the output of bench.speed")
    draw(rows).savefig(options.picture, metadata={"Date": None, "Creator": None})
