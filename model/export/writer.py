"""Write a model file, but only one that describes pictures as its checkpoint does."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort
from PIL import Image

from model.errors import ModelError
from model.export.graph import trace
from model.export.reference import CheckpointEmbedder
from model.runtime.embedder import CPU, Outputs
from model.runtime.model_file import (
    INPUT,
    OUTPUTS,
    Manifest,
    ModelFile,
    read_model_file,
    write_whole,
)
from model.runtime.resizing import Pixels, to_pixels
from model.training.checkpoint import Checkpoint

MIN_COSINE = 0.9995  # storing weights as fp16 costs about a hundredth of this allowance
PROBE_BATCHES = (1, 3, 8)


def export(checkpoint: Checkpoint, path: Path, name: str) -> tuple[Manifest, float]:
    """Returns the file's manifest, and its lowest cosine to the checkpoint's descriptors."""
    reference = CheckpointEmbedder(checkpoint, name)
    manifest = replace(reference.manifest, **_added_later(path, reference.manifest))
    data = ModelFile(trace(reference.network), manifest).to_bytes()
    cosine = parity(data, reference)
    if not cosine >= MIN_COSINE:  # true of NaN too
        raise ModelError(
            f"{path} was not written: its descriptors differ from the checkpoint's "
            f"(cosine {cosine:.5f}, where {MIN_COSINE} is needed)"
        )
    write_whole(path, data)
    return manifest, cosine


def parity(data: bytes, reference: CheckpointEmbedder) -> float:
    """The lowest cosine of any vector or stripe, over batches of several sizes."""
    session = ort.InferenceSession(data, providers=[CPU])
    probes = _probes(reference.manifest, max(PROBE_BATCHES))
    expected = reference.embed(probes)
    cosines = []
    for size in PROBE_BATCHES:
        actual = Outputs(*session.run(OUTPUTS, {INPUT: probes[-size:]}))
        cosines.append((actual.vectors * expected.vectors[-size:]).sum(axis=-1).min())
        cosines.append((actual.stripes * expected.stripes[-size:]).sum(axis=-1).min())
    return float(np.min(cosines))


def _added_later(path: Path, manifest: Manifest) -> dict[str, Any]:
    """The calibration and colours of the file about to be replaced, if it has the same weights."""
    try:
        old = read_model_file(path).manifest
    except ModelError:
        return {}
    return {"calibration": old.calibration, "colours": old.colours} if old.id == manifest.id else {}


def _probes(manifest: Manifest, count: int) -> Pixels:
    """Patches of colour, from coarse to fine."""
    rng = np.random.default_rng(0)
    patches = (rng.integers(0, 256, (4 * n, 2 * n, 3), np.uint8) for n in range(1, count + 1))
    return np.stack(
        [to_pixels(Image.fromarray(p), manifest.height, manifest.width) for p in patches]
    )
