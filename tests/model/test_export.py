import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

from model.datasets.holdout import trained_people
from model.datasets.layouts import read_training_set
from model.errors import ModelError
from model.export import writer
from model.export.reference import CheckpointEmbedder
from model.network.architecture import Architecture
from model.network.three_branch import ThreeBranchNetwork
from model.runtime.cpu import CpuEmbedder
from model.runtime.cuda import CudaEmbedder
from model.runtime.embedder import CPU
from model.runtime.model_file import read_model_file, write_whole
from model.runtime.resizing import to_pixels
from model.training.checkpoint import load_checkpoint
from model.training.recipe import load_recipe
from model.training.run import Run
from model.training.start import load_start
from tests.pictures import drawn


@pytest.fixture(scope="module")
def checkpoint(people, tiny_recipe, tmp_path_factory):
    """A ResNet, as the end-to-end test exports a transformer."""
    recipe = load_recipe(str(tiny_recipe))
    recipe = replace(
        recipe,
        network=Architecture("resnet18", 64, 32, stripe_channels=8, region_channels=16),
        schedule=replace(recipe.schedule, epochs=2),
    )
    folder = tmp_path_factory.mktemp("run")
    list(Run(recipe, {"drawn": read_training_set(people)}, folder, torch.device("cpu")).steps())
    return load_checkpoint(folder)


@pytest.fixture(scope="module")
def exported(checkpoint, tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "small.onnx"
    writer.export(checkpoint, path, "small")
    return path


def test_the_file_gives_the_checkpoints_vectors_stripes_and_boxes(checkpoint, exported):
    pixels = np.stack([to_pixels(drawn("blue", seed), 64, 32) for seed in range(5)])
    embedder = CpuEmbedder(read_model_file(exported), threads=1)
    expected = CheckpointEmbedder(checkpoint, "small").embed(pixels)
    assert embedder.precision == "fp32"
    assert expected.vectors.shape == (5, 512)
    for actual, wanted in zip(embedder.embed(pixels), expected, strict=True):
        np.testing.assert_allclose(actual, wanted, atol=0.01)
    half = CudaEmbedder(read_model_file(exported), CPU, sizes=(8,)).embed(pixels)
    assert (half.vectors * expected.vectors).sum(axis=1).min() > 0.999


def test_the_file_starts_a_fine_tuning(checkpoint, exported):
    network = ThreeBranchNetwork(checkpoint.recipe.network)
    load_start(network, str(exported))
    for name, weight in network.weights().items():
        assert torch.allclose(weight, checkpoint.network[name], atol=1e-3), name


def test_the_file_holds_no_path_of_the_machine_that_made_it(exported):
    assert b"three_branch.py" not in exported.read_bytes()


@pytest.mark.parametrize("spoil", [torch.neg, lambda weight: weight * torch.nan])
def test_a_graph_that_differs_is_not_written(checkpoint, exported, tmp_path, monkeypatch, spoil):
    monkeypatch.setattr(writer, "trace", lambda _: read_model_file(exported).graph)
    spoilt = {"whole_neck.weight": spoil(checkpoint.network["whole_neck.weight"])}
    with pytest.raises(ModelError, match="differ from the checkpoint"):
        writer.export(
            replace(checkpoint, network=checkpoint.network | spoilt), tmp_path / "m.onnx", "m"
        )
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("content", [b"", b"not a checkpoint"])
def test_another_file_is_not_taken_for_a_checkpoint(tmp_path, content):
    (tmp_path / "checkpoint.pt").write_bytes(content)
    with pytest.raises(ModelError, match="not a checkpoint"):
        load_checkpoint(tmp_path)


def test_exporting_again_keeps_the_calibration(checkpoint, exported, tmp_path, monkeypatch):
    model = read_model_file(exported)
    monkeypatch.setattr(writer, "trace", lambda _: model.graph)
    for model_id, kept in ((model.manifest.id, {"ratio": 1}), ("other weights", None)):
        manifest = replace(model.manifest, id=model_id, calibration={"ratio": 1})
        write_whole(tmp_path / "m.onnx", replace(model, manifest=manifest).to_bytes())
        writer.export(checkpoint, tmp_path / "m.onnx", "m")
        assert read_model_file(tmp_path / "m.onnx").manifest.calibration == kept


def test_trained_people_are_known_under_other_names(exported, people, tmp_path):
    shutil.copytree(people / "red", tmp_path / "renamed")
    (tmp_path / "renamed" / "cam0" / "0.png").unlink()
    (tmp_path / "new").mkdir()
    drawn("red", 99).save(tmp_path / "new" / "0.png")
    fingerprints = read_model_file(exported).manifest.fingerprints
    assert trained_people(read_training_set(tmp_path), fingerprints) == {"renamed"}
