"""The checkpoint file: all that resuming a run, or exporting its network, needs."""

import os
import pickle
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from model.errors import ModelError
from model.network.three_branch import ThreeBranchNetwork
from model.training.recipe import Recipe, parse_recipe

FORMAT = 1
FILE_NAME = "checkpoint.pt"


@dataclass
class History:
    """What a run has been given and has done so far."""

    data: dict[str, Any]  # name, crops, people, held_out_people, digest
    fingerprints: list[str]  # see `model.datasets.holdout`
    budget_seconds: float | None = None
    steps: int = 0
    seconds: float = 0.0
    finished: bool = False
    stripe_share: float = 0.2
    validation_map: float | None = None  # the mean of the next
    validation_maps: dict[str, float] = field(default_factory=dict)  # by data set
    curves: list[dict[str, float]] = field(default_factory=list)
    ranges: dict[str, Any] = field(default_factory=dict)  # see `model.training.ranges`


@dataclass(frozen=True)
class Checkpoint:
    recipe: Recipe
    history: History
    network: dict[str, Tensor]
    objective: dict[str, Tensor]
    optimizer: dict[str, Any]

    def save(self, path: Path) -> None:
        """A kill at any moment leaves the old file or the new one, whole."""
        plain = {"format": FORMAT, "recipe": asdict(self.recipe), "history": asdict(self.history)}
        partial = path.with_suffix(".partial")
        with partial.open("wb") as file:
            torch.save(vars(self) | plain, file)
            os.fsync(file.fileno())
        partial.replace(path)

    def build_network(self) -> ThreeBranchNetwork:
        network = ThreeBranchNetwork(self.recipe.network)
        network.load_state_dict(self.network)
        return network.eval()


def load_checkpoint(path: Path) -> Checkpoint:
    """`path` is the file, or the run's folder."""
    path = path / FILE_NAME if path.is_dir() else path
    try:
        saved = torch.load(path, map_location="cpu", weights_only=True)
        version = saved.pop("format")
    except RuntimeError, EOFError, KeyError, pickle.UnpicklingError:
        raise ModelError(f"{path} is not a checkpoint of `passerby train`") from None
    if version > FORMAT:
        raise ModelError(f"{path} has checkpoint format {version}; upgrade Passerby to read it")
    saved |= {"recipe": parse_recipe(saved["recipe"]), "history": History(**saved["history"])}
    return Checkpoint(**saved)
