from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime as ort
import pytest
from PIL import Image

from model.detection import network
from model.detection.boxes import Detections, suppress_overlaps
from model.detection.detector import Detector
from model.detection.formats import Format, Layout
from model.errors import ModelError
from tests.detectors import detector
from tests.videos import BLUE, GREEN, RED

NAMES = {"names": "{0: 'car', 1: 'Person'}", "task": "detect"}


def street(size, left):
    image, (width, height) = Image.new("RGB", size, (110, 110, 110)), size
    people = [(left, 20, left + 60, 140), (width - 70, height - 130, width - 10, height - 10)]
    for colour, box in zip((RED, GREEN, BLUE), [*people, (0, 150, 90, 190)], strict=True):
        image.paste(colour, box)
    return image, people


@pytest.mark.parametrize(
    ("layout", "options"),
    [
        ("yolox", {}),
        ("yolox_decoded", {}),
        ("yolov5", {}),
        ("ultralytics", {"person": 1, **NAMES}),
        ("ultralytics", {"free": True, "imgsz": "[128, 128]"}),
        ("end_to_end", {"person": 1, "size": (160, 128), **NAMES}),
    ],
)
def test_each_export_format_gives_the_people_of_frames_of_any_shape(tmp_path, layout, options):
    found = Detector(detector(tmp_path / "d.onnx", layout, **options), "cpu")
    streets = [street((480, 200), 30), street((200, 400), 50), street((480, 200), 120)]
    frames = [streets[0][0], np.asarray(streets[1][0]), streets[2][0], Image.new("L", (9, 9))]
    *results, empty = found.detect(frames)
    assert Layout[layout] in str(found)
    assert empty.boxes.shape == (0, 4)
    for result, (_, people) in zip(results, streets, strict=True):
        np.testing.assert_allclose(result.boxes, people, atol=4)
        np.testing.assert_allclose(result.scores, 0.9, atol=1e-6)
    assert not found.detect(frames[:1], min_score=0.95)[0].scores.size


def test_yolox_offsets_are_read_in_the_cell_of_their_own_grid():
    output = np.zeros((8 * 4 + 4 * 2 + 2, 6), np.float32)
    output[32 + 4 + 3] = 0.5, 0.25, np.log(2), 0, 0.8, 0.5  # stride 16, row 1, column 3
    people = Format(Layout.yolox, 0).people(output, (64, 32), 0.1)
    np.testing.assert_allclose(people.boxes, [[40, 12, 72, 28]], atol=1e-4)
    np.testing.assert_allclose(people.scores, [0.4])


def test_only_an_export_that_allows_it_takes_the_frames_shape_or_another_size(tmp_path):
    free, fixed = detector(tmp_path / "a.onnx"), detector(tmp_path / "b.onnx", "ultralytics")
    assert Detector(free, "cpu").scaled_size((1600, 400)) == (256, 64)
    assert Detector(free, "cpu", side=256).scaled_size((1600, 400)) == (512, 128)
    assert Detector(fixed, "cpu").scaled_size((1600, 400)) == (128, 32)
    with pytest.raises(ModelError, match="one input size only"):
        Detector(fixed, "cpu", side=256)


def test_of_boxes_on_one_person_the_best_is_kept():
    boxes = np.array([[0, 0, 10, 20], [1, 0, 11, 20], [8, 0, 18, 20]], float)
    kept = suppress_overlaps(Detections(boxes, np.array([0.5, 0.9, 0.6])), 0.45)
    assert kept.boxes[:, 0].tolist() == [1, 8]


def test_threads_share_one_detector(tmp_path):
    found, lefts = Detector(detector(tmp_path / "d.onnx"), "cpu"), range(10, 300, 10)
    with ThreadPoolExecutor(8) as pool:
        results = pool.map(lambda left: found.detect([street((480, 200), left)[0]])[0], lefts)
    np.testing.assert_allclose([result.boxes[0, 0] for result in results], lefts, atol=3)


def test_what_is_no_person_detector_is_refused_with_the_cause(tmp_path, bundled):
    (tmp_path / "best.pt").write_bytes(b"PK\x03\x04 a checkpoint")
    (tmp_path / "embedder.onnx").write_bytes(bundled.graph.SerializeToString())
    detector(tmp_path / "cars.onnx", "ultralytics", names="{0: 'car', 1: 'bus'}")
    detector(tmp_path / "turned.onnx", "ultralytics", task="obb")
    causes = {
        "best.pt": "ONNX",
        "embedder.onnx": "input",
        "cars.onnx": "named",
        "turned.onnx": "obb",
    }
    for name, cause in causes.items():
        with pytest.raises(ModelError, match=f"not a person detector.*{cause}"):
            Detector(tmp_path / name, "cpu")


def test_without_cuda_auto_takes_the_cpu_and_cuda_says_why_not(tmp_path, monkeypatch):
    monkeypatch.setattr(ort, "get_available_providers", lambda: [network.CPU])
    file = detector(tmp_path / "d.onnx")
    found = Detector(file, "auto")
    assert (found.device, found.cuda_warning) == ("cpu", None)
    with pytest.raises(ModelError, match="built without CUDA"):
        Detector(file, "cuda")


def test_a_fall_back_from_cuda_keeps_its_reason(tmp_path, monkeypatch):
    def session(graph, *_, real=ort.InferenceSession, **__):
        return real(graph, providers=[network.CPU])

    monkeypatch.setattr(ort, "get_available_providers", lambda: [network.CUDA, network.CPU])
    monkeypatch.setattr(ort, "InferenceSession", session)
    found = Detector(detector(tmp_path / "d.onnx"), "auto")
    assert found.device == "cpu"
    assert "could not load CUDA" in found.cuda_warning


@pytest.mark.parametrize(
    "provider", [network.CPU, pytest.param(network.CUDA, marks=pytest.mark.gpu)]
)
def test_the_cuda_path_pads_its_batches_and_gives_the_same_boxes(tmp_path, monkeypatch, provider):
    if provider not in ort.get_available_providers():
        pytest.skip("needs CUDA")
    monkeypatch.setattr(network, "CUDA", provider)
    found, lefts = Detector(detector(tmp_path / "d.onnx"), "cuda"), range(10, 200, 10)
    results = found.detect([street((480, 200), left)[0] for left in lefts])
    assert (found.device, found.batch_size) == ("cuda", 16)
    np.testing.assert_allclose([result.boxes[0, 0] for result in results], lefts, atol=3)
