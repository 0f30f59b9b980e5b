"""The values that requests carry, read as people write them and refused where they are unclear."""

import hashlib
import json
import re
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, ClassVar, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    StringConstraints,
    ValidationError,
    WithJsonSchema,
)
from pydantic_core import from_json

from service.domain import limits
from service.domain.access import Role
from service.domain.durations import parse_duration
from service.domain.errors import RefusalError
from service.domain.times import from_microseconds

UNIX_TIME = re.compile(r"\d{10}(\.\d+)?")
DATE_AND_HOUR = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d[0-2]\d")
UNIX_MILLISECONDS = re.compile(r"\d{13}")
TIME_EXAMPLE = "2026-03-14T09:30:00Z or 2026-03-14T10:30:00+01:00"


def parse_json(text: str) -> Any:
    try:
        return from_json(text, allow_inf_nan=False)
    except ValueError as error:
        raise ValueError(f"not valid JSON ({error})") from None


def parse_time(value: object) -> datetime:
    """ISO 8601 with a zone, or Unix time in 10 or 13 digits, which no date like 20260314 has."""
    text = str(value).strip().upper()
    if UNIX_TIME.fullmatch(text):
        moment = datetime.fromtimestamp(float(text), UTC)
        if DATE_AND_HOUR.fullmatch(text) and moment > datetime.now(UTC) + limits.AHEAD:
            raise ValueError(
                f"{text} looks like a date and an hour, but as Unix time it is in {moment.year}; "
                f"write it as {TIME_EXAMPLE}"
            )
        return moment
    if UNIX_MILLISECONDS.fullmatch(text):
        return from_microseconds(1000 * int(text))
    text = re.sub(r" ?(UTC|GMT)$", "Z", text)
    try:
        moment = datetime.fromisoformat(text)
        if moment.tzinfo is not None:
            return moment.astimezone(UTC)
        fault = "has no time zone"
    except ValueError, OverflowError:
        fault = "is not an ISO 8601 time with a time zone"
    raise ValueError(
        f"{str(value)[:64]!r} {fault}; write it as {TIME_EXAMPLE} (in a URL, + is %2B)"
    )


def _not_ahead(moment: datetime) -> datetime:
    if moment > datetime.now(UTC) + limits.AHEAD:
        raise ValueError(f"{moment:%F %H:%M} UTC is over a day ahead of the server's clock")
    return moment


def _parse_zone(value: object) -> ZoneInfo:
    zones = {name.lower(): name for name in available_timezones()}
    if not (name := zones.get(str(value).strip().lower())):
        raise ValueError("give a time zone's name, such as Europe/Paris")
    return ZoneInfo(name)


def _parse_length(value: object) -> timedelta:
    text = str(value).strip()[:100]
    return timedelta() if text == "0" else parse_duration(text)


def _parse_shift(value: object) -> timedelta:
    text = str(value).strip()[:100].replace("\N{MINUS SIGN}", "-")
    return -parse_duration(text[1:]) if text.startswith("-") else parse_duration(text.lstrip("+"))


def _parse_expiry(value: object) -> datetime:
    now, text = datetime.now(UTC), str(value).strip()[:100]
    is_time = re.match(r"\d{4}-|\d{8}", text)
    moment = parse_time(text) if is_time else now + parse_duration(text)
    if not now < moment <= now + timedelta(days=limits.STANDING_DAYS):
        raise ValueError(f"it must be in the next {limits.STANDING_DAYS} days")
    return moment


def _parse_box(value: object) -> object:
    numbers = (
        re.split(r"[,;\s]+", value.strip("[]() \t\r\n"), maxsplit=4)
        if isinstance(value, str)
        else value
    )
    if not isinstance(numbers, list | tuple) or len(numbers) != 4:
        raise ValueError("a box is four numbers: [x1, y1, x2, y2] in pixels")
    return numbers


def _check_text(text: str) -> str:
    if re.search(r"[\x00-\x1f\x7f]", text):
        raise ValueError("control characters are not allowed")
    return text


def _check_id(text: str) -> str:
    if "/" in text or text in (".", ".."):
        raise ValueError("it is one part of a URL's path, so it can't hold / or be . or ..")
    return text


