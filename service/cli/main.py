"""The subcommands put together, and what a user sees when one can't go on."""

import sys

import typer

from model.errors import ModelError
from service.cli import adapt, backup, doctor, evaluate, gallery, keys, models, serve, train
from service.cli.terminal import err, printable
from service.errors import ServiceError

SERVING = 'serving needs an extra: pip install ".[cpu]", or ".[gpu]" for CUDA, in a checkout'
TRAINING = 'training and exporting need an extra: pip install ".[cpu,train]" in a checkout'
REPORT = 'reports and plots need an extra: pip install ".[report]" in a checkout'
TRACKS = 'features from frames need an extra: pip install ".[tracks]" in a checkout'
EXTRAS = (
    dict.fromkeys(("onnxruntime", "faiss"), SERVING)
    | dict.fromkeys(("torch", "onnxscript", "safetensors", "huggingface_hub"), TRAINING)
    | dict.fromkeys(("jinja2", "matplotlib"), REPORT)
    | {"skimage": TRACKS}
)

app = typer.Typer(
    help="Person re-identification for camera networks.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    serve.serve,
    gallery.ingest,
    gallery.query,
    adapt.adapt,
    adapt.training_set,
    backup.backup,
    train.train,
    train.export,
    models.calibrate,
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
        if (name := (error.name or "").partition(".")[0]) not in EXTRAS:
            raise
        _fail(f"{name} is not installed; {EXTRAS[name]}")
    except (ModelError, ServiceError, OSError) as error:
        _fail(error)


def _fail(cause: object) -> None:
    err.print(f"passerby: {printable(cause)}")
    sys.exit(1)
