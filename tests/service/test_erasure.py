"""Nothing of a deleted crop stays in the SQLite file, and its room is given back."""

import random
import re
from contextlib import closing

import numpy as np
import pytest

from index.descriptors import Descriptors
from service.domain.access import Caller
from service.domain.audit import Entry
from service.domain.crops import NewCrop, StoredImage
from service.store import sqlite
from service.store.adding import add_crops
from service.store.deleting import delete_crops
from service.store.descriptors import DescriptorStore
from service.store.gallery import GalleryRow
from service.store.selection import Selection
from tests.hash_model import HashEmbedder
from tests.services import run_sql

COUNT = 4000


def churn(path, manifest, kept):
    """Returns the numbers of the crops that the file has a trace of, and of those that live."""
    rng = random.Random(0)
    new = [
        NewCrop(
            str(n),
            n.to_bytes(4),
            StoredImage("", b"<%05d>" % n * rng.randint(150, 500)),
            time=n,
            track_id=f"<{n:05}>",
            label=f"{rng.random()}<{n:05}>" * 3,
            metadata={"note": f"<{n:05}>" * rng.randint(1, 40)},
        )
        for n in range(COUNT)
    ]
    doomed = rng.sample(range(COUNT), COUNT - kept)
    with closing(sqlite.Sqlite(path)) as database:
        GalleryRow(database).choose_model(manifest.id, "file", old_can_serve=False)
        described = Descriptors(np.ones((COUNT, 64)), np.ones((COUNT, 0, 0)))
        add_crops(database, DescriptorStore(database, manifest), new, described)
        for start in range(0, len(doomed), 40):
            ids = frozenset(map(str, doomed[start : start + 40]))
            delete_crops(database, Selection(ids=ids), 40, Entry.of(Caller("me"), "delete"))
            if start % 400 == 0:
                database.empty_journal()
    assert run_sql(path, "PRAGMA integrity_check") == [("ok",)]
    found = set(map(int, re.findall(rb"<(\d{5})>", path.read_bytes())))
    return found, set(range(COUNT)) - set(doomed)


@pytest.mark.parametrize("clearing", [True, False])
def test_no_scrap_outlasts_thousands_of_deletions(bundled, tmp_path, monkeypatch, clearing):
    if not clearing:  # which shows that SQLite's own `secure_delete` is not enough
        monkeypatch.setattr(sqlite, "zero_unused", lambda *_: None)
    found, living = churn(tmp_path / "db", HashEmbedder(bundled).manifest, kept=400)
    assert (found == living) if clearing else (found > living)


def test_the_file_shrinks_while_scattered_crops_remain(bundled, tmp_path):
    churn(tmp_path / "db", HashEmbedder(bundled).manifest, kept=12)
    assert (tmp_path / "db").stat().st_size < 1.5e6
