import re
from pathlib import Path

import pytest

from service.api.problems import STATUSES, URN, kind_of
from service.domain import errors
from tests.calls import add
from tests.pictures import crop, files


def test_each_kind_of_error_has_a_type_of_its_own(http):
    add(http, crop(), id="a", label="Ann")
    key = http.post("/keys", data={"name": "camera", "role": "ingest"}).json()["key"]
    replies = {
        "malformed": http.post(
            "/query", content=b"x", headers={"Content-Type": "multipart/form-data"}
        ),
        "invalid-key": http.get("/info", headers={"Authorization": "Bearer other"}),
        "wrong-role": http.get("/info", headers={"Authorization": f"Bearer {key}"}),
        "not-found": http.get("/cases/none"),
        "unknown-crop": http.post("/query", data={"gallery_id": "b"}),
        "wrong-method": http.put("/info"),
        "conflict": http.post("/gallery", files=files(crop("blue")), data={"id": "a"}),
        "label-in-use": http.post("/label?gallery_id=a&label=Bo&replace=false"),
        "too-large": http.post("/query", files=files(*[crop()] * 513, crop())),
        "not-a-form": http.post("/query", json={}),
        "invalid": http.post("/gallery", files=files(b"")),
    }
    assert {kind: (reply.json()["type"], reply.status_code) for kind, reply in replies.items()} == {
        kind: (URN + kind, STATUSES[kind]) for kind in replies
    }
    assert replies["wrong-role"].json()["role"] == "ingest"
    assert replies["not-found"].json().keys() == {"type", "title", "status", "detail"}
    assert replies["invalid"].json()["items"] == [
        {"id": None, "status": "rejected", "error": "the file is empty"}
    ]


@pytest.mark.parametrize(
    ("error", "kind"),
    [
        (errors.BusyError("queries"), "busy"),
        (errors.ModelChangedError(), "unavailable"),
        (errors.AlreadyLearningError(), "already-learning"),
        (errors.UnknownCropError("a").about("gallery_id"), "unknown-crop"),
    ],
)
def test_an_error_has_its_most_particular_kind(error, kind):
    assert kind_of(error) == kind


def test_the_manual_lists_every_type_with_its_status():
    manual = (Path(__file__).parents[2] / "docs/integrator/api.md").read_text()
    rows = re.findall(r"^\| (\d{3}) \| `([a-z-]+)` \|", manual, re.MULTILINE)
    assert {kind: int(status) for status, kind in rows} == STATUSES
