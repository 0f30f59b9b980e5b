"""A checkpoint behind the serving interface: what exported forms are measured against."""

import hashlib
from dataclasses import asdict
from pathlib import PurePath

import torch

from model.network.architecture import STRIPES
from model.network.three_branch import MAX_VECTOR
from model.runtime.embedder import Outputs
from model.runtime.model_file import Manifest
from model.runtime.resizing import RESIZE, Pixels
from model.training.checkpoint import Checkpoint


class CheckpointEmbedder:
    device = "cpu"
    precision = "torch fp32"
    batch_size = 16
    streams = 1

    def __init__(self, checkpoint: Checkpoint, name: str) -> None:
        self.network = network = checkpoint.build_network()
        shape, history = checkpoint.recipe.network, checkpoint.history
        digest = hashlib.sha256(f"{shape.height} {shape.width} {shape.regions}".encode())
        for weight in network.weights().values():
            digest.update(weight.numpy().tobytes())
        self.manifest = Manifest(
            name=name,
            id=digest.hexdigest()[:12],
            height=shape.height,
            width=shape.width,
            resize=RESIZE,
            vector_size=min(MAX_VECTOR, network.backbone.channels + shape.region_channels),
            stripe_shape=(STRIPES, shape.stripe_channels),
            stripe_share=history.stripe_share,
            fingerprints=history.fingerprints,
            ranges=history.ranges,
            training={
                "recipe": asdict(checkpoint.recipe)
                | {"start": PurePath(checkpoint.recipe.start).name}
                | {"average_with": [PurePath(s).name for s in checkpoint.recipe.average_with]},
                "data": history.data,
                "steps": history.steps,
                "seconds": round(history.seconds),
                "finished": history.finished,
                "validation_map": history.validation_map,
            },
        )

    @torch.no_grad()
    def embed(self, pixels: Pixels) -> Outputs:
        return Outputs(*(part.numpy() for part in self.network.describe(torch.tensor(pixels))))
