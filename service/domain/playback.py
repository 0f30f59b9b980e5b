"""A camera's playback address: a template that links a sighting to the recorder's footage."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from urllib.parse import quote, urlsplit
from zoneinfo import ZoneInfo

from service.domain.crops import Record

# Such as {time}, {unix-10}, or {time+30:%Y%m%dT%H%M%S@Europe/Paris}. The number is in seconds.
FIELD = re.compile(r"\{(camera|time|unix|unix_ms)([-+]\d{1,5})?(?::([^{}@]+)(?:@([^{}]+))?)?\}")
SCHEMES = ("http", "https", "rtsp", "rtsps")


def check_template(template: str) -> str:
    try:
        address = urlsplit(example := _filled(template, "camera", datetime.now(UTC)))
    except KeyError, OSError, ValueError:
        raise ValueError("it names no known time zone, or is no address") from None
    if address.scheme not in SCHEMES or not address.hostname:
        raise ValueError(f"it must start with {', '.join(f'{s}://' for s in SCHEMES)} and a host")
    if address.username or address.password:
        raise ValueError("every operator and every report would show its password; leave that out")
    if "{" in example or {found[1] for found in FIELD.finditer(template)} <= {"camera"}:
        raise ValueError(
            "it needs {time}, {unix} or {unix_ms}, and takes no field but {camera} too"
        )
    return template


def playback_url(templates: Mapping[str, str], record: Record) -> str | None:
    template = templates.get(record.camera_id or "")
    try:
        return template and _filled(template, record.camera_id or "", record.timestamp)
    except OverflowError:  # a time at the calendar's very start
        return None


def _filled(template: str, camera: str, moment: datetime) -> str:
    def value(field: re.Match[str]) -> str:
        name, seconds, layout, zone = field.groups()
        time = (moment + timedelta(seconds=int(seconds or 0))).astimezone(ZoneInfo(zone or "UTC"))
        values = {
            "camera": camera,
            "unix": int(time.timestamp()),
            "unix_ms": int(1000 * time.timestamp()),
        }
        return quote(str(values.get(name, time.strftime(layout or "%Y-%m-%dT%H:%M:%SZ"))), safe=":")

    return FIELD.sub(value, template)
