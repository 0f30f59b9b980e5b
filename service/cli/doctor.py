"""`passerby doctor`"""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from service.cli.terminal import Device, DeviceOption, out, printable


def doctor(
    model: Annotated[
        Path | None, Option(envvar="PASSERBY_MODEL", help="An ONNX file. [default: bundled]")
    ] = None,
    device: DeviceOption = Device.auto,
) -> None:
    """Check the driver and libraries, say what `serve` would run on, and give each fault's fix."""
    from model.runtime.model_file import chosen_model
    from service.operations.doctor import examine

    healthy = True
    for finding in examine(chosen_model(model), device):
        state = "WRONG" if finding.fix else "ok"
        out.print(printable(f"{state:<6}{finding.subject}: {finding.detail}"))
        if finding.fix:
            out.print(f"      Fix: {finding.fix}")
            healthy = False
    if not healthy:
        raise Exit(1)
