import json

import numpy as np
from scipy.io import savemat

from examples.draw import Outfit, pedestrian
from tests.processes import passerby
from tests.sites import site


def test_feature_files_and_splits_give_a_table_and_a_plot(tmp_path):
    crops, rng = site(60, nuisance=3, crops=3), np.random.default_rng(0)
    a, b, splits, plot = (tmp_path / name for name in ("a.mat", "b.npy", "splits.mat", "cmc.png"))
    savemat(a, {"features": crops.described.vectors[crops.views == 0]})
    np.save(b, crops.described.vectors[crops.views == 1])
    savemat(splits, {"ls_set": [1 + rng.permutation(60) for _ in range(3)]})
    table = passerby("evaluate", a, b, "--splits", splits, "--plot", plot).stdout
    _, plain, learned = (line.split() for line in table.splitlines())
    assert float(learned[1]) > float(plain[1]) + 5
    assert plot.read_bytes().startswith(b"\x89PNG")

    np.save(b, np.ones((60, 5)))
    assert f"48 in {a}, and 5 in {b}" in passerby("evaluate", a, b, status=1).stderr


def test_frames_in_the_layout_of_ilids_vid(tmp_path):
    for person, colours in enumerate(np.random.default_rng(0).integers(256, size=(10, 2, 3))):
        outfit = Outfit(*map(tuple, colours.tolist()))
        for camera in (1, 2):
            folder = tmp_path / "sequences" / f"cam{camera}" / f"person{person:03}"
            folder.mkdir(parents=True)
            for frame in range(6):
                pedestrian(outfit, 6 * camera + frame).save(folder / f"{frame}.png")
    plain, learned = json.loads(passerby("evaluate", tmp_path, "--json").stdout)
    assert len(plain["cmc"]) == len(learned["cmc"]) == 5
    assert plain["cmc"][0] > 50
