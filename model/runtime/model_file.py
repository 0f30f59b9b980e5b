"""The model file: one ONNX graph that carries its own manifest."""

import json
import os
import secrets
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import onnx
from google.protobuf.message import DecodeError

from model.errors import ModelError
from model.runtime.resize_filter import ResizeFilter

FORMAT = 1
BUNDLED = Path(__file__).parents[1] / "weights" / "passerby-dinov2-small.onnx"
# By the name that `--model` takes.
BUNDLED_MODELS = {"bundled": BUNDLED, "fast": BUNDLED.with_name("passerby-fast.onnx")}
MANIFEST_KEY = "passerby"
INPUT = "pixels"
OUTPUTS = ("vectors", "stripes", "regions")
BACKBONE = "backbone/"  # starts the name of each node that may run in low precision
WEIGHT_PREFIX = "network."  # followed by the name that the weight has in torch


@dataclass(frozen=True)
class Manifest:
    name: str
    id: str  # a digest of the weights: descriptors may meet only where this is the same
    height: int
    width: int
    resize: ResizeFilter
    vector_size: int
    stripe_shape: tuple[int, int]  # (0, 0) for a model without stripes
    stripe_share: float  # of a match's score
    calibration: dict[str, Any] | None = None  # see `index.scoring.verdict`
    fixed_batch: int | None = None  # the only batch size that an imported graph takes
    training: dict[str, Any] = field(default_factory=dict)  # recipe, data, steps and figures
    fingerprints: list[str] = field(default_factory=list)  # of the people that it trained on
    ranges: dict[str, Any] = field(default_factory=dict)  # without them there is no int8 form
    colours: dict[str, Any] = field(default_factory=dict)  # see `index.scoring.clothing`
    format: int = FORMAT

    @property
    def title(self) -> str:
        return f"{self.name}@{self.id}"


@dataclass(frozen=True)
class ModelFile:
    graph: onnx.ModelProto
    manifest: Manifest

    def to_bytes(self) -> bytes:
        onnx.helper.set_model_props(self.graph, {MANIFEST_KEY: json.dumps(asdict(self.manifest))})
        data: bytes = self.graph.SerializeToString()
        return data


def chosen_model(choice: Path | None) -> Path:
    """What a user's `--model` means: a bundled model's name, or else a file."""
    return BUNDLED if choice is None else BUNDLED_MODELS.get(str(choice), choice)


def write_whole(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{secrets.token_hex(4)}.partial")  # replicas may share a folder
    with partial.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def read_model_file(path: Path) -> ModelFile:
    try:
        graph = onnx.load_model_from_string(path.read_bytes())
    except OSError as error:
        raise ModelError(f"can't read the model {path}: {error.strerror}") from None
    except DecodeError:
        raise ModelError(f"{path} is not an ONNX file; `passerby export` makes one") from None
    properties = {entry.key: entry.value for entry in graph.metadata_props}
    if MANIFEST_KEY not in properties:
        raise ModelError(f"{path} has no Passerby manifest; `passerby import-model` adds one")
    values = json.loads(properties[MANIFEST_KEY])
    if values["format"] > FORMAT:
        raise ModelError(f"{path} has model format {values['format']}; upgrade Passerby to read it")
    return ModelFile(graph, Manifest(**values | {"stripe_shape": tuple(values["stripe_shape"])}))
