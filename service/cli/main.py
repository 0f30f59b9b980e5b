"""The subcommands put together, and what a user sees when one can't go on."""

import sys
from pathlib import Path

import typer

from model.errors import ModelError
from service.cli import (
    adapt,
    backup,
    doctor,
    evaluate,
    ingest,
    keys,
    models,
    query,
    serve,
    train,
    video,
    watch,
)
from service.cli.terminal import err, printable
from service.domain.errors import ServiceError

EXTRAS = {  # with the modules that show one to be missing
    '".[cpu]", or ".[gpu]" for CUDA': ("onnxruntime", "faiss"),
    '".[cpu,train]"': ("torch", "onnxscript", "safetensors", "huggingface_hub"),
    '".[report]"': ("matplotlib",),
    '".[tracks]"': ("skimage",),
    '".[postgres]"': ("psycopg",),
    '".[milvus]"': ("pymilvus", "grpc"),
    '".[frigate]"': ("paho",),
    '".[video]"': ("av", "supervision", "trackers"),
}

app = typer.Typer(
    help="Person re-identification for camera networks.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    serve.serve,
    ingest.ingest,
    video.ingest_video,
    watch.watch,
    ingest.ingest_frigate,
    query.query,
    adapt.adapt,
    adapt.training_set,
    backup.backup,
    backup.move_to_postgres,
    train.train,
    train.export,
    models.calibrate,
    models.learn_colours,
    models.import_model,
    evaluate.evaluate,
    doctor.doctor,
):
    app.command()(command)
app.add_typer(keys.app, name="keys")


def main() -> None:
    try:
        app(prog_name="passerby")
    except ModuleNotFoundError as error:
        name = (error.name or "").partition(".")[0]
        pip = Path(sys.executable).with_name("pip")
        for extra, modules in EXTRAS.items():
            if name in modules:
                _fail(f"{name} is not installed; in a checkout, run {pip} install {extra}")
        raise
    except (ModelError, ServiceError, OSError) as error:
        _fail(error)


def _fail(cause: object) -> None:
    err.print(f"passerby: {printable(cause)}")
    sys.exit(1)
