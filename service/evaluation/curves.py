"""CMC curves, drawn together."""

from collections.abc import Sequence
from itertools import cycle

from matplotlib.figure import Figure

RANKS = 20
MARKERS = "ox+s^"  # hollow or thin, so that equal curves both show


def draw_cmc(curves: Sequence[tuple[str, Sequence[float]]]) -> Figure:
    figure = Figure(figsize=(7.5, 4), layout="constrained")
    axes = figure.subplots()
    lines = [
        axes.plot(range(1, len(cmc[:RANKS]) + 1), cmc[:RANKS], marker=marker, fillstyle="none")[0]
        for (_, cmc), marker in zip(curves, cycle(MARKERS))
    ]
    axes.set(
        xlabel="Rank", ylabel="Queries with a true match by then (%)", xticks=[1, 5, 10, 15, 20]
    )
    axes.grid(alpha=0.3)
    figure.legend(lines, [name.replace("$", r"\$") for name, _ in curves], loc="outside lower left")
    return figure
