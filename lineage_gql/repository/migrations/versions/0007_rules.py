"""Rules, and the removal of resources."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import sqlite

revision = "0007"
down_revision = "0006"

TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.add_column("resources", sa.Column("removed_at", sa.BigInteger()))
    op.create_table(
        "rules",
        sa.Column("id", sa.BigInteger().with_variant(sqlite.INTEGER(), "sqlite"), primary_key=True),
        sa.Column("account_id", sa.BigInteger(), nullable=False),
        sa.Column("uuid", TEXT, nullable=False),
        sa.Column("terms", TEXT, nullable=False),
        sa.Column("reason", TEXT),
        sa.Column("author", TEXT),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("updated_at", sa.BigInteger(), nullable=False),
        sa.Column("removed_at", sa.BigInteger()),
    )
    op.create_index("rules_by_account", "rules", ["account_id", "removed_at"])
