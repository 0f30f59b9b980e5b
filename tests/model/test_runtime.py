import os
import subprocess
import sys
from dataclasses import replace
from itertools import product

import numpy as np
import onnx
import onnxruntime as ort
import pytest
from onnx.numpy_helper import to_array

from examples.draw import OUTFITS
from model.errors import ModelError
from model.runtime import cpu
from model.runtime.cpu import CpuEmbedder
from model.runtime.cuda import CudaEmbedder
from model.runtime.embedder import CPU, CUDA
from model.runtime.model_file import BUNDLED_MODELS, INPUT, ModelFile, read_model_file
from model.runtime.precision import to_fp16, to_int8
from model.runtime.resizing import to_pixels
from tests.pictures import drawn

needs_cuda = pytest.mark.skipif(CUDA not in ort.get_available_providers(), reason="needs CUDA")


@pytest.fixture(scope="module")
def pixels(bundled):
    size = bundled.manifest.height, bundled.manifest.width
    return np.stack([to_pixels(drawn(name), *size) for name in OUTFITS])


@pytest.fixture(scope="module")
def exact(bundled, pixels):
    session = ort.InferenceSession(bundled.graph.SerializeToString(), providers=[CPU])
    return session.run(["vectors"], {INPUT: pixels})[0]


@pytest.mark.parametrize("path", BUNDLED_MODELS.values(), ids=BUNDLED_MODELS)
def test_each_bundled_model_is_small_and_complete(path):
    model = read_model_file(path)
    assert path.stat().st_size < 50_000_000
    assert model.manifest.training["finished"]
    assert model.manifest.calibration["limits"]
    assert model.manifest.colours
    # ONNX Runtime has no CUDA kernel for it at our opset, so it would run on the CPU.
    assert "ReduceMax" not in {node.op_type for node in model.graph.graph.node}


def test_int8_is_close_to_fp32(embedder, pixels, exact):
    assert embedder.precision == "int8"
    assert (embedder.embed(pixels).vectors * exact).sum(axis=1).min() > 0.98


def test_a_descriptor_does_not_depend_on_its_batch(embedder, pixels):
    noise = np.random.default_rng(0).integers(0, 256, pixels.shape, np.uint8)
    crowded = embedder.embed(np.concatenate([pixels[:1], noise]))
    for alone, among in zip(embedder.embed(pixels[:1]), crowded, strict=True):
        np.testing.assert_allclose(alone[0], among[0], atol=1e-5)


@pytest.mark.parametrize("path", BUNDLED_MODELS.values(), ids=BUNDLED_MODELS)
def test_no_two_products_can_overflow_sixteen_bits_on_a_cpu_without_vnni(path):
    model = read_model_file(path)
    matrices = [to_array(w) for w in to_int8(model).graph.initializer if w.data_type == w.INT8]
    assert len(matrices) == 4 * model.manifest.training["recipe"]["network"]["blocks"]
    for matrix in matrices:
        pairs = matrix.astype(int).reshape(-1, 2, matrix.shape[1])
        sums = [np.einsum("p,ipc->ic", inputs, pairs) for inputs in product([0, 255], repeat=2)]
        assert -(2**15) <= np.min(sums) < np.max(sums) < 2**15


@pytest.mark.parametrize("provider", [CPU, pytest.param(CUDA, marks=[pytest.mark.gpu, needs_cuda])])
def test_fp16_in_padded_batches_is_close_to_fp32(bundled, pixels, exact, provider):
    vectors = CudaEmbedder(bundled, provider, sizes=(1, 4)).embed(pixels).vectors
    assert (vectors * exact).sum(axis=1).min() > 0.999


def test_fp16_is_for_the_backbone_alone(bundled):
    half = onnx.shape_inference.infer_shapes(to_fp16(bundled.graph), strict_mode=True).graph
    types = {value.name: value.type.tensor_type.elem_type for value in half.value_info}
    softmaxes = {types[node.output[0]] for node in half.node if node.op_type == "Softmax"}
    assert softmaxes == {onnx.TensorProto.FLOAT16}
    branches = [node for node in half.node if not node.name.startswith("backbone/")]
    assert not {types.get(node.output[0]) for node in branches} & softmaxes


def test_a_silent_fall_back_to_the_cpu_is_an_error(bundled, monkeypatch):
    real = ort.InferenceSession
    monkeypatch.setattr(ort, "get_available_providers", lambda: [CUDA, CPU])
    monkeypatch.setattr(ort, "preload_dlls", lambda: None)
    monkeypatch.setattr(
        ort, "InferenceSession", lambda graph, *_, **__: real(graph, providers=[CPU])
    )
    with pytest.raises(ModelError, match="fell back to the CPU"):
        CudaEmbedder(bundled, sizes=(1,))


def test_the_int8_form_is_cached_and_a_damaged_one_made_again(bundled, tmp_path, monkeypatch):
    made, real = [], cpu.to_int8
    monkeypatch.setattr(cpu, "to_int8", lambda model: made.append(1) or real(model))
    cache = tmp_path / "cache"
    CpuEmbedder(bundled, 1, cache)
    CpuEmbedder(bundled, 1, cache)
    assert len(made) == 1
    cache.write_bytes(cache.read_bytes()[:-100])
    CpuEmbedder(bundled, 1, cache)
    assert len(made) == 2


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "no Passerby manifest"), (b"hello", "not an ONNX")]
)
def test_another_file_is_not_taken_for_a_model(tmp_path, content, cause):
    (tmp_path / "model.onnx").write_bytes(content)
    with pytest.raises(ModelError, match=cause):
        read_model_file(tmp_path / "model.onnx")


def test_a_newer_model_format_is_refused(bundled, tmp_path):
    newer = ModelFile(onnx.ModelProto(), replace(bundled.manifest, format=99))
    (tmp_path / "model.onnx").write_bytes(newer.to_bytes())
    with pytest.raises(ModelError, match="upgrade Passerby"):
        read_model_file(tmp_path / "model.onnx")


def test_telemetry_is_off_before_onnx_runtime_loads():
    code = """
import os, sys
def check(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
        os._exit(0)
sys.addaudithook(check)
import service.cli.server
"""
    env = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.check_output([sys.executable, "-c", code], env=env, text=True) == "1\n"
