"""Crops, their descriptors and pictures, and the change log."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "crops",
        sa.Column("key", KEY, primary_key=True),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        sa.Column("digest", sa.LargeBinary, nullable=False, unique=True),
        sa.Column("camera_id", sa.Text),
        sa.Column("time", sa.BigInteger, nullable=False),
        sa.Column("track_id", sa.Text),
        sa.Column("label", sa.Text),
        sa.Column("metadata", sa.JSON, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("crops_by_camera", "crops", ["camera_id"])
    op.create_index("crops_by_time", "crops", ["time"])
    for name, columns in {
        "descriptors": {"model": sa.Text, "vector": sa.LargeBinary, "stripes": sa.LargeBinary},
        "images": {"media_type": sa.Text, "data": sa.LargeBinary},
    }.items():
        crop = sa.ForeignKey("crops.key", ondelete="CASCADE")
        op.create_table(
            name,
            sa.Column("key", KEY, crop, primary_key=True),
            *(sa.Column(column, kind, nullable=False) for column, kind in columns.items()),
        )
    op.create_table(
        "changes",
        sa.Column("position", KEY, primary_key=True),
        sa.Column("key", KEY, nullable=False),
        sqlite_autoincrement=True,
    )
