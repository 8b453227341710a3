"""The tables. Times are microseconds since 1970 UTC; flags and enums are small integers.

The graph's tables have no foreign keys. An account's writes hold one lock and a node leaves only with all its
rows, so none can dangle, and PostgreSQL is spared a lookup and a row lock for each end.
"""

from typing import Any

import sqlalchemy as sa
from sqlalchemy import BigInteger, Double, Index, LargeBinary, PrimaryKeyConstraint, SmallInteger, Text, text
from sqlalchemy.dialects import sqlite
from sqlalchemy.orm import registry
from sqlmodel import Field, SQLModel

from lineage_gql.repository.layout import EXPIRES, IS_WILDCARD, past_of

# Compared byte by byte on both databases, so that ranges and orders agree.
TEXT: Any = Text().with_variant(Text(collation="C"), "postgresql")
# SQLite numbers only a primary key declared INTEGER.
SERIAL: Any = BigInteger().with_variant(sqlite.INTEGER(), "sqlite")
CLUSTERED = {"sqlite_with_rowid": False}


def column(kind: Any, **options: Any) -> Any:
    return Field(sa_type=kind, **options)


def _partial(name: str, *columns: str, where: str) -> Index:
    return Index(name, *columns, sqlite_where=text(where), postgresql_where=text(where))


class Table(SQLModel, registry=registry()):
    """Has its own metadata, so that an application that embeds the server keeps SQLModel's to itself."""


class AccountsTable(Table, table=True):
    __tablename__ = "accounts"

    id: int = column(SERIAL, primary_key=True)
    uuid: str = column(TEXT, unique=True)
    name: str = column(TEXT, unique=True)
    pinned: int = column(SmallInteger)  # the UUID was set by hand, so a dump may not change it
    history_begins: int | None = column(BigInteger)  # None: with the account itself


class ApiKeysTable(Table, table=True):
    """A revoked key's row stays: a server that has ever had a key is never open again."""

    __tablename__ = "api_keys"

    id: str = column(TEXT, primary_key=True)
    account_id: int = column(BigInteger, foreign_key="accounts.id")
    secret_hash: str = column(TEXT, unique=True)
    role: str = column(TEXT)
    description: str | None = column(TEXT)
    resource_ids: str = column(TEXT)  # JSON
    created_at: int = column(BigInteger)
    revoked_at: int | None = column(BigInteger)
    expire_at: int | None = column(BigInteger)
    subject: str | None = column(TEXT)  # of a person's own key
    person: str | None = column(TEXT)


class SessionsTable(Table, table=True):
    """A person who has signed in."""

    __tablename__ = "sessions"

    secret_hash: str = column(TEXT, primary_key=True)
    account_id: int = column(BigInteger, foreign_key="accounts.id")
    subject: str = column(TEXT)
    person: str = column(TEXT)
    memberships: str = column(TEXT)  # JSON
    expire_at: int = column(BigInteger)


class DownloadsTable(Table, table=True):
    __tablename__ = "downloads"

    id: str = column(TEXT, primary_key=True)
    name: str = column(TEXT)
    account_id: int = column(BigInteger, foreign_key="accounts.id")
    expire_at: int = column(BigInteger)
    secret: str = column(TEXT)  # signs its URL
    body: bytes = column(LargeBinary)  # zlib


class ResourcesTable(Table, table=True):
    __tablename__ = "resources"
    __table_args__ = (Index("resources_by_uuid", "account_id", "uuid", unique=True),)

    id: int = column(SERIAL, primary_key=True)
    account_id: int = column(BigInteger, foreign_key="accounts.id")
    uuid: str = column(TEXT)
    name: str | None = column(TEXT)
    type: str | None = column(TEXT)
    created_at: int = column(BigInteger)
    updated_at: int | None = column(BigInteger)
    merged_into: int | None = column(BigInteger)
    removed_at: int | None = column(BigInteger)  # its row stays for the history of its nodes
    # The resource that it was made an alias of; `merged_into` is where that chain ends. None for an earlier release's.
    alias_of: int | None = column(BigInteger)


