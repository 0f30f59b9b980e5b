"""What the trials share. They need no data set: their crops are blurred noise."""

import io
import json
import sys
from pathlib import Path

import httpx
import numpy as np
import onnx.parser
from PIL import Image

from model.export.foreign import Preprocessing, wrap

Figures = dict[str, str]

PIXELS_AS_VECTOR = """
<ir_version: 9, opset_import: ["": 20]>
pixels (float[N, 3, 16, 8] images) => (float[N, 384] vectors) { vectors = Flatten(images) }
"""


def picture(seed: int) -> bytes:
    """A JPEG of about a real crop's size."""
    cells = np.random.default_rng(seed).integers(256, size=(16, 8, 3), dtype=np.uint8)
    file = io.BytesIO()
    Image.fromarray(cells).resize((64, 128)).save(file, "JPEG")
    return file.getvalue()


def instant_model(folder: Path) -> tuple[str, str]:
    """`serve`'s options for a model that takes no time, so that the server is mostly writing."""
    source, path = folder / "pixels.onnx", folder / "model.onnx"
    onnx.save(onnx.parser.parse_model(PIXELS_AS_VECTOR), source)
    steps = Preprocessing(mean=(128, 128, 128), deviation=(64, 64, 64), channels="rgb")
    path.write_bytes(wrap(source, steps, "pixels", None).to_bytes())
    return "--model", str(path)


def add(http: httpx.Client, seeds: range, **fields: str) -> httpx.Response:
    """Each crop's id is its seed."""
    files = [("image", ("crop", picture(seed))) for seed in seeds]
    items = json.dumps([{"id": seed} for seed in seeds])
    return http.post("/gallery", files=files, data=fields | {"items": items})


def listed(http: httpx.Client) -> set[int]:
    seeds, cursor = set(), "0"
    while cursor:
        page = http.get("/gallery", params={"cursor": cursor, "limit": 1000}).json()
        seeds |= {int(record["id"]) for record in page["items"]}
        cursor = page["next_cursor"]
    return seeds


def is_whole(http: httpx.Client, seed: int) -> bool:
    """The picture comes back as it was sent, and finds its own crop."""
    found = http.post("/query", files={"image": picture(seed)}, data={"top_k": "1"}).json()
    stored = http.get(f"/gallery/{seed}/image").content
    return stored == picture(seed) and found["matches"][0]["id"] == str(seed)


def require(holds: object, promise: str) -> None:
    if not holds:
        sys.exit(f"BROKEN: {promise}")
