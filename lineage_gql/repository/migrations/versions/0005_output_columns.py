"""A table for the column mappings of a job's inputs, with a row for each output."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    key = ["source_id", "job_id", "producer_id", "output_id"]
    op.create_table(
        "output_columns",
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in key),
        sa.Column("mappings", sa.Text().with_variant(sa.Text(collation="C"), "postgresql"), nullable=False),
        sa.PrimaryKeyConstraint(*key),
    )
    op.create_index("output_columns_by_output", "output_columns", ["output_id"])
