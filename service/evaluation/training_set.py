"""A server's labelled crops as SPLIT/PERSON/CAMERA/crop. Numbers stand for names in the paths."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path

from model.names import name_key
from service.client.http import Client
from service.domain import limits
from service.domain.crops import Record
from service.domain.errors import ServiceError
from service.domain.files import new_private_folder


def labelled_records(client: Client) -> list[Record]:
    records, cursor = [], "0"
    while cursor:
        asked = {"labelled": True, "limit": limits.PAGE, "cursor": cursor}
        page = client.call("GET", "/gallery", params=asked)
        records += [Record(**item) for item in page["items"]]
        cursor = page["next_cursor"]
    if not records:
        raise ServiceError("the gallery has no labelled crops")
    return records


def write_training_set(
    client: Client,
    records: list[Record],
    folder: Path,
    test_share: float,
    advance: Callable[[], None],
) -> Counter[str]:
    """Returns how many people each split has. `names.json` says who is who."""
    new_private_folder(folder)
    labels = sorted({name_key(record.label or "") for record in records}, key=_shuffled)
    tested = round(test_share * len(labels))
    people = {
        label: f"{'test' if number < tested else 'train'}/{number + 1:05}"
        for number, label in enumerate(labels)
    }
    names = sorted({record.camera_id for record in records if record.camera_id})
    cameras = {name: f"c{number}" for number, name in enumerate(names, start=1)}
    key = json.dumps({"people": people, "cameras": cameras}, indent=2)
    (folder / "names.json").write_text(key)

    for number, record in enumerate(records):
        reply = client.send("GET", record.image_url)
        if reply.status_code != HTTPStatus.NOT_FOUND:  # else it was deleted meanwhile
            if reply.is_error:
                raise ServiceError(f"the server answered {reply.status_code} for a crop")
            person = folder / people[name_key(record.label or "")]
            place = person / cameras.get(record.camera_id or "", "")
            place.mkdir(parents=True, exist_ok=True)
            suffix = "jpg" if reply.headers["content-type"] == "image/jpeg" else "png"
            (place / f"{number:06}.{suffix}").write_bytes(reply.content)
        advance()
    return Counter(sorted((path.split("/")[0] for path in people.values()), reverse=True))


def _shuffled(label: str) -> bytes:
    """An order that keeps most people in their split as more are labelled."""
    return hashlib.sha256(label.encode()).digest()
