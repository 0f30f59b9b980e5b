from dataclasses import asdict
from itertools import pairwise

from benchmarks import recording
from benchmarks.ablation import SMALL, main, variants
from model.training.recipe import load_recipe


def test_each_variant_changes_one_thing():
    def changed(a, b):
        return [
            key for part in ("network", "loss") for key in a[part] if a[part][key] != b[part][key]
        ]

    *recipes, tenfold = map(asdict, variants(load_recipe(SMALL)).values())
    steps = [changed(*pair) for pair in pairwise(recipes)]
    assert steps == [["bn_neck"], ["intra_class"], ["regions"], ["steered"]]
    assert changed(recipes[2], tenfold) == ["intra_class"]


def test_every_variant_trains_and_is_measured_with_its_noise(
    people, tiny_recipe, tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr(recording, "RESULTS", tmp_path)
    recipe = tmp_path / "short.toml"
    recipe.write_text(tiny_recipe.read_text().replace("epochs = 10", "epochs = 1"))
    main(people, str(recipe), seeds=2, train_people=4, test_people=0, out=tmp_path)
    printed = capsys.readouterr().out
    assert "24 crops to train on; 12 queries in 36" in printed
    assert printed.count("±") == 18
