"""`passerby serve`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from service.cli.terminal import Device
from service.domain.errors import ServiceError


def serve(
    host: Annotated[str | None, Option(help="Address to listen on. [default: 127.0.0.1]")] = None,
    port: Annotated[int | None, Option(help="0 picks a free one. [default: 8000]")] = None,
    data_dir: Annotated[Path | None, Option(help="For the gallery. [default: ~/.passerby]")] = None,
    model: Annotated[
        Path | None, Option(help="bundled, fast or an ONNX file. [default: the gallery's own]")
    ] = None,
    device: Annotated[Device | None, Option(case_sensitive=False, help="[default: auto]")] = None,
    detector: Annotated[
        Path | None,
        Option(help="Finds people in whole frames. [default: the video commands', if downloaded]"),
    ] = None,
    threads: Annotated[int | None, Option(help="For the network. [default: all cores]")] = None,
    retention: Annotated[
        str | None,
        Option(metavar="AGE", help="Delete crops this old, such as 30d; or off. It is remembered."),
    ] = None,
    correct_cameras: Annotated[
        bool | None, Option(help="Adapt to the cameras with no labels. [default: on]")
    ] = None,
    log_format: Annotated[
        str | None, Option(metavar="json|text", help="[default: text on a terminal, else json]")
    ] = None,
) -> None:
    """Run the service. Each option is also PASSERBY_<NAME>, such as PASSERBY_DATA_DIR."""
    from index.engines.protocol import IndexDownError
    from service.cli import server
    from service.operations.logs import start_logging
    from service.settings import ServerSettings

    settings = ServerSettings.load(
        host=host,
        port=port,
        data_dir=data_dir,
        model=model,
        device=device,
        detector=detector,
        threads=threads,
        retention=retention,
        correct_cameras=correct_cameras,
        log_format=log_format,
    )
    start_logging(settings.log_format == "json")
    try:
        server.serve(settings)
    except IndexDownError as error:
        raise ServiceError(str(error)) from None