class ResourceNamesTable(Table, table=True):
    __tablename__ = "resource_names"

    account_id: int = column(BigInteger, primary_key=True)
    name: str = column(TEXT, primary_key=True)
    resource_id: int = column(BigInteger, foreign_key="resources.id")


class ProducersTable(Table, table=True):
    """A producer has a plain row, and one more for each of its other `Claimant`s. Any may be a `producer_id`."""

    __tablename__ = "producers"
    __table_args__ = (
        Index("producers_by_digest", "account_id", "digest", unique=True),
        _partial("producers_by_base", "base_id", where="base_id IS NOT NULL"),
    )

    id: int = column(SERIAL, primary_key=True)
    account_id: int = column(BigInteger, foreign_key="accounts.id")
    digest: str = column(TEXT)  # of the name, which may be too long for an index
    name: str = column(TEXT)
    base_id: int | None = column(BigInteger)  # the plain row's id, on the others
    written: str | None = column(TEXT)  # JSON: [source, destination], each [resource, type, objectId] or null


class SupersededSnapshotsTable(Table, table=True):
    """A `Superseded`."""

    __tablename__ = "superseded_snapshots"

    producer_id: int = column(BigInteger, primary_key=True, sa_column_kwargs={"autoincrement": False})
    account_id: int = column(BigInteger)
    resource: str = column(TEXT)
    by_resource: str = column(TEXT)
    commit_number: int | None = column(BigInteger)


class RulesTable(Table, table=True):
    """A `Rule`. One that was removed or updated stays, for past moments and for the gaps that it left."""

    __tablename__ = "rules"
    __table_args__ = (Index("rules_by_account", "account_id", "removed_at"),)

    id: int = column(SERIAL, primary_key=True)
    account_id: int = column(BigInteger)
    uuid: str = column(TEXT)
    terms: str = column(TEXT)  # JSON
    reason: str | None = column(TEXT)
    author: str | None = column(TEXT)
    created_at: int = column(BigInteger)
    updated_at: int = column(BigInteger)
    removed_at: int | None = column(BigInteger)
    lost_names: int = column(SmallInteger, sa_column_kwargs={"server_default": "0"})


class SourcesTable(Table, table=True):
    """A `Source`."""

    __tablename__ = "sources"

    account_id: int = column(BigInteger, primary_key=True)
    name: str = column(TEXT, primary_key=True)
    type: str = column(TEXT)
    every: str | None = column(TEXT)
    producers: str = column(TEXT)  # JSON: their names
    resources: str = column(TEXT)  # JSON
    created_at: int = column(BigInteger)
    last_success: int | None = column(BigInteger)
    last_error_at: int | None = column(BigInteger)
    last_error: str | None = column(TEXT)
    is_failing: int = column(SmallInteger)
    late_at: int | None = column(BigInteger)  # follows from the others, so that a statement can test it
    told_late_at: int | None = column(BigInteger)  # the last `late_at` of which subscribers were told


class SubscriptionsTable(Table, table=True):
    """A `Subscription`."""

    __tablename__ = "subscriptions"

    account_id: int = column(BigInteger, primary_key=True)
    name: str = column(TEXT, primary_key=True)
    kind: str = column(TEXT)
    subject: str = column(TEXT)
    channel: str = column(TEXT)
    managed_by: str | None = column(TEXT)
    created_at: int = column(BigInteger)
    last_sent_at: int | None = column(BigInteger)
    last_error: str | None = column(TEXT)
    destination: str = column(TEXT)  # a secret, which only the sender reads
    base_url: str | None = column(TEXT)  # under which the server was reached, for links


class ChecksTable(Table, table=True):
    """A check's answer, kept so that a link can show it."""

    __tablename__ = "checks"
    __table_args__ = (Index("checks_by_age", "account_id", "created_at"),)

    id: str = column(TEXT, primary_key=True)
    account_id: int = column(BigInteger)
    created_at: int = column(BigInteger)
    author: str | None = column(TEXT)
    size: int = column(BigInteger)
    answer: bytes = column(LargeBinary)  # JSON, in zlib


