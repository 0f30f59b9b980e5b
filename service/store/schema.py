"""The tables as the newest migration leaves them. A test holds the two together.

Times are microseconds since 1970.
"""

import sqlalchemy as sa

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")  # whose INTEGER has 64 bits

tables = sa.MetaData()

gallery = sa.Table(  # one row
    "gallery",
    tables,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("model", sa.Text),  # the id of the model that has described every crop, if any has
    sa.Column("next_model", sa.Text),  # that of the model that is to take its place
    sa.Column(
        "model_choice", sa.Text
    ),  # a bundled model's name, whose upgrades it follows, or `file`
    sa.Column("has_leftovers", sa.Boolean, nullable=False),  # of other models' descriptors
    sa.Column("retention", sa.BigInteger),
    sa.Column("next_key", sa.BigInteger, nullable=False),  # for a crop or a track; none is reused
)

cameras = sa.Table(
    "cameras",
    tables,
    sa.Column("name", sa.Text, primary_key=True),  # empty for the crops that have no camera
    sa.Column("crops", sa.BigInteger, nullable=False),
    sa.Column("playback", sa.Text),
)

tracks = sa.Table(  # see `service.domain.tracks`
    "tracks",
    tables,
    sa.Column("key", KEY, primary_key=True, autoincrement=False),
    sa.Column("camera_id", sa.Text),
    sa.Column("track_id", sa.Text),  # the client's
    sa.Column("first", sa.BigInteger, nullable=False),
    sa.Column("last", sa.BigInteger, nullable=False),
    sa.Column("label", sa.Text),  # given to the whole track, and so to crops that join it later
    sa.Index("tracks_by_id", "track_id", "camera_id", "last"),
)

crops = sa.Table(
    "crops",
    tables,
    sa.Column("key", KEY, primary_key=True, autoincrement=False),  # it never changes
    sa.Column("id", sa.Text, nullable=False),
    sa.Column("digest", sa.LargeBinary, nullable=False),  # of the pixels
    sa.Column("track", KEY, nullable=False),
    sa.Column("camera_id", sa.Text),
    sa.Column("time", sa.BigInteger, nullable=False),
    sa.Column("sent_time", sa.BigInteger),  # as the client stated it, if it did; never shifted
    sa.Column("label", sa.Text),
    sa.Column("label_key", sa.Text),  # see `model.names`
    sa.Column("box", sa.JSON(none_as_null=True)),
    sa.Column("metadata", sa.JSON, nullable=False),
    sa.Index("crops_by_id", "id", unique=True),
    sa.Index("crops_by_digest", "digest"),
    sa.Index("crops_by_track", "track"),
    sa.Index("crops_by_camera", "camera_id", "time"),
    sa.Index("crops_by_time", "time"),
    sa.Index("crops_by_label", "label_key"),
)

descriptors = sa.Table(
    "descriptors",
    tables,
    sa.Column("key", KEY, primary_key=True),  # of the crop
    sa.Column("model", sa.Text, primary_key=True),  # the id in its manifest
    sa.Column("vector", sa.LargeBinary, nullable=False),  # little-endian fp16, as are the stripes
    sa.Column("stripes", sa.LargeBinary, nullable=False),
)

images = sa.Table(
    "images",
    tables,
    sa.Column("key", KEY, primary_key=True),
    sa.Column("media_type", sa.Text, nullable=False),
    sa.Column("data", sa.LargeBinary, nullable=False),
)

changes = sa.Table(
    "changes",
    tables,
    sa.Column("position", KEY, primary_key=True),
    sa.Column("key", KEY, nullable=False),  # of a crop that was added, changed or deleted
    sa.Column("model", sa.Text),  # set if only that model's index is concerned
    sqlite_autoincrement=True,
)

index_pieces = sa.Table(  # see `service.store.saved_index`
    "index_pieces",
    tables,
    sa.Column("number", KEY, primary_key=True, autoincrement=False),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("data", sa.LargeBinary, nullable=False),
)

model_files = sa.Table(  # only where replicas share the database, as their folders may be new
    "model_files",
    tables,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("data", sa.LargeBinary, nullable=False),
)

api_keys = sa.Table(
    "api_keys",
    tables,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("digest", sa.LargeBinary, nullable=False),
    sa.Column("role", sa.Text, nullable=False),
    sa.Column("created", sa.BigInteger, nullable=False),
    sa.Column("revoked", sa.BigInteger),
)

