"""An index of wildcard tables, in which each new table is looked up."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    where = sa.text("substr(object_id, length(object_id)) = '*' AND merged_into IS NULL")
    op.create_index("nodes_that_are_wildcards", "nodes", ["resource_id"], sqlite_where=where, postgresql_where=where)
