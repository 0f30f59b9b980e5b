import random
import re
from html import unescape

import pytest

from examples.draw import Outfit, pedestrian
from tests.calls import add, column, find
from tests.foreign_models import PLAIN, save_model
from tests.pictures import crop
from tests.processes import passerby, server


def imported(folder, *options, status=0):
    source = save_model(folder, f"(float[4,3,16,8] x) => (float[] y) {PLAIN}")
    return passerby("import-model", source, "--out", folder / "m.onnx", *options, status=status)


def test_an_imported_model_serves_and_gives_verdicts_once_calibrated(tmp_path, people):
    model, data, crowd = tmp_path / "m.onnx", tmp_path / "data", tmp_path / "crowd"
    imported(tmp_path, "--preset", "intel")
    with server(data, "--model", model) as running:
        add(running.http, crop("red"), crop("blue"), items=[{"id": "red"}, {"id": "blue"}])
        matches = find(running.http, crop("red", 1), rerank=True)
        assert (column(matches, "id"), column(matches, "is_match")) == (["red", "blue"], [None] * 2)

    assert "at least 20 people" in passerby("calibrate", model, people, status=1).stderr
    rng = random.Random(0)
    for person in range(24):
        outfit = Outfit(tuple(rng.randbytes(3)), tuple(rng.randbytes(3)))
        (crowd / str(person)).mkdir(parents=True)
        for seed in range(3):
            pedestrian(outfit, seed).save(crowd / str(person) / f"{seed}.png")
    assert "passerby export" in passerby("calibrate", tmp_path, crowd, status=2).stderr
    printed = passerby("calibrate", model, crowd).stdout
    assert 5 < int(re.search(r"(\d+) of 48 pairs", printed)[1]) < 30  # this model is weak
    with server(data, "--model", model) as running:
        assert column(find(running.http, crop("red")), "is_match") == [True, False]

    for place, path in enumerate(sorted(crowd.rglob("*.png"))):  # three strangers to a folder
        path.rename(crowd / str(place % 24) / f"moved-{place}.png")
    assert "That is few" in passerby("calibrate", model, crowd).stdout


def test_statistics_for_pixels_from_0_to_1_are_noticed(tmp_path):
    options = "--mean", "0.485,0.456,0.406", "--deviation", "0.229,0.224,0.225", "--channels", "rgb"
    assert "multiply by 255" in imported(tmp_path, *options, status=2).stderr


def test_a_checkpoint_given_for_a_model_is_told_apart(tmp_path):
    (tmp_path / "osnet.pth").write_bytes(b"PK\x03\x04" + bytes(60))
    options = "--preset", "torchreid", "--out", tmp_path / "m.onnx"
    done = passerby("import-model", tmp_path / "osnet.pth", *options, status=1)
    assert "Export a checkpoint to ONNX" in " ".join(done.stderr.split())


@pytest.mark.parametrize("option", [["--plot", "cmc.png"], ["--single-shot"]])
def test_an_option_for_two_cameras_points_to_the_report(people, option):
    assert "--report" in passerby("evaluate", people, *option, status=2).stderr


def test_the_report_compares_models_and_keeps_labels_as_text(tmp_path, people):
    imported(tmp_path, "--preset", "torchreid")
    rows = [f"{p},<i>{p.parts[-3]},{p.parent.name}" for p in people.rglob("*.png")]
    (tmp_path / "list.csv").write_text("\n".join(["path,person,camera", *rows]))
    models = "--model", "bundled", "--model", tmp_path / "m.onnx"
    report = tmp_path / "out" / "report.html"
    done = passerby(
        "evaluate", tmp_path / "list.csv", *models, "--changed-cameras", "--report", report
    )

    assert "on changed cameras" in done.stderr
    page = report.read_text()
    assert "<i>" not in page
    assert "<i>red" in unescape(page)
    assert all(figure in page for figure in re.findall(r"\d+\.\d\d", done.stdout))
    assert (page.count('class="strip"'), page.count('title="6 queries"')) == (2 * 12, 2 * 2)
    precisions = [float(ap) for ap in re.findall(r"AP ([\d.]+)<br>", page)[12:]]
    assert precisions == sorted(precisions)
    assert not re.search(r'src="(?!data:)', page)
