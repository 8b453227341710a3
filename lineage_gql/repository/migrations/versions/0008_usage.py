"""Usage, from query logs."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "counted_queries",
        sa.Column("resource_id", sa.BigInteger(), primary_key=True),
        sa.Column("digest", TEXT, primary_key=True),
        sa.Column("account_id", sa.BigInteger(), nullable=False),
        sa.Column("recorded_at", sa.BigInteger(), nullable=False),
        sa.Column("calls", sa.BigInteger(), nullable=False),
    )
    op.create_index("counted_queries_by_age", "counted_queries", ["account_id", "recorded_at"])
    op.create_table(
        "table_reads",
        sa.Column("resource_id", sa.BigInteger(), primary_key=True),
        sa.Column("bare_name", TEXT, primary_key=True),
        sa.Column("digest", TEXT, primary_key=True),
        sa.Column("account_id", sa.BigInteger(), nullable=False),
        sa.Column("recorded_at", sa.BigInteger(), nullable=False),
        sa.Column("object_id", TEXT, nullable=False),
        sa.Column("person", TEXT, nullable=False),
        sa.Column("tallies", TEXT, nullable=False),
    )
    op.create_index("table_reads_by_age", "table_reads", ["account_id", "recorded_at"])
