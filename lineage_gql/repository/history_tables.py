"""The tables of what happened: commits, the rows that they replaced, and runs."""

import sqlalchemy as sa
from sqlalchemy import BigInteger, Index

from lineage_gql.repository.layout import past_of
from lineage_gql.repository.tables import TEXT, Table, column


class CommitsTable(Table, table=True):
    __tablename__ = "commits"
    __table_args__ = (Index("commits_by_time", "account_id", "committed_at", "number"),)

    account_id: int = column(BigInteger, primary_key=True)
    number: int = column(BigInteger, primary_key=True)
    committed_at: int = column(BigInteger)  # never before that of the last commit
    key_id: str | None = column(TEXT)
    label: str | None = column(TEXT)
    # JSON: the nodes whose rows or inputs it changed, which spares the live tables an index on `since`.
    nodes: str = column(TEXT)


class RunsTable(Table, table=True):
    """An `Outcome`. It stays with the node that it was reported for, even after a merge or a deletion."""

    __tablename__ = "runs"
    __table_args__ = (
        Index("runs_in_order", "node_id", "kind", "began_at"),
        Index("runs_by_age", "account_id", "recorded_at"),
    )

    node_id: int = column(BigInteger, primary_key=True)
    digest: str = column(TEXT, primary_key=True)
    account_id: int = column(BigInteger)
    producer_id: int = column(BigInteger)
    recorded_at: int = column(BigInteger)
    began_at: int = column(BigInteger)
    run_id: str = column(TEXT)
    state: str = column(TEXT)
    reported_at: int = column(BigInteger)
    kind: str = column(TEXT)
    name: str = column(TEXT)
    started_at: int | None = column(BigInteger)
    error: str | None = column(TEXT)
    url: str | None = column(TEXT)
    parent_run_id: str | None = column(TEXT)
    parent_job: str | None = column(TEXT)


def _declare_past(table: str, **indexes: tuple[str, ...]) -> None:
    """Declare a table's twin. A row there stood from the commit `since` up to, but not with, the commit `until`."""
    columns = {live.name: live for live in Table.metadata.tables[table].columns if live.name != "account_id"}
    sa.Table(
        past_of(table),
        Table.metadata,
        # An id is copied from the live row, so it is a plain number here.
        *(
            sa.Column(name, BigInteger if name == "id" else live.type, nullable=live.nullable)
            for name, live in columns.items()
        ),
        sa.Column("until", BigInteger, nullable=False),
        sa.Column("account_id", BigInteger, nullable=False),
        sa.PrimaryKeyConstraint(*Table.metadata.tables[table].primary_key.columns.keys(), "since"),
        Index(f"past_{table}_by_age", "account_id", "until"),
        *(Index(f"past_{table}_{name}", *indexed) for name, indexed in indexes.items()),
    )


_declare_past(
    "nodes",
    by_uuid=("uuid",),
    by_id_key=("account_id", "id_key"),
    by_name_key=("account_id", "name_key"),
    by_merge=("merged_into",),
)
_declare_past("node_claims")
_declare_past("node_facts", by_name=("name", "kind"))
_declare_past("edges", upstream=("destination_id", "source_id"))
_declare_past("edge_columns")
_declare_past("output_columns")