class OutboxTable(Table, table=True):
    """What is yet to be told: an `Occasion`, or a message to one subscription that was made of it."""

    __tablename__ = "outbox"

    id: str = column(TEXT, primary_key=True)
    account_id: int = column(BigInteger)
    subscription: str | None = column(TEXT)  # None: an occasion
    body: str = column(TEXT)  # JSON
    created_at: int = column(BigInteger)
    due_at: int = column(BigInteger)  # whoever takes it moves this on, so that another tries if it dies
    attempts: int = column(BigInteger)


class Versioned(Table):
    """One of the graph's tables. `_declare_past` makes a twin of each, for the rows that commits have replaced."""

    # The number of the commit that gave the row its meaning, or 0 if that was before history began.
    since: int = column(BigInteger, sa_column_kwargs={"server_default": "0"})


class NodesTable(Versioned, table=True):
    """A node merged into another stays as an expired row that points there, so its names still resolve."""

    __tablename__ = "nodes"
    __table_args__ = (
        Index("nodes_by_identity", "object_id", "resource_id", "object_type", unique=True),
        Index("nodes_by_uuid", "uuid", unique=True),
        Index("nodes_by_id_key", "account_id", "id_key"),
        _partial("nodes_by_name_key", "account_id", "name_key", where="name_key IS NOT NULL"),
        _partial("nodes_by_expiry", "account_id", "expire_at", where=f"{EXPIRES} AND merged_into IS NULL"),
        _partial("nodes_that_expire", "id", "expire_at", where=EXPIRES),  # spares a walk the wide rows
        _partial("nodes_by_merge", "merged_into", where="merged_into IS NOT NULL"),
        _partial("nodes_that_are_wildcards", "resource_id", where=IS_WILDCARD),
        {"sqlite_autoincrement": True},
    )

    id: int = column(SERIAL, primary_key=True)
    expire_at: int = column(BigInteger)  # its longest claim's
    account_id: int = column(BigInteger)
    resource_id: int = column(BigInteger)
    merged_into: int | None = column(BigInteger)
    object_type: str = column(TEXT)
    table_type: str | None = column(TEXT)
    object_id: str = column(TEXT)
    name: str | None = column(TEXT)
    uuid: str = column(TEXT)
    # Made by lookup_keys.py.
    id_key: str = column(TEXT)
    name_key: str | None = column(TEXT)
    search_text: str = column(TEXT)


class ClaimColumns(Versioned):
    expire_at: int = column(BigInteger)
    basis: int = column(SmallInteger)
    first_seen: int = column(BigInteger)
    last_seen: int = column(BigInteger)
    is_custom: int = column(SmallInteger)


class NodeClaimsTable(ClaimColumns, table=True):
    """A producer with a claim to an edge always has one to both its ends."""

    __tablename__ = "node_claims"
    __table_args__ = (
        Index("node_claims_by_producer", "producer_id"),
        _partial("node_claims_by_expiry", "expire_at", where=EXPIRES),
        CLUSTERED,
    )

    node_id: int = column(BigInteger, primary_key=True)
    producer_id: int = column(BigInteger, primary_key=True)


class NodeFactsTable(Versioned, table=True):
    """What a producer says of a node: a property, an owner, an alias, its columns or its description."""

    __tablename__ = "node_facts"
    __table_args__ = (Index("node_facts_by_name", "name", "kind"),)

    node_id: int = column(BigInteger, primary_key=True)
    kind: int = column(SmallInteger, primary_key=True)
    name: str = column(TEXT, primary_key=True)
    producer_id: int = column(BigInteger, primary_key=True)
    revision: int = column(BigInteger)  # where producers disagree, the highest is shown
    source: str | None = column(TEXT)
    value: str | None = column(TEXT)


class EdgeKeyColumns(Table):
    source_id: int = column(BigInteger, primary_key=True)
    destination_id: int = column(BigInteger, primary_key=True)
    edge_type: int = column(SmallInteger, primary_key=True)
    producer_id: int = column(BigInteger, primary_key=True)


