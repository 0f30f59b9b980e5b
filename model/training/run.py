"""One training run: its steps, its budget, and its folder of checkpoint and curves."""

import csv
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
from torch import Tensor

from model.datasets.holdout import fingerprints_of
from model.errors import ModelError
from model.network.dinov2 import Dinov2
from model.network.three_branch import ThreeBranchNetwork
from model.training.augmentation import augment
from model.training.checkpoint import FILE_NAME, Checkpoint, History, load_checkpoint
from model.training.crops import few_of_each, load_crops, views_of
from model.training.data import DataSets, Splits
from model.training.distillation import Teacher
from model.training.finishing import finish
from model.training.hardware import mixed_precision, resident
from model.training.losses import Objective
from model.training.pruning import check_smaller, pruned, with_branches_of
from model.training.ranges import measure_ranges
from model.training.recipe import Recipe, is_trained
from model.training.sampler import Sampler
from model.training.schedule import make_optimizer, rate_factor
from model.training.shards import Shards
from model.training.splicing import splice
from model.training.start import (
    blend,
    inherited_fingerprints,
    starting_network,
    trained_network,
)
from model.training.validation import extract, settle_batch_norm, validate

MIN_SAVE_INTERVAL = 10  # seconds
PRUNING_CROPS = 384
IMPRINTED_CROPS = 2  # of each view
SAVING_SHARE = 0.02  # of the run's time, at most


@dataclass(frozen=True)
class Step:
    progress: float  # from 0 to 1
    epoch: float
    loss: float
    curve: dict[str, float] | None  # the new row of curves.csv, where this step ended an epoch


