"""A case's report: one HTML file that needs nothing else, and prints."""

import base64
import hashlib
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from service.cases.cases import Cases
from service.domain.access import Caller
from service.domain.cases import WholeCase
from service.domain.crops import StoredImage
from service.store.crops import Crops
from service.store.wanted import Picture

if TYPE_CHECKING:
    from jinja2 import Template


def write_report(
    case: WholeCase, cases: Cases, crops: Crops, model: str, zone: ZoneInfo | None, by: Caller
) -> bytes:
    """With no zone, its times are in the server's."""
    confirmed = [each for each in case.sightings if each.mark == "right"]
    return (
        _template()
        .render(
            case=case,
            pictures=[_embedded(picture) for picture in cases.pictures(case.id)],
            sightings=[(s, _embedded(crops.image(s.record.id))) for s in confirmed if s.record],
            deleted=[each for each in confirmed if not each.record],
            model=model,
            zone=zone or f"The server's own, which is now {datetime.now().astimezone():%Z (UTC%z)}",
            by=by.name,
            now=datetime.now(UTC),
            local=lambda moment: f"{moment.astimezone(zone):%Y-%m-%d %H:%M:%S %Z}",
        )
        .encode()
    )


def _embedded(picture: Picture | StoredImage) -> dict[str, Any]:
    source = f"data:{picture.media_type};base64,{base64.b64encode(picture.data).decode()}"
    return {"source": source, "sha256": hashlib.sha256(picture.data).hexdigest()}


@cache
def _template() -> Template:
    from jinja2 import Environment, PackageLoader  # late, as it would slow every start

    templates = Environment(loader=PackageLoader("service.cases", ""), autoescape=True)
    return templates.get_template("report.html")
