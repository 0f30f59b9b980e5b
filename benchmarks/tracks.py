"""HOG3D with top-push on two of Market-1501's cameras, a person's crops on each taken as a track.

python -m benchmarks.tracks FOLDER
"""

import sys
import tempfile
from pathlib import Path

from model.datasets.layouts import read_training_set
from service.cli.evaluate import evaluate

CAMERAS = ("c1", "c3")


def main(folder: str) -> None:
    with tempfile.TemporaryDirectory() as tracks:
        for sample in read_training_set(Path(folder)):
            if sample.camera in CAMERAS:
                link = Path(tracks, sample.view, sample.person, sample.path.name)
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(sample.path.resolve())
        evaluate(Path(tracks, CAMERAS[0]), Path(tracks, CAMERAS[1]))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
