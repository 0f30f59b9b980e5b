"""Tracks, cameras and cases; a descriptor for each model; the gallery's own settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa
from alembic import op

from model.names import name_key

revision = "0005"
down_revision = "0004"

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
BIG, TEXT, BLOB = sa.BigInteger, sa.Text, sa.LargeBinary

# Each crop with the key of its track's first crop: five minutes' gap begins another track.
TRACKED = """
    WITH gaps AS (
        SELECT key, camera_id, track_id, time, CASE WHEN track_id IS NOT NULL AND time - lag(time)
            OVER (PARTITION BY camera_id, track_id ORDER BY time, key) <= 300000000
            THEN 0 ELSE 1 END AS begins
        FROM old
    ), numbered AS (
        SELECT key, camera_id, track_id,
            sum(begins) OVER (PARTITION BY camera_id, track_id ORDER BY time, key) AS passage
        FROM gaps
    )
    SELECT key, min(key) OVER (PARTITION BY camera_id, track_id, passage) AS track FROM numbered
"""


def key(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True, autoincrement=False)


def needed(**kinds: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name, kind in kinds.items()]


def optional(**kinds: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name, kind in kinds.items()]


@contextmanager
def rebuilt(table: str, *columns: sa.Column[Any], **options: Any) -> Iterator[None]:
    """Make a table anew. Meanwhile its rows are in the table `old`."""
    op.rename_table(table, "old")
    op.create_table(table, *columns, **options)
    yield
    op.drop_table("old")


def upgrade() -> None:
    _gallery()
    _crops()
    _standing_queries()
    _cases()


def _gallery() -> None:
    bind = op.get_bind()
    last_key = bind.scalar(
        sa.text(
            "SELECT seq FROM sqlite_sequence WHERE name = 'crops'"
            if bind.dialect.name == "sqlite"
            else "SELECT pg_sequence_last_value(pg_get_serial_sequence('crops', 'key'))"
        )
    )
    living = "FROM descriptors WHERE key IN (SELECT key FROM crops)"  # the rest are zeroed
    models = bind.scalars(sa.text(f"SELECT DISTINCT model {living}")).all()
    with rebuilt(
        "gallery",
        key("id", TEXT),
        *optional(model=TEXT, next_model=TEXT, model_choice=TEXT, retention=BIG),
        *needed(has_leftovers=sa.Boolean, next_key=BIG),
    ):
        bind.execute(
            sa.text(
                "INSERT INTO gallery (id, model, has_leftovers, next_key)"
                " SELECT id, :model, false, :next_key FROM old"
            ),
            {"model": models[0] if len(models) == 1 else None, "next_key": (last_key or 0) + 1},
        )
    with rebuilt(
        "descriptors", key("key", KEY), key("model", TEXT), *needed(vector=BLOB, stripes=BLOB)
    ):
        op.execute(
            "INSERT INTO descriptors SELECT key, model, vector, stripes FROM old"
            " WHERE key IN (SELECT key FROM crops) ORDER BY key"
        )
    op.execute("DELETE FROM images WHERE NOT EXISTS (SELECT 1 FROM crops WHERE key = images.key)")
    op.add_column("changes", sa.Column("model", TEXT))
    op.create_table("index_pieces", key("number", KEY), *needed(name=TEXT, data=BLOB))
    op.create_table("model_files", key("id", TEXT), *needed(data=BLOB))
    with rebuilt(
        "site", key("name", TEXT), key("model", TEXT), *needed(facts=sa.JSON, arrays=BLOB)
    ):  # the cameras' means are estimated again, in a better way
        op.execute(
            "INSERT INTO site SELECT name, model, facts, arrays FROM old WHERE name='metric'"
        )


def _crops() -> None:
    bind = op.get_bind()
    op.create_table(
        "tracks",
        key("key", KEY),
        *optional(camera_id=TEXT, track_id=TEXT, label=TEXT),
        *needed(first=BIG, last=BIG),
    )
    with rebuilt(
        "crops",
        key("key", KEY),
        *needed(id=TEXT, digest=BLOB, track=KEY, time=BIG, metadata=sa.JSON),
        *optional(camera_id=TEXT, sent_time=BIG, label=TEXT, label_key=TEXT, box=sa.JSON),
    ):
        op.execute(
            "INSERT INTO crops"
            " (key, id, digest, track, camera_id, time, sent_time, label, metadata)"
            " SELECT key, id, digest, track, camera_id, time, time, label, metadata"
            f" FROM old JOIN ({TRACKED}) AS tracked USING (key) ORDER BY key"
        )
        op.execute(
            "INSERT INTO tracks (key, camera_id, track_id, first, last)"
            " SELECT track, old.camera_id, track_id, min(old.time), max(old.time)"
            " FROM old JOIN crops USING (key) GROUP BY track, old.camera_id, track_id"
        )
    labelled = bind.execute(sa.text("SELECT key, label FROM crops WHERE label IS NOT NULL")).all()
    if labelled:
        bind.execute(
            sa.text("UPDATE crops SET label_key = :label_key WHERE key = :key"),
            [{"key": row.key, "label_key": name_key(row.label)} for row in labelled],
        )
    op.create_index("tracks_by_id", "tracks", ["track_id", "camera_id", "last"])
    op.create_index("crops_by_id", "crops", ["id"], unique=True)
    op.create_index("crops_by_camera", "crops", ["camera_id", "time"])
    op.create_index("crops_by_label", "crops", ["label_key"])
    for column in ("digest", "track", "time"):
        op.create_index(f"crops_by_{column}", "crops", [column])
    op.create_table("cameras", key("name", TEXT), *needed(crops=BIG), *optional(playback=TEXT))
    op.execute(
        "INSERT INTO cameras (name, crops)"
        " SELECT coalesce(camera_id, ''), count(*) FROM crops GROUP BY camera_id"
    )
    op.create_table("different_people", key("crop", KEY), key("other", KEY))
    op.create_index("different_people_by_other", "different_people", ["other"])


def _standing_queries() -> None:
    """They now name crops by their keys, as an id can be used again."""
    bind = op.get_bind()
    for column in optional(paused_until=BIG, disabled=BIG):
        op.add_column("webhooks", column)
    for column in optional(camera_id=TEXT, crop=KEY):
        op.add_column("wanted_pictures", column)
    with rebuilt(
        "standing_queries",
        key("id", TEXT),
        *optional(webhook=TEXT),
        *needed(expires=BIG, after=BIG, facts=sa.JSON, old_matches=sa.Integer),
    ):
        op.execute(
            "INSERT INTO standing_queries SELECT id, webhook, expires, after, facts, 0 FROM old"
        )
    copy = sa.text(
        "INSERT INTO wanted_pictures (query, number, data, camera_id, crop)"
        " SELECT :query, :number, data, camera_id, key FROM crops JOIN images USING (key)"
        " WHERE id = :id"
    )
    queries = sa.text("SELECT id, facts FROM standing_queries").columns(facts=sa.JSON)
    for query in bind.execute(queries).all():
        for number, crop_id in enumerate(query.facts["gallery_id"], start=100):
            bind.execute(copy, {"query": query.id, "number": number, "id": crop_id})

    # Positions begin again, and each query keeps its place among them.
    op.execute(
        "UPDATE standing_queries SET after ="
        " (SELECT count(*) FROM arrivals WHERE position <= standing_queries.after)"
    )
    position = sa.Column("position", KEY, primary_key=True)
    with rebuilt("arrivals", position, *needed(crop=KEY, time=BIG), sqlite_autoincrement=True):
        op.execute(
            "INSERT INTO arrivals (crop, time) SELECT coalesce(key, 0), old.time"
            " FROM old LEFT JOIN crops ON id = crop ORDER BY position"
        )

    with rebuilt(
        "events",
        key("id", TEXT),
        *needed(query=TEXT, crop=KEY, time=BIG, facts=sa.JSON, attempts=sa.Integer),
        *optional(acknowledged=BIG, acknowledged_by=TEXT, webhook=TEXT, due=BIG, error=TEXT),
    ):
        copy = sa.text(
            "INSERT INTO events (id, query, crop, time, facts, attempts, webhook, due, error)"
            " SELECT old.id, query, coalesce(key, 0), :time, facts, attempts, webhook, due, error"
            " FROM old LEFT JOIN crops ON crops.id = :crop WHERE old.id = :id"
        )
        for event in bind.execute(
            sa.text("SELECT id, facts FROM old").columns(facts=sa.JSON)
        ).all():
            bind.execute(copy, event.facts | {"id": event.id})
    for name in ("due", "query", "crop", "time"):
        op.create_index(f"events_by_{name}", "events", [name])


def _cases() -> None:
    op.create_table(
        "cases",
        key("id", TEXT),
        *needed(name=TEXT, who=TEXT, created=BIG, holds_until=BIG),
        *optional(notes=TEXT, seen_at=BIG, closed=BIG),
    )
    op.create_table(
        "marks",
        key("case_id", TEXT),
        key("crop", KEY),
        *needed(is_right=sa.Boolean, who=TEXT, time=BIG),
        *optional(deleted=BIG, deleted_by=TEXT),
    )
    op.create_index("marks_by_crop", "marks", ["crop"])
