"""The tables as the newest migration leaves them. A test holds the two together."""

import sqlalchemy as sa

tables = sa.MetaData()

crops = sa.Table(
    "crops",
    tables,
    sa.Column("key", sa.Integer, primary_key=True),  # the index's name for a crop; never reused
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
    sa.Column("key", sa.Integer, primary_key=True),
    sa.Column("model", sa.Text, nullable=False),  # the id in its manifest
    sa.Column("vector", sa.LargeBinary, nullable=False),  # little-endian fp16, as are the stripes
    sa.Column("stripes", sa.LargeBinary, nullable=False),
)

images = sa.Table(
    "images",
    tables,
    sa.Column("key", sa.Integer, primary_key=True),
    sa.Column("media_type", sa.Text, nullable=False),
    sa.Column("data", sa.LargeBinary, nullable=False),
)

changes = sa.Table(
    "changes",
    tables,
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("key", sa.Integer, nullable=False),  # of a crop that was added or deleted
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
    sa.Column("position", sa.Integer, primary_key=True),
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
    sa.Column("name", sa.Text, primary_key=True),  # metric, or cameras
    sa.Column("model", sa.Text, nullable=False),  # whose vectors it is for
    sa.Column("facts", sa.JSON, nullable=False),
    sa.Column("arrays", sa.LargeBinary, nullable=False),  # an .npz file
)