def _parse_metadata(value: object) -> object:
    value = parse_json(value) if isinstance(value, str) else value
    if len(json.dumps(value, allow_nan=False, ensure_ascii=False).encode()) > limits.METADATA_BYTES:
        raise ValueError(f"larger than the limit of {limits.METADATA_BYTES:,} bytes")
    if _depth(value) > limits.METADATA_DEPTH:
        raise ValueError(f"nested deeper than the limit of {limits.METADATA_DEPTH}")
    return value


def _depth(value: object) -> int:
    members = list(value.values()) if isinstance(value, dict) else value
    return 1 + max(map(_depth, members), default=0) if isinstance(members, list) else 0


Text = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.TEXT_LENGTH),
    AfterValidator(_check_text),
]
CropId = Annotated[Text, AfterValidator(_check_id)]
AnyCase = BeforeValidator(lambda value: str(value).strip().lower())
Time = Annotated[datetime, BeforeValidator(parse_time)]
CropTime = Annotated[Time, AfterValidator(_not_ahead)]
AS_TEXT = WithJsonSchema({"type": "string"})
Zone = Annotated[ZoneInfo, BeforeValidator(_parse_zone), AS_TEXT]
Notes = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=limits.NOTES_LENGTH, pattern=r"^[^\x00]*$"),
]
Length = Annotated[timedelta, BeforeValidator(_parse_length), AS_TEXT]
Shift = Annotated[timedelta, BeforeValidator(_parse_shift), AS_TEXT]
Expiry = Annotated[datetime, BeforeValidator(_parse_expiry), AS_TEXT]
Box = Annotated[
    tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat], BeforeValidator(_parse_box)
]
Metadata = Annotated[dict[str, Any], BeforeValidator(_parse_metadata)]


class Fields(BaseModel):
    """An unknown field is refused: a misspelt filter would otherwise be a wrong answer."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
    blank_is_absent: ClassVar[bool] = True

    @classmethod
    def checked(cls, values: dict[str, Any]) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise RefusalError(cls.explain(error)) from None

    def given(self) -> dict[str, Any]:
        """For the audit trail. A picture is named by its file's SHA-256, and not kept."""
        fields = self.model_dump(mode="json", exclude_unset=True, exclude={"image"})
        return fields | ({"image_sha256": digests} if (digests := self.digests()) else {})

    def digests(self) -> list[str]:
        digests = []
        for file in getattr(self, "image", ()):
            file.seek(0)
            digests.append(hashlib.sha256(file.read()).hexdigest())
            file.seek(0)
        return digests

    @classmethod
    def explain(cls, error: ValidationError) -> str:
        faults = []
        for fault in error.errors()[:5]:
            cause = fault["msg"].removeprefix("Value error, ")
            if fault["type"] == "extra_forbidden":
                cause = f"no such field; the fields are {', '.join(cls.model_fields)}"
            faults.append(f"{str(fault['loc'][0])[:64]}: {cause}" if fault["loc"] else cause)
        return "; ".join(faults)


class Sighting(Fields):
    """What a client may say about one picture that it adds."""

    camera_id: Text | None = Field(None, description="The camera that saw it.")
    timestamp: CropTime | None = Field(None, description="With a zone. Default: when it arrives.")
    timestamp_inferred: bool = Field(
        False,
        description="The time is a guess, such as a file's, and tells no two sightings apart.",
    )
    track_id: Text | None = Field(None, description="The tracker's id for this passage.")
    label: Text | None = Field(None, description="Your name for the person.")
    id: CropId | None = Field(None, description="Your id for the crop. Default: a random one.")
    box: Box | None = Field(None, description="[x1, y1, x2, y2], if the picture is a whole frame.")
    frame_box: Box | None = Field(
        None, description="Where in its frame a picture that is already a crop was cut from."
    )
    metadata: Metadata | None = Field(None, description="Any JSON object; it comes back as it is.")


class KeyForm(Fields):
    name: CropId = Field(description="Whose it is. The audit trail shows this name.")
    role: Annotated[Role, AnyCase] = Field(description="What the key may do.")
