from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from model.errors import ModelError
from model.export.foreign import PRESETS, Preprocessing, wrap
from model.runtime.cpu import CpuEmbedder
from model.runtime.model_file import BUNDLED
from model.runtime.resizing import to_pixels
from tests.foreign_models import PLAIN, save_model
from tests.pictures import drawn

PIXELS = np.random.default_rng(0).integers(0, 256, (5, 8, 8, 3), np.uint8)
STEPS = Preprocessing((10, 20, 30), (1, 2, 4), "bgr")
SCALED = (PIXELS[..., ::-1] - np.array([10, 20, 30])) / [1, 2, 4]


def embedded(path, steps=STEPS, **options):
    return CpuEmbedder(wrap(path, steps, "theirs", **options), threads=2).embed(PIXELS).vectors


def rows_of_unit_length(values):
    flat = values.reshape(len(values), -1)
    return flat / np.linalg.norm(flat, axis=1, keepdims=True)


@pytest.mark.parametrize("opset", [9, 20])
@pytest.mark.parametrize("batch", ["N", 1, 3])
def test_vectors_are_what_the_model_gives_behind_its_preprocessing(tmp_path, batch, opset):
    path = save_model(tmp_path, f"(float[{batch},3,8,8] x) => (float[] y) {PLAIN}", opset)
    assert embedded(path) == pytest.approx(
        rows_of_unit_length(SCALED.transpose(0, 3, 1, 2)), abs=1e-6
    )


def test_channels_last_in_half_precision(tmp_path):
    path = save_model(tmp_path, f"(float16[N,8,8,3] x) => (float16[] y) {PLAIN}")
    assert embedded(path) == pytest.approx(rows_of_unit_length(SCALED), abs=1e-4)


def test_a_batch_size_that_was_traced_in_is_found(tmp_path):
    body = "{ s = Constant <value = int64[2] {1, -1}> ()  y = Reshape(x, s) }"
    path = save_model(tmp_path, f"(float[N,3,8,8] x) => (float[] y) {body}")
    assert embedded(path).shape == (5, 192)


@pytest.mark.parametrize("opset", [9, 20])
def test_mean_variance_normalisation_survives_a_large_mean(tmp_path, opset):
    body = "{ y = MeanVarianceNormalization <axes = [2, 3]> (x) }"
    path = save_model(tmp_path, f"(float[N,3,8,8] x) => (float[] y) {body}", opset)
    planes = PIXELS.transpose(0, 3, 1, 2)
    expected = (planes - planes.mean((2, 3), keepdims=True)) / planes.std((2, 3), keepdims=True)
    actual = embedded(path, Preprocessing((-1e6,) * 3, (1, 1, 1)))
    assert actual == pytest.approx(rows_of_unit_length(expected), abs=1e-3)


def test_what_the_file_leaves_open_is_asked_for(tmp_path):
    text = "(float[N,3,H,W] x) => (float[] y, float[] z) { y = Identity(x)  z = Neg(x) }"
    path, sized = save_model(tmp_path, text), replace(STEPS, size=(8, 8))
    with pytest.raises(ModelError, match="--output: y, z"):
        embedded(path, sized)
    with pytest.raises(ModelError, match="give --size"):
        embedded(path, output="y")
    assert embedded(path, sized, output="z") == pytest.approx(-embedded(path, sized, output="y"))


def test_other_preprocessing_makes_another_model(tmp_path):
    path = save_model(tmp_path, f"(float[N,3,8,8] x) => (float[] y) {PLAIN}")
    assert len({wrap(path, steps, "theirs").manifest.id for steps in PRESETS.values()}) == 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"(float[N,3] x) => (float[] y) {PLAIN}", "one input: a batch of pictures"),
        (f"(float[N,3,64,64] x) => (float[] y) {PLAIN}", "at most 4096"),
        ("(float[N,3,8,8] x) => (float[] y) { y = Sqrt(x) }", "finite"),
    ],
)
def test_a_model_of_another_kind_is_refused(tmp_path, text, cause):
    with pytest.raises(ModelError, match=cause):
        wrap(save_model(tmp_path, text), STEPS, "theirs")


def test_our_own_model_is_not_wrapped_again():
    with pytest.raises(ModelError, match="already"):
        wrap(BUNDLED, STEPS, "ours")


def test_fast_reids_preset_resizes_as_its_evaluation_does(tmp_path):
    path = save_model(tmp_path, f"(float[N,3,8,8] x) => (float[] y) {PLAIN}")
    resize = wrap(path, PRESETS["fast-reid"], "theirs").manifest.resize
    expected = drawn().resize((8, 8), 3)  # its test transform is Resize(size, interpolation=3)
    assert to_pixels(drawn(), 8, 8, resize).tobytes() == expected.tobytes()


def test_opencvs_filters_by_hand():
    row = Image.fromarray(np.array([[0, 0, 0, 200, 0, 0, 0, 0]], np.uint8)).convert("RGB")
    # Shrinking by 4 samples between pixels 1 and 2, then 5 and 6, and misses the bright one.
    assert to_pixels(row, 1, 2, "opencv-linear")[0, :, 0].tolist() == [0, 0]
    # Half a pixel away, Keys's kernel with a = −0.75 is 19/32.
    assert to_pixels(row, 1, 4, "opencv-cubic")[0, :, 0].tolist() == [0, 119, 0, 0]
