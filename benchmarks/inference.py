"""Bare inference on decoded crops: the bundled model and its peers, taking turns on all cores.

A peer is an OpenVINO .xml file, or a file from `passerby export` or `import-model`.

python -m benchmarks.inference FOLDER [PEER ...]
"""

import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.peer import PeerEmbedder
from model.datasets.layouts import read_test_set
from model.runtime.cores import usable_cores
from model.runtime.cpu import CpuEmbedder
from model.runtime.embedder import Embedder
from model.runtime.model_file import BUNDLED, read_model_file
from model.runtime.pictures import read_crop
from model.runtime.resizing import to_pixels
from service.cli.terminal import print_table

CROPS = 128
ROUNDS = 9  # a machine's speed drifts, so each ratio is taken within one round


def load(path: Path) -> Embedder:
    if path.suffix == ".xml":
        return PeerEmbedder(path)
    return CpuEmbedder(read_model_file(path), usable_cores())


def median_and_range(values: np.ndarray, digits: int) -> str:
    low, middle, high = (f"{value:.{digits}f}" for value in np.percentile(values, [0, 50, 100]))
    return f"{middle} ({low} to {high})"


def main(folder: str, *peers: str) -> None:
    crops = [read_crop(sample.path) for sample in read_test_set(Path(folder))[0][:CROPS]]
    rivals = [load(path) for path in (BUNDLED, *map(Path, peers))]
    batches = [
        np.stack([to_pixels(crop, m.height, m.width, m.resize) for crop in crops])
        for m in (rival.manifest for rival in rivals)
    ]

    def rate(number: int) -> float:
        start = time.perf_counter()
        rivals[number].embed(batches[number])
        return len(crops) / (time.perf_counter() - start)

    rounds = [[rate(number) for number in range(len(rivals))] for _ in range(1 + ROUNDS)]
    rates = np.transpose(rounds[1:])  # the first round warms up
    print_table(
        [
            {
                "Model": f"{rival.manifest.name}, {rival.precision}",
                "Crops/s": median_and_range(own, 0),
                "Bundled ÷ this": median_and_range(rates[0] / own, 2),
            }
            for rival, own in zip(rivals, rates, strict=True)
        ]
    )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
