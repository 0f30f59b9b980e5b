"""Two cameras' tracks and feature files."""

import numpy as np
import pytest
from scipy.io import savemat

from model.datasets.matrices import read_features, read_splits
from model.datasets.tracks import camera_folders, read_tracks
from model.errors import ModelError
from model.handcrafted.hog3d import NORMALS, hog3d, quantise
from model.handcrafted.track import describe_track
from tests.pictures import drawn

GRID = np.stack(np.meshgrid(*map(np.arange, (4, 20, 9)), indexing="ij"), axis=-1)


def test_the_bins_are_an_icosahedrons_faces():
    cosines = np.sort(NORMALS @ NORMALS.T)
    assert cosines[:, [0, -1]] == pytest.approx(np.tile([-1, 1], (20, 1)))
    assert np.degrees(np.arccos(cosines[:, -4:-1])) == pytest.approx(180 - 138.19, abs=0.01)
    assert quantise(3 * NORMALS) == pytest.approx(3 * np.eye(20), abs=1e-9)


@pytest.mark.parametrize("face", range(0, 20, 3))
def test_a_ramp_fills_the_bin_of_its_direction_in_every_cell(face):
    assert hog3d(GRID @ NORMALS[face]).reshape(-1, 20) == pytest.approx(np.eye(20)[[face] * 60])


def test_motion_shows_in_the_time_of_the_gradients():
    def direction(speed):
        """A ramp that slides across: its gradient is (−speed, 0, 1)."""
        mean = hog3d(GRID @ [-speed, 0, 1.0]).mean(axis=(0, 1, 2)) @ NORMALS
        return mean / np.linalg.norm(mean)

    assert direction(0) == pytest.approx([0, 0, 1])
    assert direction(2) @ [-2, 0, 1] / 5**0.5 > 0.97
    assert direction(-2) == pytest.approx(direction(2) * [-1, 1, 1])
    assert not hog3d(np.ones((1, 20, 9))).any()


def test_an_edge_shows_only_in_its_own_cells():
    late_and_low = (GRID[..., 0] == 3) * (GRID[..., 1] >= 19) * 1.0
    assert np.argwhere(hog3d(late_and_low).any(axis=(2, 3))).tolist() == [[1, 9]]


def test_tracks_of_one_outfit_are_nearest():
    red, red_again, blue = (
        describe_track([drawn(name, seed + n) for n in range(3)])
        for name, seed in (("red", 0), ("red", 9), ("blue", 0))
    )
    assert (len(red), red @ red) == (2896, pytest.approx(2))
    assert red @ red_again > red @ blue


def test_prids_people_past_200_are_not_shared_and_its_short_tracks_go_first(tmp_path):
    for camera in ("cam_a", "cam_b"):
        for person, frames in ((1, 11), (2, 1), (3, 2), (201, 12)):
            folder = tmp_path / "multi_shot" / camera / f"person_{person:04}"
            folder.mkdir(parents=True)
            for frame in range(frames):
                (folder / f"{frame}.png").touch()
    cameras = camera_folders(tmp_path)
    assert [len(a) for a, _ in read_tracks(*cameras, None)] == [11, 1, 2]
    (longest, _), (other, _) = read_tracks(*cameras, 2)
    assert ([int(path.stem) for path in longest], len(other)) == (list(range(11)), 2)


def test_features_read_the_same_however_they_are_saved(tmp_path):
    table = np.arange(12.0).reshape(4, 3)
    cells = np.empty((4, 1), object)
    cells[:, 0] = list(table[:, None])
    np.save(tmp_path / "a.npy", table)
    np.save(tmp_path / "deep.npy", table[:, None])
    np.savez(tmp_path / "a.npz", x=table[::-1], Labels=[9, 7, 5, 1])
    savemat(tmp_path / "a.mat", {"turned": table.T, "cells": cells})
    for name in ("a.npy", "deep.npy", "a.npz", "a.mat:turned", "a.mat:cells"):
        read = read_features(f"{tmp_path}/{name}", 4)
        assert np.concatenate(list(read.values())).tolist() == table.tolist()


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"x": np.ones((5, 3))}, "5 × 3, which doesn't fit the 4 people"),
        ({"x": np.ones((4, 3)), "y": np.ones((4, 2))}, r"x \(4 × 3\), y \(4 × 2\): name one"),
        ({"x": np.full((4, 3), np.nan)}, "finite"),
        ({"x": np.ones((4, 3)), "labels": [1, 2]}, "doesn't fit its 2 labels"),
    ],
)
def test_features_that_do_not_fit_are_named(tmp_path, arrays, cause):
    savemat(tmp_path / "a.mat", arrays)
    with pytest.raises(ModelError, match=cause):
        read_features(f"{tmp_path}/a.mat", 4)


def test_splits_count_from_one_or_zero_and_must_be_permutations(tmp_path):
    splits = np.array([[2, 0, 1], [1, 2, 0]])
    for saved in (splits + 1.0, splits, splits.T):
        savemat(tmp_path / "s.mat", {"ls_set": saved, "other": 1})
        assert read_splits(f"{tmp_path}/s.mat").tolist() == splits.tolist()
    savemat(tmp_path / "s.mat", {"ls_set": [[1, 1, 3]]})
    with pytest.raises(ModelError, match="1 × 3, but its rows are no permutations"):
        read_splits(f"{tmp_path}/s.mat")
