import csv
import json

from examples.draw import OUTFITS
from tests.calls import find
from tests.pictures import crop
from tests.processes import passerby, server


def test_train_export_evaluate_serve_and_query(people, tiny_recipe, tmp_path):
    run, model, data = tmp_path / "run", tmp_path / "run" / "model.onnx", tmp_path / "data"
    passerby("train", people, "--recipe", tiny_recipe, "--out", run, "--budget", "1h30m")
    with (run / "curves.csv").open() as file:
        losses = [float(row["identity"]) for row in csv.DictReader(file)]
    assert losses[-1] < 0.7 * losses[0]

    passerby("export", run)
    (figures,) = json.loads(passerby("evaluate", people, "--model", model, "--json").stdout)
    assert figures["queries"] == 12
    assert figures["mean_ap"] > 80

    with server(data, "--model", model) as running:
        passerby("ingest", people, "--subfolders", "label")
        for name in OUTFITS:
            assert find(running.http, crop(name, 99))[0]["label"] == name
