"""Keys and the audit trail. Pictures' and descriptors' rows may now outlive their crops."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    for name, columns in {
        "descriptors": {"model": sa.Text, "vector": sa.LargeBinary, "stripes": sa.LargeBinary},
        "images": {"media_type": sa.Text, "data": sa.LargeBinary},
    }.items():
        op.rename_table(name, "old")
        op.create_table(
            name,
            sa.Column("key", KEY, primary_key=True),
            *(sa.Column(column, kind, nullable=False) for column, kind in columns.items()),
        )
        op.execute(f"INSERT INTO {name} SELECT * FROM old ORDER BY key")
        op.drop_table("old")
    op.create_index("crops_by_label", "crops", ["label"])
    op.create_index("crops_by_track", "crops", ["track_id", "camera_id"])
    op.create_table(
        "api_keys",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("digest", sa.LargeBinary, nullable=False),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("created", sa.BigInteger, nullable=False),
        sa.Column("revoked", sa.BigInteger),
    )
    op.create_table(
        "audit",
        sa.Column("position", KEY, primary_key=True),
        sa.Column("time", sa.BigInteger, nullable=False),
        sa.Column("who", sa.Text, nullable=False),
        sa.Column("address", sa.Text),
        sa.Column("request_id", sa.Text),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("details", sa.JSON, nullable=False),
        sqlite_autoincrement=True,
    )
