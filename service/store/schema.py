"""The tables as the newest migration leaves them. A test holds the two together."""

import sqlalchemy as sa

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")  # whose INTEGER has 64 bits

tables = sa.MetaData()

crops = sa.Table(
    "crops",
    tables,
    sa.Column("key", KEY, primary_key=True),  # the index's name for a crop; never reused
    sa.Column("id", sa.Text, nullable=False, unique=True),
    sa.Column("digest", sa.LargeBinary, nullable=False, unique=True),  # of the pixels
    sa.Column("camera_id", sa.Text),
    sa.Column("time", sa.BigInteger, nullable=False),  # microseconds since 1970
    sa.Column("track_id", sa.Text),
    sa.Column("label", sa.Text),
    sa.Column("metadata", sa.JSON, nullable=False),
    sa.Index("crops_by_camera", "camera_id"),
    sa.Index("crops_by_time", "time"),
    sa.Index("crops_by_label", "label"),
    sa.Index("crops_by_track", "track_id", "camera_id"),
    sqlite_autoincrement=True,
)

# The next two keep a deleted crop's row for a while, zeroed: see `service.store.erasure`.
descriptors = sa.Table(
    "descriptors",
    tables,
    sa.Column("key", KEY, primary_key=True),
    sa.Column("model", sa.Text, nullable=False),  # the id in its manifest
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
    sa.Column("key", KEY, nullable=False),  # of a crop that was added or deleted
    sqlite_autoincrement=True,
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
    sa.Column("name", sa.Text, primary_key=True),  # metric, cameras or offsets
    sa.Column("model", sa.Text, nullable=False),  # whose vectors it is for
    sa.Column("facts", sa.JSON, nullable=False),
    sa.Column("arrays", sa.LargeBinary, nullable=False),  # an .npz file
)

gallery = sa.Table(  # one row
    "gallery",
    tables,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("model", sa.Text, nullable=False),
    sa.Column("model_changes", sa.Integer, nullable=False),
)

webhooks = sa.Table(
    "webhooks",
    tables,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("url", sa.Text, nullable=False),
    sa.Column("secret", sa.Text, nullable=False),
)

standing_queries = sa.Table(
    "standing_queries",
    tables,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("webhook", sa.Text, nullable=False),
    sa.Column("expires", sa.BigInteger, nullable=False),
    sa.Column("after", sa.BigInteger, nullable=False),  # the last arrival that came before it
    sa.Column("facts", sa.JSON, nullable=False),
)

wanted_pictures = sa.Table(  # pictures, not descriptors, so a query outlasts a change of model
    "wanted_pictures",
    tables,
    sa.Column("query", sa.Text, primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("data", sa.LargeBinary, nullable=False),
)

arrivals = sa.Table(  # new crops that the standing queries have yet to be shown
    "arrivals",
    tables,
    sa.Column("position", KEY, primary_key=True),
    sa.Column("crop", sa.Text, nullable=False),
    sa.Column("time", sa.BigInteger, nullable=False),
    sqlite_autoincrement=True,
)

events = sa.Table(
    "events",
    tables,
    sa.Column("id", sa.Text, primary_key=True),  # a digest of its query and track
    sa.Column("query", sa.Text, nullable=False),
    sa.Column("webhook", sa.Text, nullable=False),
    sa.Column("facts", sa.JSON, nullable=False),
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("due", sa.BigInteger),  # null once it is sent, or given up
    sa.Column("error", sa.Text),  # of the last attempt
    sa.Index("events_by_due", "due"),
    sa.Index("events_by_query", "query"),
)
