"""`passerby import-model` and `passerby calibrate`, which work on model files without torch."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, BadParameter, Option

from model.runtime.resize_filter import ResizeFilter
from service.cli.terminal import Device, DeviceOption, out, print_table, printable, progress_bar

if TYPE_CHECKING:
    from model.runtime.model_file import ModelFile

NUMBER = r"\d+(?:\.\d*)?"
ForPixels = Annotated[
    str | None, Option(metavar="A,B,C", help="For pixels from 0 to 255, in the model's order.")
]


def import_model(
    source: Annotated[Path, Argument(exists=True, dir_okay=False, help="An ONNX file.")],
    path: Annotated[Path, Option("--out", help="The model file to write.")],
    preset: Annotated[
        Literal["torchreid", "fast-reid", "intel"] | None,
        Option(case_sensitive=False, help="The project that exported it."),
    ] = None,
    mean: ForPixels = None,
    deviation: ForPixels = None,
    channels: Annotated[Literal["rgb", "bgr"] | None, Option(case_sensitive=False)] = None,
    resize: Annotated[ResizeFilter | None, Option(case_sensitive=False)] = None,
    size: Annotated[str | None, Option(metavar="HxW", help="If the file leaves it free.")] = None,
    output: Annotated[str | None, Option(help="The descriptor, among several outputs.")] = None,
    data: Annotated[
        Path | None,
        Option("--calibrate", help="Labelled crops, for verdicts in small galleries too."),
    ] = None,
) -> None:
    """Wrap another project's ONNX model with its preprocessing, so that Passerby can serve it."""
    from index.scoring.verdict import SMALLEST_CROWD
    from model.export.foreign import PRESETS, Preprocessing, wrap
    from model.runtime.model_file import write_whole

    given: dict[str, Any] = {
        "mean": _numbers(mean, 3, "--mean"),
        "deviation": _numbers(deviation, 3, "--deviation", least=1e-6),
        "size": size and tuple(map(int, _numbers(size, 2, "--size", least=8) or ())),
        "channels": channels,
        "resize": resize,
    }
    given = {name: value for name, value in given.items() if value}
    if not preset and not {"mean", "deviation", "channels"} <= given.keys():
        raise BadParameter("give --preset, or all of --mean, --deviation and --channels")
    if 0 < max(given.get("mean", [0])) < 1 and max(given.get("deviation", [0])) < 1:
        raise BadParameter("--mean and --deviation are for pixels from 0 to 255: multiply by 255")
    if path.exists() and path.samefile(source):
        raise BadParameter("it would overwrite the source", param_hint="--out")
    steps = replace(PRESETS[preset], **given) if preset else Preprocessing(**given)

    model = wrap(source, steps, path.stem, output)
    if data:
        model = _calibrated(model, data, Device.auto)
    write_whole(path, model.to_bytes())
    manifest = model.manifest
    out.print(printable(f"Wrote {path}: {manifest.title}, {manifest.vector_size} numbers a crop"))
    if not data:
        out.print(f"It gives verdicts in a gallery of {SMALLEST_CROWD} people or more.")


def calibrate(
    path: Annotated[
        Path, Argument(metavar="MODEL", exists=True, help="From export or import-model.")
    ],
    data: Annotated[Path, Argument(help="Its training set, or people that it hasn't trained on.")],
    device: DeviceOption = Device.auto,
) -> None:
    """Give a model verdicts in small galleries too. Galleries that it made stay valid."""
    from model.runtime.model_file import read_model_file, write_whole

    if path.is_dir():
        raise BadParameter("give the .onnx file that `passerby export` wrote", param_hint="MODEL")
    write_whole(path, _calibrated(read_model_file(path), data, device).to_bytes())
    out.print(printable(f"Wrote {path}"))


def learn_colours(
    path: Annotated[
        Path, Argument(metavar="MODEL", exists=True, dir_okay=False, help="A model file.")
    ],
    table: Annotated[
        Path, Argument(exists=True, dir_okay=False, help="A CSV of path, person, upper and lower.")
    ],
    device: DeviceOption = Device.auto,
) -> None:
    """Teach a model the colours of clothes, to search by. Galleries that it made stay valid."""
    from model.runtime.model_file import read_model_file, write_whole
    from service.evaluation.colours import learn, read_colours
    from service.inference.engine import start_engine

    model, (samples, colours) = read_model_file(path), read_colours(table)
    with progress_bar() as bar:
        advance = partial(bar.advance, bar.add_task("Embedding", total=len(samples)))
        manifest, rows = learn(start_engine(model, device).embedder, samples, colours, advance)
    print_table(rows)
    write_whole(path, replace(model, manifest=manifest).to_bytes())
    out.print(printable(f"Wrote {path}"))


def _calibrated(model: ModelFile, data: Path, device: str) -> ModelFile:
    from service.evaluation.calibration import calibrated, unseen_people
    from service.inference.engine import start_engine

    samples = unseen_people(model.manifest, data)
    out.print(f"Calibrating on {len(samples):,} crops of {len({s.person for s in samples})} people")
    with progress_bar() as bar:
        advance = partial(bar.advance, bar.add_task("Embedding", total=len(samples)))
        manifest, pairs = calibrated(start_engine(model, device), samples, advance)
    out.print(f"{pairs.count(True):,} of {len(pairs):,} pairs that show one person get a match")
    if pairs.count(True) < len(pairs) / 4:
        out.print("That is few, so most people will be missed. Check the labels and preprocessing.")
    return replace(model, manifest=manifest)


def _numbers(
    text: str | None, count: int, option: str, least: float = 0
) -> tuple[float, ...] | None:
    if text is None:
        return None
    parts = re.split(r"[,x×\s]+", text.lower().strip("[]() "))
    if len(parts) != count or not all(re.fullmatch(NUMBER, p) and float(p) >= least for p in parts):
        raise BadParameter(f"give {count} numbers of at least {least:g}", param_hint=option)
    return tuple(map(float, parts))
