"""The subcommands put together, and what a user sees when one can't go on."""

import sys
from typing import Annotated

from typer import Exit, Option

from model.errors import ModelError
from service.cli import (
    adapt,
    alerts,
    backup,
    cameras,
    cases,
    doctor,
    evaluate,
    ingest,
    keys,
    labels,
    models,
    query,
    serve,
    shift_times,
    train,
    video,
    watch,
    watchlist,
    webhooks,
)
from service.cli.sections import Sections, app_of
from service.cli.terminal import say
from service.domain.errors import ServiceError

EXTRAS = {  # with the target of `make` that installs it, and the modules that show it to be missing
    "cpu or gpu": ("serving", "onnxruntime", "faiss"),
    "train": ("install", "torch", "onnxscript", "safetensors", "huggingface_hub"),
    "report": ("install", "matplotlib"),
    "tracks": ("install", "skimage"),
    "postgres": ("extras", "psycopg"),
    "milvus": ("extras", "pymilvus", "grpc"),
    "frigate": ("extras", "paho"),
    "video": ("extras", "av", "supervision", "trackers"),
}

SECTIONS: Sections = {
    "Run the service": (serve.serve, doctor.doctor),
    "Add people to the gallery": (
        video.ingest_video,
        watch.watch,
        ingest.ingest,
        ingest.ingest_frigate,
    ),
    "Find a person": (query.query, query.route, cases.app, watchlist.app, alerts.app),
    "Look after a site": (
        cameras.app,
        shift_times.shift_times,
        webhooks.app,
        keys.app,
        backup.backup,
        backup.move_to_postgres,
    ),
    "Adapt the search to your cameras": (labels.app, adapt.adapt, adapt.training_set),
    "Make and measure models": (
        train.train,
        train.shrink,
        train.export,
        models.import_model,
        models.calibrate,
        models.learn_colours,
        evaluate.evaluate,
    ),
}

app = app_of(
    SECTIONS,
    "Person re-identification for camera networks.\n\n"
    "Start with serve, add a recording with ingest-video, and follow a person with route. "
    "`passerby COMMAND --help` lists a command's options.",
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"passerby {version('passerby')}")
        raise Exit


@app.callback()
def _options(
    _: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """These options come before any command."""


def main() -> None:
    try:
        app(prog_name="passerby")
    except ModuleNotFoundError as error:
        name = (error.name or "").partition(".")[0]
        for extra, (target, *modules) in EXTRAS.items():
            if name in modules:
                _fail(
                    f"{name} is not installed. In a checkout, run `make {target}`; "
                    f"elsewhere, install Passerby again with the extra {extra}."
                )
        raise
    except (ModelError, ServiceError, OSError) as error:
        _fail(error)


def _fail(cause: object) -> None:
    say(f"passerby: {cause}")
    sys.exit(1)