class EdgesTable(ClaimColumns, EdgeKeyColumns, table=True):
    """One row for each producer's claim. A walk reads only the two indexes."""

    __tablename__ = "edges"
    __table_args__ = (
        PrimaryKeyConstraint(*EdgeKeyColumns.model_fields, postgresql_include=["expire_at"]),
        Index("edges_upstream", "destination_id", "source_id", "expire_at", "edge_type"),
        _partial("edges_by_expiry", "expire_at", where=EXPIRES),
        CLUSTERED,
    )

    lineage_type: int = column(SmallInteger)
    origin: int = column(SmallInteger)
    confidence: float = column(Double)
    completeness: int = column(SmallInteger)


class EdgeColumnsTable(Versioned, EdgeKeyColumns, table=True):
    """A claim's column mappings, apart from `edges` so that its rows stay narrow."""

    __tablename__ = "edge_columns"

    mappings: str = column(TEXT)  # JSON: [[source column, destination column, transformation, binding?], ...]


class OutputColumnsTable(Versioned, table=True):
    """More mappings of a claim that a source IS_READ_BY a job: those that feed one of the job's outputs.

    They lie apart so that a run rewrites only the rows of its own outputs. A row outlives a deleted output, since the
    job still reads those columns.
    """

    __tablename__ = "output_columns"
    __table_args__ = (Index("output_columns_by_output", "output_id"),)

    source_id: int = column(BigInteger, primary_key=True)
    job_id: int = column(BigInteger, primary_key=True)
    producer_id: int = column(BigInteger, primary_key=True)
    output_id: int = column(BigInteger, primary_key=True)
    mappings: str = column(TEXT)  # as in `edge_columns`


class ColumnLinksTable(Table, table=True):
    """A row for each mapping of a long list in `edge_columns` or `output_columns`, to follow a wide table's column.

    Only triggers write it, and it has no past. Each list that it holds also has a row with no name, at place -1.
    """

    __tablename__ = "column_links"
    __table_args__ = (CLUSTERED,)

    source_id: int = column(BigInteger, primary_key=True)
    name: str = column(TEXT, primary_key=True)  # of the source's column, in lower case, cut to 200 characters
    destination_id: int = column(BigInteger, primary_key=True)
    edge_type: int = column(SmallInteger, primary_key=True)
    producer_id: int = column(BigInteger, primary_key=True)
    output_id: int = column(BigInteger, primary_key=True)  # 0 for the claim's own list
    place: int = column(BigInteger, primary_key=True)  # in the list
    mapping: str = column(TEXT)  # JSON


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
    author: str | None = column(TEXT)  # the person's or the key's name at the time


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


class CountedQueriesTable(Table, table=True):
    """The rows of logs that are already counted, so that an overlapping export adds nothing."""

    __tablename__ = "counted_queries"
    __table_args__ = (Index("counted_queries_by_age", "account_id", "recorded_at"),)

    resource_id: int = column(BigInteger, primary_key=True)
    digest: str = column(TEXT, primary_key=True)
    account_id: int = column(BigInteger)
    recorded_at: int = column(BigInteger)
    calls: int = column(BigInteger)


class TableReadsTable(Table, table=True):
    """One person's reads of one table. It goes by the name as written, so a log may come before the table or a rule."""

    __tablename__ = "table_reads"
    __table_args__ = (Index("table_reads_by_age", "account_id", "recorded_at"),)

    resource_id: int = column(BigInteger, primary_key=True)
    bare_name: str = column(TEXT, primary_key=True)  # a query may leave out the database and the schema
    digest: str = column(TEXT, primary_key=True)  # of the objectId, the person and `counted_in`
    account_id: int = column(BigInteger)
    recorded_at: int = column(BigInteger)
    object_id: str = column(TEXT)
    person: str = column(TEXT)
    tallies: str = column(TEXT)  # JSON: by column, and under "" for the table
    counted_in: str | None = column(TEXT)  # the UUIDs of the resources whose logs had these very queries before
    renamed_until: int | None = column(BigInteger)  # up to then an earlier release stored reads here after renaming
