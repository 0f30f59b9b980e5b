"""The weights that a run starts from. Each source imports only the library that it needs."""

from pathlib import Path
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from model.errors import ModelError
from model.network.three_branch import ThreeBranchNetwork
from model.training.checkpoint import load_checkpoint
from model.training.recipe import Recipe, is_trained, parse_architecture

if TYPE_CHECKING:
    from model.runtime.model_file import Manifest


def load_start(network: ThreeBranchNetwork, start: str) -> None:
    """`start` is "random", "backbone", "bundled", or the path of a file of weights."""
    if start == "random":
        return
    path = _download(network.backbone.repository) if start == "backbone" else Path(start)
    if start not in ("bundled", "fast") and not path.exists():
        raise ModelError(
            f"nothing to start from at {start}: give a run's folder, a file, bundled, "
            "backbone or random"
        )
    try:
        if path.suffix == ".safetensors":
            from safetensors.torch import load_file

            network.backbone.load_published(load_file(path))
        elif _is_model_file(start):
            weights = _exported_weights(path)
            network.load_state_dict({name: weights[name] for name in network.weights()})
        else:
            network.load_state_dict(load_checkpoint(path).network)
    except (KeyError, RuntimeError) as error:
        reason = " ".join(str(error).split())[:300]
        raise ModelError(
            f"the weights in {start} don't fit the recipe's network: {reason}"
        ) from None


def trained_network(start: str) -> ThreeBranchNetwork:
    """A run's or a model file's network, in its own shape."""
    if not is_trained(start) or not (_is_model_file(start) or Path(start).exists()):
        raise ModelError(
            f"{start} is no trained model: give a run's folder, a model file or bundled"
        )
    if not _is_model_file(start):
        return load_checkpoint(Path(start)).build_network()
    if not (recipe := _manifest(start).training.get("recipe")):
        raise ModelError(f"{start} was imported; only Passerby's own network can be trained on")
    network = ThreeBranchNetwork(parse_architecture(recipe["network"]))
    load_start(network, start)
    return network.eval()


def inherited_fingerprints(start: str) -> list[str]:
    """Those of the people whom a start was trained on, as its successor knows them too."""
    if not is_trained(start):
        return []
    if not _is_model_file(start):
        return load_checkpoint(Path(start)).history.fingerprints
    return _manifest(start).fingerprints


def _manifest(start: str) -> Manifest:
    from model.runtime.model_file import chosen_model, read_model_file

    return read_model_file(chosen_model(Path(start))).manifest


def _is_model_file(start: str) -> bool:
    return start in ("bundled", "fast") or Path(start).suffix == ".onnx"


def starting_network(recipe: Recipe) -> ThreeBranchNetwork:
    """The mean of the recipe's starts, with the backbone moved toward its published weights.

    Training on a few cameras loses some of what a backbone knew of all others. Averaging with its
    published weights brings much of that back (Wortsman and others, WiSE-FT, 2022).
    """
    network = ThreeBranchNetwork(recipe.network)
    load_start(network, recipe.start)
    for count, start in enumerate(recipe.average_with, start=2):
        other = ThreeBranchNetwork(recipe.network)
        load_start(other, start)
        blend(network, other, 1 / count)
    if recipe.rewind:
        published = ThreeBranchNetwork(recipe.network)
        load_start(published, "backbone")
        blend(network.backbone, published.backbone, recipe.rewind)
    return network


def blend(network: nn.Module, other: nn.Module, share: float) -> None:
    """Move each of the network's weights `share` of the way to the other's."""
    theirs = other.state_dict()
    for name, weight in network.state_dict().items():
        if weight.is_floating_point():
            weight.lerp_(theirs[name].to(weight.device), share)


def _download(repository: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repository, "model.safetensors"))
    except Exception as error:  # the hub's client lets its HTTP library's errors through
        raise ModelError(
            f"can't download {repository} from huggingface.co ({error}). "
            "Copy its model.safetensors to this machine and give that file as --start."
        ) from None


def _exported_weights(path: Path) -> dict[str, Tensor]:
    from onnx.numpy_helper import to_array

    from model.runtime.model_file import WEIGHT_PREFIX, chosen_model, read_model_file

    return {
        weight.name.removeprefix(WEIGHT_PREFIX): torch.tensor(to_array(weight))
        for weight in read_model_file(chosen_model(path)).graph.graph.initializer
        if weight.name.startswith(WEIGHT_PREFIX)
    }
