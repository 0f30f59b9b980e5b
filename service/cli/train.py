"""`passerby train`, `passerby shrink` and `passerby export`"""

import time
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from service.cli.terminal import Device, DeviceOption, err, out, printable, progress_bar
from service.domain.durations import parse_duration

LOG_EVERY_SECONDS = 30  # where there is no terminal to draw a bar on


def parse_budget(text: str) -> float:
    try:
        return parse_duration(text).total_seconds()
    except ValueError as error:
        raise BadParameter(str(error)) from None


Sites = Annotated[
    list[Path] | None,
    Option("--validate", help="Another site's data set, to validate on. Repeat it for more."),
]
Budget = Annotated[
    float | None,
    Option(parser=parse_budget, metavar="TIME", help="Time to train for, such as 45m or 2h."),
]
Epochs = Annotated[int | None, Option(min=1, help="Instead of the recipe's.")]


def set_names(paths: list[Path]) -> dict[Path, str]:
    """Each data set is called by its file's or folder's name, with a number if another has it."""
    names: dict[Path, str] = {}
    for number, path in enumerate(paths, start=1):
        if any(path.resolve() == other.resolve() for other in names):
            raise BadParameter(f"{path} is given twice")
        name = path.resolve().name
        names[path] = f"{name} ({number})" if name in names.values() else name
    return names


def train(
    data: Annotated[
        list[Path],
        Argument(help="One or more data sets: each a folder, or a CSV of path, person, camera."),
    ],
    sites: Sites = None,
    folder: Annotated[Path, Option("--out", help="For the checkpoint and curves.")] = Path(
        "runs/train"
    ),
    recipe: Annotated[
        str, Option(help="A TOML file, or an included recipe, such as generalise or resnet50.")
    ] = "fine-tune",
    budget: Budget = None,
    epochs: Epochs = None,
    seed: Annotated[int | None, Option(min=0, help="Instead of the recipe's.")] = None,
    start: Annotated[
        list[str] | None,
        Option(help="A run's folder, a file, bundled, backbone or random. Several are averaged."),
    ] = None,
    device: DeviceOption = Device.auto,
) -> None:
    """Train the network. The same command again resumes a run that was stopped."""
    from model.datasets.layouts import read_calibration_set, read_training_set
    from model.training.hardware import training_device, why_not_cuda
    from model.training.recipe import load_recipe
    from model.training.run import Run

    plan = load_recipe(recipe)
    first, *more = start or plan.starts
    try:
        plan = replace(
            plan,
            schedule=replace(plan.schedule, epochs=epochs or plan.schedule.epochs),
            seed=plan.seed if seed is None else seed,
            start=first,
            average_with=tuple(more),
        )
    except ValueError as error:
        raise BadParameter(str(error), param_hint="--start") from None
    with err.status("Reading the crops"):
        names = set_names([*data, *(sites or [])])
        sets = {names[path]: read_training_set(path) for path in data}
        others = {names[path]: read_calibration_set(path) for path in sites or []}
        run = Run(plan, sets, folder, training_device(device), budget, others)
    history, facts = run.history, run.history.data
    out.print(
        f"{facts['crops']:,} crops of {facts['people']:,} people, with {facts['held_out_people']} "
        f"more held out for validation; on {run.device} in {run.precision or 'torch.float32'}"
    )
    if device == Device.auto and run.device.type == "cpu" and (reason := why_not_cuda()):
        err.print(reason)
    if history.steps:
        out.print(
            "This run is already over."
            if history.finished
            else f"Resuming at step {history.steps:,}"
        )

    with progress_bar() as bar:
        task = bar.add_task("Training", total=1)
        logged = time.monotonic()
        for step in run.steps():
            description = f"Epoch {step.epoch:.2f}, loss {step.loss:.2f}"
            bar.update(task, completed=step.progress, description=description)
            if bar.disable and time.monotonic() > logged + LOG_EVERY_SECONDS:
                err.print(f"{step.progress:4.0%}  {description}")
                logged = time.monotonic()
            if step.curve:
                err.print(
                    f"{step.progress:4.0%}  "
                    + "  ".join(f"{k} {v:.2f}" for k, v in step.curve.items())
                )
    if (done := history.steps / run.epoch_steps) < plan.schedule.epochs:
        out.print(f"The budget allowed {done:.1f} of the {plan.schedule.epochs} epochs")
    if plan.schedule.blend:
        starts = " and ".join(plan.starts)
        out.print(printable(f"The weights are blended with {plan.schedule.blend:.0%} of {starts}"))
    if history.validation_map is not None:
        out.print(f"Validation mAP with all three branches: {history.validation_map:.1f}")
    if len(history.validation_maps) > 1:
        for name, figure in history.validation_maps.items():
            out.print(printable(f"  {name}: {figure:.1f}"))
    out.print(printable(f"Next: passerby export {folder}"))


def shrink(
    model: Annotated[str, Argument(help="A run's folder, a model file, or bundled.")],
    data: Annotated[list[Path], Argument(help="One or more data sets, as for `train`.")],
    sites: Sites = None,
    folder: Annotated[Path, Option("--out", help="For the checkpoint and curves.")] = Path(
        "runs/fast"
    ),
    recipe: Annotated[str, Option(help="fast, or a TOML file that distils.")] = "fast",
    budget: Budget = None,
    epochs: Epochs = None,
    device: DeviceOption = Device.auto,
) -> None:
    """Make a faster model: prune a trained one, and teach the result to give what it gave."""
    from model.training.recipe import load_recipe

    if not load_recipe(recipe).loss.distillation:
        raise BadParameter("it needs a `distillation` under [loss]", param_hint="--recipe")
    train(data, sites, folder, recipe, budget, epochs, None, [model], device)


def export(
    run: Annotated[Path, Argument(exists=True, help="A run's folder, or its checkpoint.")],
    path: Annotated[
        Path | None, Option("--out", help="[default: model.onnx beside the checkpoint]")
    ] = None,
) -> None:
    """Write a run's network as one ONNX file, after checking it against the checkpoint."""
    from model.export import writer
    from model.training.checkpoint import load_checkpoint

    checkpoint = load_checkpoint(run)
    folder = run if run.is_dir() else run.parent
    name = path.stem if path else folder.resolve().name
    path = path or folder / "model.onnx"
    if path.suffix.lower() != ".onnx":
        raise BadParameter("the file's name must end in .onnx", param_hint="--out")
    if not checkpoint.history.finished:
        err.print(
            f"This run isn't over; exporting it as it was at step {checkpoint.history.steps:,}."
        )
    with err.status("Exporting"):
        manifest, cosine = writer.export(checkpoint, path, name)
    out.print(printable(f"Wrote {path}: {manifest.title}, cosine to the checkpoint {cosine:.6f}"))
    if not manifest.calibration:
        out.print(
            printable(f"For verdicts in small galleries too, next: passerby calibrate {path} DATA")
        )
