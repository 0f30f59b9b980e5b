"""Does the region branch follow the person? Test crops are shrunk into other crops, at known boxes.

python -m benchmarks.regions FOLDER [MODEL.onnx]
"""

import random
import sys
from pathlib import Path

import numpy as np
import torch

from benchmarks.loose_boxes import SIZE, Loosen, box_of
from model.datasets.layouts import read_test_set, read_training_set
from model.network.boxes import overlap
from model.runtime.cores import usable_cores
from model.runtime.cpu import CpuEmbedder
from model.runtime.model_file import BUNDLED, read_model_file
from model.runtime.resizing import to_pixels
from service.evaluation.ranking import crop_of

CROPS = 500


def main(folder: str, model: str = str(BUNDLED)) -> None:
    embedder = CpuEmbedder(read_model_file(Path(model)), usable_cores())
    queries, _ = read_test_set(Path(folder))
    people = random.Random(0).sample(queries, CROPS)
    loosen = Loosen(read_training_set(Path(folder)))
    size = embedder.manifest.height, embedder.manifest.width
    scenes = [to_pixels(crop_of(person, loosen), *size) for person in people]

    truth = torch.tensor([box_of(person) for person in people]) / torch.tensor(SIZE).repeat(2)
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
