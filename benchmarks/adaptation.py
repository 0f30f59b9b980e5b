"""What adapting gains at real sites, for people whom it was not fitted on, and when it does harm.

python -m benchmarks.adaptation DATA [MODEL]

DATA is as for `benchmarks.sites`.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.described import AS_IT_IS, Crops, load_embedder, measured
from benchmarks.recording import Row, publish
from benchmarks.sites import site_crops
from index.adaptation.metric_learning import Labelled, adapt
from index.adaptation.site_transform import SiteTransform
from index.scoring.verdict import Calibration

SPLITS = 4
SEEN_SHARE = 300 / 485  # of a site's people; the others are searched for
LABELLED = (60, 120, 300)


def with_labels(seen: Crops, people: np.ndarray) -> SiteTransform:
    """As `passerby adapt` learns it."""
    base, crops = seen.gallery().transform, seen.showing(people)
    numbers = (np.unique(column, return_inverse=True)[1] for column in vars(crops.labels).values())
    described, manifest = crops.through(base).described, crops.manifest
    labelled = Labelled(described, crops.described.vectors, next(numbers), next(numbers), True)
    trial = adapt(
        labelled, manifest.stripe_share, Calibration.of(manifest.calibration), lambda _: None
    )
    if not (trial.metric and base.metric):
        return base
    return replace(base, metric=base.metric.then(trial.metric), stripe_share=trial.stripe_share)


def trials(crops: Crops, seed: int) -> Iterator[tuple[str, Crops, SiteTransform, bool]]:
    """Each one's name, the people searched for, its transform, and if queries name cameras."""
    people = np.random.default_rng(seed).permutation(np.unique(crops.labels.people))
    others, rest = np.split(people, [round(SEEN_SHARE * len(people))])
    seen, new = crops.showing(others), crops.showing(rest)
    fitted = seen.gallery().transform
    yield f"The cameras have seen {len(others)} others", new, fitted, True
    yield "The same, with no camera_id in the query", new, fitted, False
    for count in (30, 100):
        if count < len(others):
            yield (
                f"They have seen {count} others",
                new,
                seen.showing(others[:count]).gallery().transform,
                True,
            )
    one = seen[seen.labels.cameras == seen.labels.cameras[0]]
    yield "Only one camera has seen anyone", new, one.gallery().transform, True
    for count in (10, 30, 60):
        few = crops.showing(people[:count])
        yield (
            f"The {count} who are searched for fill the gallery",
            few,
            few.gallery().transform,
            True,
        )
    for count in LABELLED:
        if count <= len(others):
            yield (
                f"{count} of the others are labelled",
                new,
                with_labels(seen, others[:count]),
                True,
            )


def gains(crops: Crops) -> Iterator[Row]:
    found: dict[str, list[np.ndarray]] = {}
    for seed in range(SPLITS):
        for name, stored, transform, known in trials(crops, seed):
            queries = stored[stored.firsts()]
            before, after = (
                [
                    measured(queries, stored, t, other_cameras=o, cameras_known=known)
                    for o in (True, False)
                ]
                for t in (AS_IT_IS, transform)
            )
            found.setdefault(name, []).append(np.subtract(after, before))
    for name, each in found.items():
        other, every = ("{:+.1f} / {:+.1f}".format(*gain) for gain in np.mean(each, axis=0))
        yield {"Fitted when": name, "Among the other cameras": other, "Among all cameras": every}


def main(data: str, model: str = "bundled") -> None:
    for site, crops in site_crops(Path(data), load_embedder(model)):
        publish(
            "adaptation", f"{Path(model).stem} at {site}: Rank-1 / mAP gained", list(gains(crops))
        )


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
