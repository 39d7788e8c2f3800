"""Draws a benchmarks.json: each target's ratio to its peer, and the model of weak scaling. Needs Matplotlib."""

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure
from runner.scaling import RANK_COUNTS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", type=Path)
    parser.add_argument("picture", type=Path)
    options = parser.parse_args()
    record = json.loads(options.figures.read_text())
    rows = [row for row in record["targets"] if row["ratio"]]

    figure = Figure(figsize=(11, max(4, 1.2 + 0.19 * len(rows))), layout="constrained")
    panels = figure.subplot_mosaic([["ratios", "model"], ["ratios", "."]], width_ratios=[3, 2])
    ratios, model = panels["ratios"], panels["model"]
    colours = ["tab:orange" if row["verdict"] == "MISSED" else "tab:blue" for row in rows]
    bars = ratios.barh([row["title"] for row in rows], [row["ratio"] for row in rows], color=colours, log=True)
    ratios.bar_label(bars, [f"{row['ratio']:.1f}  {row['peer']}" for row in rows], padding=3, fontsize=7)
    ratios.axvline(2, color="black", linewidth=0.8, linestyle=":")
    ratios.set(xlim=(0.5, 20 * max((row["ratio"] for row in rows), default=1)), ylim=(len(rows), -1))
    ratios.set(title=record["machine"]["device"], xlabel="times the peer's speed (orange: short of its target)")
    ratios.tick_params("y", labelsize=8)

    for case in record["weak_scaling_model"]:
        model.semilogx([1, *RANK_COUNTS], [1, *case["efficiencies"]], "o--", label=case["name"].removeprefix("weak/"))
    model.set(title="Weak scaling (a model)", xlabel="ranks", ylabel="efficiency", ylim=(0, 1.05))
    model.set_xticks([1, *RANK_COUNTS], [f"{count:,}" for count in (1, *RANK_COUNTS)])
    model.legend(fontsize=8)
    figure.savefig(options.picture, dpi=90)


if __name__ == "__main__":
    main()
