"""The columns in which the commands' tables show a crop. A table leaves out the empty ones."""

from typing import Any

from service.cli.times import local_time

Json = dict[str, Any]


def judgement(match: Json) -> Json:
    return {"Score": f"{match['score']:.3f}", "Verdict": match["verdict"]}


def place(record: Json, span: Json | None = None) -> Json:
    """With the `span` of the crop's track, the time is when the track began."""
    return {
        "Camera": record["camera_id"],
        "Time": local_time(span["first"] if span else record["timestamp"]),
        "Until": local_time(span["last"]) if span and span["last"] != span["first"] else None,
    }


def origin(record: Json) -> Json:
    metadata = record["metadata"]
    return {
        "Track": record["track_id"],
        "Label": record["label"],
        "File": metadata.get("file") or metadata.get("source"),
        "Frame": metadata.get("frame"),
        "Id": record["id"],
    }
