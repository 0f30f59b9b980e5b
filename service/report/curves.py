"""CMC curves, drawn together."""

from collections.abc import Sequence

from matplotlib.figure import Figure

RANKS = 20


def draw_cmc(curves: Sequence[tuple[str, Sequence[float]]]) -> Figure:
    figure = Figure(figsize=(7.5, 4), layout="constrained")
    axes = figure.subplots()
    lines = [axes.plot(range(1, len(cmc[:RANKS]) + 1), cmc[:RANKS], ".-")[0] for _, cmc in curves]
    axes.set(
        xlabel="Rank", ylabel="Queries with a true match by then (%)", xticks=[1, 5, 10, 15, 20]
    )
    axes.grid(alpha=0.3)
    axes.legend(lines, [name.replace("$", r"\$") for name, _ in curves], loc="lower right")
    return figure
