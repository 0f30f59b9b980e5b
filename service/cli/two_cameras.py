"""`passerby evaluate` for two cameras' features or tracks: top-push against Euclidean distance."""

from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from index.adaptation.two_cameras import TwoCameras
from service.cli.terminal import err, print_json, print_table, printable, progress_bar
from service.evaluation.two_cameras import read_cameras

RANKS = (1, 5, 10, 20)


def evaluate_two_cameras(
    cameras: tuple[Path, Path],
    split_file: str | None,
    cap: int,
    single_shot: bool,
    plot: Path | None,
    as_json: bool,
) -> None:
    if plot:  # a missing extra or folder should show before the long part
        from service.evaluation.curves import draw_cmc

        plot.parent.mkdir(parents=True, exist_ok=True)
    # The matrices are small: on a busy machine, BLAS's threads would mostly wait for each other.
    with progress_bar() as bar, threadpool_limits(1):
        a, b, splits = read_cameras(
            *cameras, split_file, lambda w: bar.track(w, description="HOG3D")
        )
        people, size = len(splits[0]), a.samples.shape[1]
        err.print(f"{people:,} people with {size:,} features each; {len(splits)} splits")
        runs = TwoCameras(a, b, cap, single_shot).run(splits)
        results = list(bar.track(runs, len(splits), description="Splits"))
    curves = {
        name: np.mean([each[name] for each in results], axis=0).tolist() for name in results[0]
    }
    if as_json:
        print_json([{"distance": name, "cmc": cmc} for name, cmc in curves.items()])
    else:
        print_table(
            [
                {"Distance": name}
                | {f"Rank-{k}": f"{cmc[k - 1]:.1f}" for k in RANKS if k <= len(cmc)}
                for name, cmc in curves.items()
            ]
        )
    if plot:
        draw_cmc(list(curves.items())).savefig(plot)
        err.print(printable(f"Wrote {plot}"))
