"""The tables. Times are microseconds since 1970 UTC; flags and enums are small integers.

The graph's tables have no foreign keys. An account's writes hold one lock and a node leaves only with all its
rows, so none can dangle, and PostgreSQL is spared a lookup and a row lock for each end.
"""

from typing import Any

from sqlalchemy import BigInteger, Double, Index, LargeBinary, PrimaryKeyConstraint, SmallInteger, Text, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import registry
from sqlmodel import Field, SQLModel

from lineage_gql.model.times import PERMANENT

# Compared byte by byte on both databases, so that ranges and orders agree.
TEXT: Any = Text().with_variant(Text(collation="C"), "postgresql")
# SQLite numbers only a primary key declared INTEGER.
SERIAL: Any = BigInteger().with_variant(sqlite.INTEGER(), "sqlite")
CLUSTERED = {"sqlite_with_rowid": False}
# A query must repeat this to use the expiry indexes, which leave permanent lineage out.
EXPIRES = f"expire_at < {PERMANENT}"
# Likewise, for the index of wildcard tables.
IS_WILDCARD = "substr(object_id, length(object_id)) = '*' AND merged_into IS NULL"


def _column(kind: Any, **options: Any) -> Any:
    return Field(sa_type=kind, **options)


def _partial(name: str, *columns: str, where: str) -> Index:
    return Index(name, *columns, sqlite_where=text(where), postgresql_where=text(where))


class Table(SQLModel, registry=registry()):
    """Has its own metadata, so that an application that embeds the server keeps SQLModel's to itself."""


def primary_key(table: type[Table]) -> tuple[str, ...]:
    return tuple(column.name for column in Table.metadata.tables[str(table.__tablename__)].primary_key)


def column_type(table: type[Table], name: str) -> str:
    """Return a column's type as `ROWS` spells it."""
    column = Table.metadata.tables[str(table.__tablename__)].columns[name]
    declared = column.type.compile(postgresql.dialect())  # type: ignore[no-untyped-call]
    return declared.split(" COLLATE")[0]


class AccountsTable(Table, table=True):
    __tablename__ = "accounts"

    id: int = _column(SERIAL, primary_key=True)
    uuid: str = _column(TEXT, unique=True)
    name: str = _column(TEXT, unique=True)
    pinned: int = _column(SmallInteger)  # the UUID was set by hand, so a dump may not change it


class ApiKeysTable(Table, table=True):
    """A revoked key's row stays: a server that has ever had a key is never open again."""

    __tablename__ = "api_keys"

    id: str = _column(TEXT, primary_key=True)
    account_id: int = _column(BigInteger, foreign_key="accounts.id")
    secret_hash: str = _column(TEXT, unique=True)
    role: str = _column(TEXT)
    description: str | None = _column(TEXT)
    resource_ids: str = _column(TEXT)  # JSON
    created_at: int = _column(BigInteger)
    revoked_at: int | None = _column(BigInteger)


class DownloadsTable(Table, table=True):
    __tablename__ = "downloads"

    id: str = _column(TEXT, primary_key=True)
    name: str = _column(TEXT)
    account_id: int = _column(BigInteger, foreign_key="accounts.id")
    expire_at: int = _column(BigInteger)
    secret: str = _column(TEXT)  # signs its URL
    body: bytes = _column(LargeBinary)  # zlib


class ResourcesTable(Table, table=True):
    __tablename__ = "resources"
    __table_args__ = (Index("resources_by_uuid", "account_id", "uuid", unique=True),)

    id: int = _column(SERIAL, primary_key=True)
    account_id: int = _column(BigInteger, foreign_key="accounts.id")
    uuid: str = _column(TEXT)
    name: str | None = _column(TEXT)
    type: str | None = _column(TEXT)
    created_at: int = _column(BigInteger)
    updated_at: int | None = _column(BigInteger)
    merged_into: int | None = _column(BigInteger)


class ResourceNamesTable(Table, table=True):
    __tablename__ = "resource_names"

    account_id: int = _column(BigInteger, primary_key=True)
    name: str = _column(TEXT, primary_key=True)
    resource_id: int = _column(BigInteger, foreign_key="resources.id")


