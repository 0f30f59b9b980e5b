"""Draw docs/speed.svg from the table under "Beside other models" in docs/performance.md.

python -m benchmarks.plot
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"


def main() -> None:
    section = (DOCS / "performance.md").read_text().split("## Beside other models")[1]
    table = next(block for block in section.split("\n\n") if block.startswith("|"))
    heading, _, *rows = ([c.strip(" *") for c in line.split("|")] for line in table.splitlines())
    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    for row in (dict(zip(heading, cells, strict=True)) for cells in rows):
        point = float(row["Crops/s"].split()[0]), float(row["Market-1501"].split("/")[1])
        axes.scatter(*point, color="C3" if row["Model"].startswith("Passerby") else "C0")
        axes.annotate(row["Model"], point, (6, 3), textcoords="offset points")
    axes.set(xlabel="Crops a second, on two cores", ylabel="mAP on Market-1501", ylim=(0, 100))
    axes.set_xlim(0, 1.15 * axes.get_xlim()[1])
    _save(figure, "speed.svg")


def plot_gain(gains: Mapping[int, np.ndarray]) -> None:
    """Of Rank-1 and mAP, by the number of labelled people."""
    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.plot(list(gains), list(gains.values()), "o-", label=["Rank-1", "mAP"])
    axes.set(xlabel="Labelled people (0: camera correction alone)", ylabel="Points gained", ylim=0)
    axes.legend(loc="lower right")
    _save(figure, "adaptation.svg")


def _save(figure: Figure, name: str) -> None:
    figure.axes[0].grid(alpha=0.3)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "passerby"}):
        figure.savefig(DOCS / name, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