class Run:
    """Continues from the folder's checkpoint, if it has one."""

    def __init__(
        self,
        recipe: Recipe,
        sets: DataSets,
        folder: Path,
        device: torch.device,
        budget_seconds: float | None = None,
        sites: DataSets | None = None,
    ) -> None:
        """`sets` train, less the people who are held out of each. `sites` only validate."""
        source = trained_network(recipe.start).to(device) if recipe.loss.distillation else None
        if source:
            recipe = replace(recipe, network=with_branches_of(source.architecture, recipe.network))
            check_smaller(recipe.network, source.architecture)
        self.recipe, self.folder, self.device = recipe, folder, device
        if recipe.schedule.blend and not is_trained(recipe.start):
            raise ModelError(
                "this recipe goes on from a trained model: "
                "give --start a run's folder, a model file or bundled"
            )
        weights = np.array(recipe.batches.set_weights or [1] * len(sets), float)
        if len(weights) != len(sets) or not weights.all():
            raise ModelError(
                f"batches.set_weights needs a number above 0 for each of the {len(sets)} data sets"
            )
        self.set_chances = weights / weights.sum()
        splits = Splits.of(sets, recipe.validation, sites or {})
        training = splits.joined()
        self.history = History(splits.facts, [], budget_seconds)

        torch.manual_seed(recipe.seed)
        resuming = (folder / FILE_NAME).exists()
        fresh = resuming or source
        self.network = ThreeBranchNetwork(recipe.network) if fresh else starting_network(recipe)
        self.network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.views, owners = views_of(training, recipe.loss.per_camera)
        self.objective = Objective(self.network, owners, recipe.loss).to(device)
        self.optimizer = make_optimizer(self.network, self.objective, recipe.schedule)
        self.precision = mixed_precision(device)
        self.scaler = torch.amp.GradScaler(device.type, enabled=self.precision == torch.float16)
        if resuming:
            self._resume(load_checkpoint(folder))
        else:
            inherited = map(inherited_fingerprints, recipe.starts)
            known = set(fingerprints_of(training)).union(*inherited)
            self.history.fingerprints = sorted(known)
        folder.mkdir(parents=True, exist_ok=True)

        size = recipe.network.height, recipe.network.width
        self.crops = load_crops(training, *size)
        self.validation = {name: load_crops(v, *size) for name, v in splits.validation.items()}
        self.pixels = resident(self.crops.pixels, device)
        if source and not resuming:
            rows = torch.randperm(len(self.pixels))[:PRUNING_CROPS]
            pixels, _ = augment(self.pixels[rows].to(device), recipe.augmentation)
            self.network.load_state_dict(pruned(source, recipe.network, pixels).state_dict())
        self.teacher = Teacher(source, self.precision) if source else None
        ends = np.cumsum([len(samples) for samples in splits.training.values()]).tolist()
        self.samplers = [
            Sampler(
                self.crops.people[start:end].numpy(),
                self.crops.cameras[start:end].numpy(),
                recipe.batches.people,
                recipe.batches.crops,
                first_row=start,
            )
            for start, end in pairwise([0, *ends])
        ]
        batch = max(sampler.p * sampler.k for sampler in self.samplers)
        self.epoch_steps = -(-len(training) // batch)
        sharded = device.type == "cpu" and isinstance(self.network.backbone, Dinov2)
        self.shards = Shards(self.network, batch, self.precision) if sharded else None

    @property
    def progress(self) -> float:
        """Steps or time, whichever is further on, so a run cut short still ends at a low rate."""
        history = self.history
        by_time = history.seconds / history.budget_seconds if history.budget_seconds else 0
        return min(1, max(by_time, history.steps / self.epoch_steps / self.recipe.schedule.epochs))

    def steps(self) -> Iterator[Step]:
        """Train to the end, yielding after each batch."""
        history, loss_settings, recent = self.history, self.recipe.loss, []
        if not history.steps and (loss_settings.imprint or loss_settings.classifier == "centroids"):
            self._imprint()
        clock = time.monotonic()
        next_save = clock + MIN_SAVE_INTERVAL
        while self.progress < 1:
            recent.append(self._learn())
            loss = sum(recent[-1].values())
            if not np.isfinite(loss):
                raise ModelError(f"the loss is {loss} at step {history.steps}: lower the rates")
            history.steps += 1
            history.seconds += time.monotonic() - clock
            clock = time.monotonic()
            curve = None
            if history.steps % self.epoch_steps == 0 or self.progress == 1:
                curve, recent = self._log(recent), []
            if (now := time.monotonic()) > next_save:
                self.save()
                next_save = now + max(MIN_SAVE_INTERVAL, (time.monotonic() - now) / SAVING_SHARE)
            yield Step(self.progress, history.steps / self.epoch_steps, loss, curve)
        if not history.finished:
            self._finish()

    def save(self) -> None:
        self.history.ranges = measure_ranges(self.network, self.pixels)
        states = (part.state_dict() for part in (self.network, self.objective, self.optimizer))
        Checkpoint(self.recipe, self.history, *states).save(self.folder / FILE_NAME)

    def _learn(self) -> dict[str, float]:
        """One batch. Its randomness comes from the seed and the step's number alone.

        A batch is of one data set, so that telling the sets apart never lowers the loss.
        """
        recipe = self.recipe
        rng = np.random.default_rng([recipe.seed, self.history.steps])
        torch.manual_seed(rng.integers(2**63))
        sampler = self.samplers[rng.choice(len(self.samplers), p=self.set_chances)]
        rows = torch.from_numpy(sampler.batch(rng, self._centres(), recipe.batches.spliced))
        upper, lower = self.pixels[rows].to(self.device)
        crops = splice(upper, lower) if recipe.batches.spliced else upper
        pixels, boxes = augment(crops, recipe.augmentation)

        self.network.train()
        with torch.autocast(self.device.type, self.precision, enabled=self.precision is not None):
            features = self.shards.forward(pixels) if self.shards else self.network(pixels)
        halves = self.views[rows].to(self.device)
        terms: dict[str, Tensor] = self.objective(features, halves, boxes, sampler.people)
        if teacher := self.teacher:
            taught = (
                self.shards.map(teacher.encode, pixels) if self.shards else teacher.encode(pixels)
            )
            terms["distillation"] = recipe.loss.distillation * teacher.loss(features, *taught)
        values = torch.stack(list(terms.values()))

        for group in self.optimizer.param_groups:
            group["lr"] = group["peak"] * rate_factor(recipe.schedule, self.progress)
        self.optimizer.zero_grad()
        self.scaler.scale(values.sum()).backward()
        if self.shards:
            self.shards.backward()
        self.scaler.unscale_(self.optimizer)
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), recipe.schedule.clip)
        self.scaler.step(self.optimizer)
        self.scaler.update()
        self.objective.follow(features, halves)
        return dict(zip(terms, values.tolist(), strict=True))

    def _imprint(self) -> None:
        """Set by set, as batch norm will see them."""
        sample = few_of_each(self.views, self.views.unique(), IMPRINTED_CROPS)
        for sampler in self.samplers:
            rows = sample[(sample >= sampler.rows.start) & (sample < sampler.rows.stop)]
            settle_batch_norm(self.network, self.pixels[rows])
            necks = extract(self.network, self.pixels[rows])
            self.objective.imprint(necks, self.views[rows].to(self.device))

    def _centres(self) -> np.ndarray | None:
        if not self.recipe.batches.lookalikes:
            return None
        return self.objective.whole.centres().cpu().numpy()

    def _log(self, recent: list[dict[str, float]]) -> dict[str, float]:
        row = {"epoch": self.history.steps / self.epoch_steps, "seconds": self.history.seconds}
        row |= {term: sum(step[term] for step in recent) / len(recent) for term in recent[0]}
        if self.validation:
            settle_batch_norm(self.network, self.pixels)
            maps = {name: validate(self.network, crops) for name, crops in self.validation.items()}
            row["validation_map"] = fmean(maps.values())
            row |= {f"map_{name}": figure for name, figure in maps.items() if len(maps) > 1}
        self.history.curves.append({name: round(value, 4) for name, value in row.items()})
        with (self.folder / "curves.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, list(row), extrasaction="ignore")
            writer.writeheader()
            writer.writerows(self.history.curves)
        return row

    def _finish(self) -> None:
        history = self.history
        self.save()
        if share := self.recipe.schedule.blend:
            blend(self.network, starting_network(self.recipe), share)
        settle_batch_norm(self.network, self.pixels)
        if not self.recipe.loss.regions:
            self.network.region_share.zero_()
        if chosen := finish(self.network, self.crops, self.validation):
            history.stripe_share, history.validation_maps = chosen
            history.validation_map = fmean(history.validation_maps.values())
        history.finished = True
        self.save()

    def _resume(self, saved: Checkpoint) -> None:
        for what, same in (
            ("another recipe", saved.recipe == self.recipe),
            ("other data", saved.history.data["digest"] == self.history.data["digest"]),
        ):
            if not same:
                raise ModelError(
                    f"{self.folder} holds a run with {what}. "
                    "Repeat its command to resume it, or give a new folder to start afresh."
                )
        saved.history.budget_seconds = self.history.budget_seconds or saved.history.budget_seconds
        self.history = saved.history
        self.network.load_state_dict(saved.network)
        self.objective.load_state_dict(saved.objective)
        self.optimizer.load_state_dict(saved.optimizer)
