"""A recipe: every choice of a training run. docs/trainer/recipes.md lists the keys."""

import math
import tomllib
from dataclasses import MISSING, dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from model.errors import ModelError
from model.network.architecture import Architecture

RECIPES = Path(__file__).parent / "recipes"


@dataclass(frozen=True)
class Batches:
    people: int = 16
    crops: int = 4
    lookalikes: bool = False
    spliced: int = 0
    set_weights: tuple[float, ...] = ()  # how often each data set gives a batch; alike if empty

    def __post_init__(self) -> None:
        if min(self.people, self.crops) < 2:
            raise ValueError("a triplet needs at least 2 people and 2 crops of each")
        if self.spliced > self.people // 3:
            raise ValueError(f"batches.spliced can't be over a third of {self.people} people")


@dataclass(frozen=True)
class Augmentation:
    """The share of crops that get each change."""

    loose: float = 0.25
    cut: float = 0.0
    blur: float = 0.0
    compress: float = 0.0
    colour: float = 0.0
    erase: float = 0.5
    light: float = 0.0
    shade: float = 0.0
    grey: float = 0.0
    tight: float = 0.0

    def __post_init__(self) -> None:
        for key, share in vars(self).items():
            if share > 1:
                raise ValueError(f"augmentation.{key} can't be {share}: it is a share, up to 1")


@dataclass(frozen=True)
class Loss:
    smoothing: float = 0.1
    margin: float = 0.3
    radius: float = 0.0
    intra_class: float = 0.01
    stripes: float = 1.0
    regions: float = 1.0
    imprint: bool = False
    classifier: Literal["linear", "centroids"] = "linear"
    per_camera: bool = False
    cosine_scale: float = 24.0
    cosine_margin: float = 0.2
    triplet: float = 1.0
    contrastive: float = 0.0
    distillation: float = 0.0  # above 0, the start is pruned to the network's shape, and teaches it


@dataclass(frozen=True)
class Schedule:
    epochs: int
    backbone_rate: float
    head_rate: float
    weight_decay: float
    optimizer: Literal["adam", "adamw"] = "adamw"
    layer_decay: float = 1.0
    warm_up: float = 0.1
    drops: tuple[float, ...] = ()
    clip: float = 3.0
    blend: float = 0.0

    def __post_init__(self) -> None:
        if self.epochs < 1:
            raise ValueError("epochs must be at least 1")
        shares = {"warm_up": self.warm_up, "blend": self.blend, "drops": max(self.drops, default=0)}
        for key, share in shares.items():
            if share >= 1:
                raise ValueError(f"schedule.{key} can't be {share}: it is a share, below 1")


@dataclass(frozen=True)
class Recipe:
    network: Architecture
    schedule: Schedule
    batches: Batches = Batches()
    augmentation: Augmentation = Augmentation()
    loss: Loss = Loss()
    start: str = "backbone"
    average_with: tuple[str, ...] = ()
    rewind: float = 0.0
    validation: float = 0.08
    seed: int = 0

    def __post_init__(self) -> None:
        if self.rewind > 1:
            raise ValueError(f"rewind can't be {self.rewind}: it is a share, up to 1")
        if self.loss.distillation and (self.rewind or self.schedule.blend or self.average_with):
            raise ValueError("a pruned network can't be rewound or blended, as its shape is new")
        if self.average_with and not all(map(is_trained, self.starts)):
            raise ValueError("only trained models can be averaged")

    @property
    def starts(self) -> tuple[str, ...]:
        return self.start, *self.average_with


def is_trained(start: str) -> bool:
    """Whether `start` has weights for the branches too."""
    return start not in ("random", "backbone") and Path(start).suffix != ".safetensors"


def load_recipe(name: str) -> Recipe:
    """`name` is a TOML file's path, or the name of a recipe that comes with Passerby."""
    included = {path.stem: path for path in sorted(RECIPES.glob("*.toml"))}
    path = included.get(name, Path(name))
    if not path.is_file():
        raise ModelError(f"no recipe {name}: give a TOML file, or one of {', '.join(included)}")
    try:
        return parse_recipe(tomllib.loads(path.read_text("utf-8-sig")))
    except ValueError as error:
        raise ModelError(f"{path}: {error}") from None


def parse_architecture(table: dict[str, Any]) -> Architecture:
    shape: Architecture = _section(Architecture, table, prefix="network.")
    return shape


def parse_recipe(table: dict[str, Any]) -> Recipe:
    recipe: Recipe = _section(Recipe, table, prefix="")
    return recipe


def _section(kind: Any, table: dict[str, Any], prefix: str) -> Any:
    known = {field.name: field for field in fields(kind)}
    for key in table.keys() - known.keys():
        raise ValueError(f"unknown key {prefix}{key}; known are {', '.join(known)}")
    for key in known.keys() - table.keys():
        if known[key].default is MISSING:
            raise ValueError(f"{prefix}{key} is missing")
    return kind(**{key: _value(known[key].type, table[key], prefix + key) for key in table})


def _value(kind: Any, value: Any, key: str) -> Any:
    if is_dataclass(kind) and isinstance(value, dict):
        return _section(kind, value, f"{key}.")
    if get_origin(kind) is tuple and isinstance(value, list | tuple):
        return tuple(_value(get_args(kind)[0], item, key) for item in value)
    if get_origin(kind) is Literal:
        if value not in get_args(kind):
            raise ValueError(f"{key} must be one of {', '.join(get_args(kind))}, not {value!r}")
    elif type(value) is not kind and (kind, type(value)) != (float, int):
        raise ValueError(f"{key} must be of type {kind.__name__}, not {value!r}")
    elif kind in (int, float) and not 0 <= value < math.inf:
        raise ValueError(f"{key} can't be {value}")
    return value
