"""Draw docs/speed.svg from the table under "Beside other models" in docs/performance.md.

python -m benchmarks.plot
"""

from pathlib import Path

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
    axes.grid(alpha=0.3)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "passerby"}):
        figure.savefig(DOCS / "speed.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