class ProducersTable(Table, table=True):
    __tablename__ = "producers"
    __table_args__ = (Index("producers_by_digest", "account_id", "digest", unique=True),)

    id: int = _column(SERIAL, primary_key=True)
    account_id: int = _column(BigInteger, foreign_key="accounts.id")
    digest: str = _column(TEXT)  # of the name, which may be too long for an index
    name: str = _column(TEXT)


class NodesTable(Table, table=True):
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

    id: int = _column(SERIAL, primary_key=True)
    expire_at: int = _column(BigInteger)  # its longest claim's
    account_id: int = _column(BigInteger)
    resource_id: int = _column(BigInteger)
    merged_into: int | None = _column(BigInteger)
    object_type: str = _column(TEXT)
    table_type: str | None = _column(TEXT)
    object_id: str = _column(TEXT)
    name: str | None = _column(TEXT)
    uuid: str = _column(TEXT)
    # Made by lookup_keys.py.
    id_key: str = _column(TEXT)
    name_key: str | None = _column(TEXT)
    search_text: str = _column(TEXT)


class ClaimColumns(Table):
    expire_at: int = _column(BigInteger)
    basis: int = _column(SmallInteger)
    first_seen: int = _column(BigInteger)
    last_seen: int = _column(BigInteger)
    is_custom: int = _column(SmallInteger)


class NodeClaimsTable(ClaimColumns, table=True):
    """A producer with a claim to an edge always has one to both its ends."""

    __tablename__ = "node_claims"
    __table_args__ = (
        Index("node_claims_by_producer", "producer_id"),
        _partial("node_claims_by_expiry", "expire_at", where=EXPIRES),
        CLUSTERED,
    )

    node_id: int = _column(BigInteger, primary_key=True)
    producer_id: int = _column(BigInteger, primary_key=True)


class NodeFactsTable(Table, table=True):
    """What a producer says of a node: a property, an owner, an alias, its columns or its description."""

    __tablename__ = "node_facts"
    __table_args__ = (Index("node_facts_by_name", "name", "kind"),)

    node_id: int = _column(BigInteger, primary_key=True)
    kind: int = _column(SmallInteger, primary_key=True)
    name: str = _column(TEXT, primary_key=True)
    producer_id: int = _column(BigInteger, primary_key=True)
    revision: int = _column(BigInteger)  # where producers disagree, the highest is shown
    source: str | None = _column(TEXT)
    value: str | None = _column(TEXT)


class EdgeKeyColumns(Table):
    source_id: int = _column(BigInteger, primary_key=True)
    destination_id: int = _column(BigInteger, primary_key=True)
    edge_type: int = _column(SmallInteger, primary_key=True)
    producer_id: int = _column(BigInteger, primary_key=True)


class EdgesTable(ClaimColumns, EdgeKeyColumns, table=True):
    """One row for each producer's claim. A walk reads only the two indexes."""

    __tablename__ = "edges"
    __table_args__ = (
        PrimaryKeyConstraint(*EdgeKeyColumns.model_fields, postgresql_include=["expire_at"]),
        Index("edges_upstream", "destination_id", "source_id", "expire_at", "edge_type"),
        _partial("edges_by_expiry", "expire_at", where=EXPIRES),
        CLUSTERED,
    )

    lineage_type: int = _column(SmallInteger)
    origin: int = _column(SmallInteger)
    confidence: float = _column(Double)
    completeness: int = _column(SmallInteger)


class EdgeColumnsTable(EdgeKeyColumns, table=True):
    """A claim's column mappings, apart from `edges` so that its rows stay narrow."""

    __tablename__ = "edge_columns"

    mappings: str = _column(TEXT)  # JSON: [[source column, destination column, transformation, binding?], ...]


class OutputColumnsTable(Table, table=True):
    """More mappings of a claim that a source IS_READ_BY a job: those that feed one of the job's outputs.

    They lie apart so that a run rewrites only the rows of its own outputs. A row outlives a deleted output, since the
    job still reads those columns.
    """

    __tablename__ = "output_columns"
    __table_args__ = (Index("output_columns_by_output", "output_id"),)

    source_id: int = _column(BigInteger, primary_key=True)
    job_id: int = _column(BigInteger, primary_key=True)
    producer_id: int = _column(BigInteger, primary_key=True)
    output_id: int = _column(BigInteger, primary_key=True)
    mappings: str = _column(TEXT)  # as in `edge_columns`
