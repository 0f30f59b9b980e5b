"""Does the region branch follow the person? Test crops are shrunk into other crops, at known boxes.

python -m benchmarks.regions FOLDER [MODEL.onnx]
"""

import sys
from pathlib import Path

import numpy as np
import torch

from model.datasets.layouts import read_test_set
from model.network.boxes import overlap
from model.runtime.cores import usable_cores
from model.runtime.cpu import CpuEmbedder
from model.runtime.model_file import BUNDLED, read_model_file
from model.runtime.pictures import read_crop
from model.runtime.resizing import to_pixels

CROPS = 500
SCALES = (0.6, 0.9)


def main(folder: str, model: str = str(BUNDLED)) -> None:
    embedder = CpuEmbedder(read_model_file(Path(model)), usable_cores())
    size = np.array([embedder.manifest.width, embedder.manifest.height])
    queries, _ = read_test_set(Path(folder))
    rng = np.random.default_rng(0)
    scenes, boxes = [], []
    for person, background in rng.integers(len(queries), size=(CROPS, 2)).tolist():
        width, height = (size * rng.uniform(*SCALES)).astype(int).tolist()
        x, y = rng.integers(0, size - (width, height) + 1).tolist()
        scene = to_pixels(read_crop(queries[background].path), size[1], size[0]).copy()
        scene[y : y + height, x : x + width] = to_pixels(
            read_crop(queries[person].path), height, width
        )
        scenes.append(scene)
        boxes.append(np.array([x, y, x + width, y + height]) / np.tile(size, 2))

    truth = torch.tensor(np.array(boxes))
    found = torch.tensor(embedder.embed(np.stack(scenes)).regions[:, 0, :4])
    central = max(
        overlap(torch.tensor([margin, margin, 1 - margin, 1 - margin]), truth).mean().item()
        for margin in np.linspace(0, 0.3, 31)
    )
    print(f"Mean IoU of the first region: {overlap(found, truth).mean():.3f}")
    print(f"Mean IoU of the best fixed central box: {central:.3f}")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
