"""One of Intel's re-identification models on a test set, by our data reader and our metric.

Its known figures check both. Needs `pip install openvino`.

python -m benchmarks.peer FOLDER MODEL.xml [--changed-cameras]
"""

import sys
from pathlib import Path

import numpy as np

from index.descriptors import Floats, unit
from index.metrics import accuracy
from model.datasets.layouts import read_test_set
from model.datasets.samples import Sample
from model.runtime.resizing import to_pixels
from service.cli.terminal import print_table
from service.evaluation import crop_of, labels_of

# Importing OpenVINO's converter would start its telemetry; only the runtime is needed.
sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]


def main(folder: str, xml: str, option: str = "") -> None:
    import openvino

    settings = {"INFERENCE_PRECISION_HINT": "f32"}
    network = openvino.Core().compile_model(xml, "CPU", settings)

    def describe(samples: list[Sample]) -> Floats:
        crops = (
            to_pixels(crop_of(sample, bool(option)), 256, 128, "bilinear") for sample in samples
        )
        bgr = (crop[None, :, :, ::-1].transpose(0, 3, 1, 2).astype(np.float32) for crop in crops)
        return unit(np.stack([network(crop)[0].ravel() for crop in bgr]))

    queries, gallery = read_test_set(Path(folder))
    vectors = describe(gallery)
    rankings = (np.argsort(-(vectors @ query)) for query in describe(queries))
    print_table([accuracy(rankings, labels_of(queries), labels_of(gallery)).summary()])


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[3:] not in ([], ["--changed-cameras"]):
        sys.exit(__doc__)
    main(*sys.argv[1:])
