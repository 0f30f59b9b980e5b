"""Draw docs/speed.svg from the results of the sites, speed and cuts benchmarks.

python -m benchmarks.plot
"""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from benchmarks.recording import read

PLOT = Path(__file__).parents[1] / "docs/speed.svg"
LABEL = {"textcoords": "offset points", "xytext": (6, -3), "fontsize": 8}


def models() -> dict[str, tuple[float, float]]:
    """Each model's crops a second, and its Rank-1 across CUHK01's cameras."""
    rates = {row["What"]: row["Crops/s"] for row in read("speed")["Throughput"]["rows"]}
    points = {}
    for row in read("sites")["Rank-1 / mAP"]["rows"]:
        if (row["Site"], row["Searched"]) == ("CUHK01", "The other cameras"):
            name = row["Model"]
            rate = rates.get(f"{name}: bare inference") or rates[f"{name}, with decoding"]
            points[name.rpartition("-")[2]] = _first(rate), _first(row["As served"])
    return points


def _first(cell: str) -> float:
    return float(cell.split()[0].replace(",", ""))


def main() -> None:
    ((title, table),) = read("cuts").items()
    cuts = {name: (rate, rank_1) for name, rate, rank_1 in (r.values() for r in table["rows"])}
    figure = Figure(figsize=(7.2, 4.4), layout="constrained")
    axes = figure.subplots()
    for kind, points in {"Finished models": models(), f"Cuts, {title.lower()}": cuts}.items():
        axes.scatter(*zip(*points.values(), strict=True), label=kind)
        for name, point in points.items():
            axes.annotate(name, point, **LABEL)  # type: ignore[arg-type]
    axes.set_xlabel("Crops embedded in a second, on two cores with VNNI")
    axes.set_ylabel("Rank-1 across CUHK01's cameras")
    axes.set_xlim(0, 1.65 * axes.get_xlim()[1])
    axes.grid(alpha=0.3)
    axes.legend(loc="lower left")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "passerby"}):
        figure.savefig(PLOT, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