audit = sa.Table(
    "audit",
    tables,
    sa.Column("position", KEY, primary_key=True),
    sa.Column("time", sa.BigInteger, nullable=False),
    sa.Column("who", sa.Text, nullable=False),
    sa.Column("address", sa.Text),
    sa.Column("request_id", sa.Text),
    sa.Column("action", sa.Text, nullable=False),
    sa.Column("details", sa.JSON, nullable=False),
    sqlite_autoincrement=True,
)

site = sa.Table(
    "site",
    tables,
    sa.Column("name", sa.Text, primary_key=True),  # whitening or metric
    sa.Column("model", sa.Text, primary_key=True),  # whose vectors it is for
    sa.Column("facts", sa.JSON, nullable=False),
    sa.Column("arrays", sa.LargeBinary, nullable=False),  # an .npz file
)

different_people = sa.Table(  # pairs of crops that an operator has told apart
    "different_people",
    tables,
    sa.Column("crop", KEY, primary_key=True),
    sa.Column("other", KEY, primary_key=True),
    sa.Index("different_people_by_other", "other"),
)

webhooks = sa.Table(
    "webhooks",
    tables,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("url", sa.Text, nullable=False),
    sa.Column("secret", sa.Text, nullable=False),
    sa.Column("paused_until", sa.BigInteger),  # as its Retry-After asked
    sa.Column("disabled", sa.BigInteger),  # when it answered 410
)

standing_queries = sa.Table(
    "standing_queries",
    tables,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("webhook", sa.Text),
    sa.Column("expires", sa.BigInteger, nullable=False),
    sa.Column("after", sa.BigInteger, nullable=False),  # the last arrival that came before it
    sa.Column("facts", sa.JSON, nullable=False),
    sa.Column("old_matches", sa.Integer, nullable=False),  # in old footage, which raised no alert
)

wanted_pictures = sa.Table(  # pictures, not descriptors, so they outlast a change of model
    "wanted_pictures",
    tables,
    sa.Column("query", sa.Text, primary_key=True),  # the id of a standing query or a case
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("data", sa.LargeBinary, nullable=False),
    sa.Column("camera_id", sa.Text),
    sa.Column("crop", KEY),  # that it is a copy of
)

arrivals = sa.Table(  # new crops that the standing queries have yet to be shown
    "arrivals",
    tables,
    sa.Column("position", KEY, primary_key=True),
    sa.Column("crop", KEY, nullable=False),
    sa.Column("time", sa.BigInteger, nullable=False),
    sqlite_autoincrement=True,
)

events = sa.Table(  # each is an alert, and may be on its way to a webhook too
    "events",
    tables,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("query", sa.Text, nullable=False),
    sa.Column("crop", KEY, nullable=False),
    sa.Column("time", sa.BigInteger, nullable=False),
    sa.Column("facts", sa.JSON, nullable=False),
    sa.Column("acknowledged", sa.BigInteger),
    sa.Column("acknowledged_by", sa.Text),
    sa.Column("webhook", sa.Text),
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("due", sa.BigInteger),  # null once it is sent, or given up
    sa.Column("error", sa.Text),  # of the last attempt
    sa.Index("events_by_due", "due"),
    sa.Index("events_by_query", "query"),
    sa.Index("events_by_crop", "crop"),
    sa.Index("events_by_time", "time"),
)

cases = sa.Table(
    "cases",
    tables,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("notes", sa.Text),
    sa.Column("who", sa.Text, nullable=False),
    sa.Column("created", sa.BigInteger, nullable=False),
    sa.Column("seen_at", sa.BigInteger),  # when its own pictures were taken
    sa.Column("holds_until", sa.BigInteger, nullable=False),
    sa.Column("closed", sa.BigInteger),
)

marks = sa.Table(
    "marks",
    tables,
    sa.Column("case_id", sa.Text, primary_key=True),
    sa.Column("crop", KEY, primary_key=True),
    sa.Column("is_right", sa.Boolean, nullable=False),
    sa.Column("who", sa.Text, nullable=False),
    sa.Column("time", sa.BigInteger, nullable=False),
    sa.Column("deleted", sa.BigInteger),  # when its crop was
    sa.Column("deleted_by", sa.Text),
    sa.Index("marks_by_crop", "crop"),
)
