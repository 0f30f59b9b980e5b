"""The bundled models must be those whose accuracy was measured, and it must be high enough."""

import json
from dataclasses import replace

import numpy as np
import onnx
import pytest
from onnx.numpy_helper import from_array, to_array

from benchmarks.recording import read
from benchmarks.reference import Answers
from model.runtime.cpu import CpuEmbedder
from model.runtime.model_file import BUNDLED_MODELS, ModelFile, read_model_file
from tests.processes import passerby, server
from tests.services import in_process

# Rank-1, mAP and re-ranked mAP on Market-1501. Each is under a point below what was measured.
FLOORS = {"bundled": (94.0, 86.5, 91.2), "fast": (90.9, 80.0, 87.8)}
MEASURE_AGAIN = "If the change is meant, run `python -m benchmarks.market1501` on this model."


def recorded_figures(name):
    plain, reranked, _ = read("market1501")[name]["rows"]
    return np.array([plain["Rank-1"], plain["mAP"], reranked["mAP"]])


@pytest.mark.parametrize("name", BUNDLED_MODELS)
def test_a_server_answers_as_the_model_that_was_measured_did(name, tmp_path):
    choice = () if name == "bundled" else ("--model", name)
    with server(tmp_path / "data", "--device", "cpu", *choice) as running:
        assert not Answers.of(running.http).differences(Answers.recorded(name)), MEASURE_AGAIN
    assert (recorded_figures(name) >= FLOORS[name]).all()


def test_the_fast_model_would_not_pass_for_the_default():
    assert (recorded_figures("fast") < FLOORS["bundled"]).all()
    assert "vectors" in Answers.recorded("fast").differences(Answers.recorded("bundled"))


def without_one_matrix(model):
    graph = onnx.ModelProto()
    graph.CopyFrom(model.graph)
    weight = next(w for w in graph.graph.initializer if "blocks.5.mlp.layer.2.weight" in w.name)
    weight.CopyFrom(from_array(0 * to_array(weight), weight.name))
    return ModelFile(graph, model.manifest)


def without_stripes(model):
    return ModelFile(model.graph, replace(model.manifest, stripe_share=0))


@pytest.mark.parametrize(
    ("damage", "part"), [(without_one_matrix, "vectors"), (without_stripes, "scores")]
)
def test_damage_that_keeps_the_models_id_is_noticed(damage, part, tmp_path):
    damaged = CpuEmbedder(damage(read_model_file(BUNDLED_MODELS["fast"])), threads=1)
    with in_process(damaged, tmp_path) as service:
        assert part in Answers.of(service.http).differences(Answers.recorded("fast"))


@pytest.mark.market
@pytest.mark.parametrize("name", BUNDLED_MODELS)
def test_each_reaches_its_floors_on_market_1501(name, market):
    done = passerby("evaluate", market, "--model", name, "--rerank", "--json", timeout=3600)
    plain, reranked = json.loads(done.stdout)
    assert (
        np.array([plain["cmc"][0], plain["mean_ap"], reranked["mean_ap"]]) >= FLOORS[name]
    ).all()
