"""Accounts, keys, resources and the graph."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import sqlite

revision = "0001"
down_revision = None

TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
SERIAL = sa.BigInteger().with_variant(sqlite.INTEGER(), "sqlite")
BIG, SMALL = sa.BigInteger(), sa.SmallInteger()
EXPIRES = "expire_at < 253402127999000000"

CLAIM = {"expire_at": BIG, "basis": SMALL, "first_seen": BIG, "last_seen": BIG, "is_custom": SMALL}
EDGE_KEY = {"source_id": BIG, "destination_id": BIG, "edge_type": SMALL, "producer_id": BIG}


def required(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name, kind in types.items()]


def optional(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name, kind in types.items()]


def of_account() -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(["account_id"], ["accounts.id"])


def partial_index(name: str, table: str, columns: list[str], where: str) -> None:
    op.create_index(name, table, columns, sqlite_where=sa.text(where), postgresql_where=sa.text(where))


def upgrade() -> None:
    create_accounts()
    create_resources()
    create_nodes()
    create_edges()


def create_accounts() -> None:
    op.create_table(
        "accounts",
        *required(id=SERIAL, uuid=TEXT, name=TEXT, pinned=SMALL),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("uuid"),
        sa.UniqueConstraint("name"),
    )
    op.create_table(
        "api_keys",
        *required(id=TEXT, account_id=BIG, secret_hash=TEXT, role=TEXT, resource_ids=TEXT, created_at=BIG),
        *optional(description=TEXT, revoked_at=BIG),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("secret_hash"),
        of_account(),
    )
    op.create_table(
        "downloads",
        *required(id=TEXT, name=TEXT, account_id=BIG, expire_at=BIG, secret=TEXT, body=sa.LargeBinary()),
        sa.PrimaryKeyConstraint("id"),
        of_account(),
    )
    op.create_table(
        "producers",
        *required(id=SERIAL, account_id=BIG, digest=TEXT, name=TEXT),
        sa.PrimaryKeyConstraint("id"),
        of_account(),
    )
    op.create_index("producers_by_digest", "producers", ["account_id", "digest"], unique=True)


def create_resources() -> None:
    op.create_table(
        "resources",
        *required(id=SERIAL, account_id=BIG, uuid=TEXT, created_at=BIG),
        *optional(name=TEXT, type=TEXT, merged_into=BIG),
        sa.PrimaryKeyConstraint("id"),
        of_account(),
    )
    op.create_index("resources_by_uuid", "resources", ["account_id", "uuid"], unique=True)
    op.create_table(
        "resource_names",
        *required(account_id=BIG, name=TEXT, resource_id=BIG),
        sa.PrimaryKeyConstraint("account_id", "name"),
        sa.ForeignKeyConstraint(["resource_id"], ["resources.id"]),
    )


def create_nodes() -> None:
    op.create_table(
        "nodes",
        *required(id=SERIAL, expire_at=BIG, account_id=BIG, resource_id=BIG, object_type=TEXT),
        *optional(merged_into=BIG, table_type=TEXT, name=TEXT, name_key=TEXT),
        *required(object_id=TEXT, uuid=TEXT, id_key=TEXT, search_text=TEXT),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("nodes_by_identity", "nodes", ["object_id", "resource_id", "object_type"], unique=True)
    op.create_index("nodes_by_uuid", "nodes", ["uuid"], unique=True)
    op.create_index("nodes_by_id_key", "nodes", ["account_id", "id_key"])
    partial_index("nodes_by_name_key", "nodes", ["account_id", "name_key"], "name_key IS NOT NULL")
    partial_index("nodes_by_expiry", "nodes", ["account_id", "expire_at"], f"{EXPIRES} AND merged_into IS NULL")
    partial_index("nodes_that_expire", "nodes", ["id", "expire_at"], EXPIRES)
    partial_index("nodes_by_merge", "nodes", ["merged_into"], "merged_into IS NOT NULL")
    if op.get_bind().dialect.name == "sqlite":
        create_sqlite_search_index()
    else:
        create_postgres_search_index()

    op.create_table(
        "node_claims",
        *required(node_id=BIG, producer_id=BIG, **CLAIM),
        sa.PrimaryKeyConstraint("node_id", "producer_id"),
        sqlite_with_rowid=False,
    )
    op.create_index("node_claims_by_producer", "node_claims", ["producer_id"])
    partial_index("node_claims_by_expiry", "node_claims", ["expire_at"], EXPIRES)
    op.create_table(
        "node_facts",
        *required(node_id=BIG, kind=SMALL, name=TEXT, producer_id=BIG, revision=BIG),
        *optional(source=TEXT, value=TEXT),
        sa.PrimaryKeyConstraint("node_id", "kind", "name", "producer_id"),
    )
    op.create_index("node_facts_by_name", "node_facts", ["name", "kind"])


def create_sqlite_search_index() -> None:
    op.execute(
        """CREATE VIRTUAL TABLE nodes_search USING fts5(search_text, content = nodes, content_rowid = id,
            tokenize = 'trigram case_sensitive 1', detail = none, columnsize = 0)"""
    )
    add = "INSERT INTO nodes_search (rowid, search_text) VALUES (new.id, new.search_text);"
    drop = "INSERT INTO nodes_search (nodes_search, rowid, search_text) VALUES ('delete', old.id, old.search_text);"
    op.execute(f"CREATE TRIGGER nodes_search_add AFTER INSERT ON nodes BEGIN {add} END")
    op.execute(f"CREATE TRIGGER nodes_search_drop AFTER DELETE ON nodes BEGIN {drop} END")
    op.execute(f"CREATE TRIGGER nodes_search_change AFTER UPDATE OF search_text ON nodes BEGIN {drop} {add} END")


def create_postgres_search_index() -> None:
    """Where pg_trgm is missing or not allowed, search gives the same answers by scanning."""
    op.execute(
        """DO $$ BEGIN
            CREATE EXTENSION IF NOT EXISTS pg_trgm;
            CREATE INDEX nodes_search ON nodes USING gin (search_text gin_trgm_ops);
        EXCEPTION WHEN insufficient_privilege OR undefined_file OR undefined_object OR feature_not_supported THEN
            NULL;
        END $$"""
    )


def create_edges() -> None:
    op.create_table(
        "edges",
        *required(**EDGE_KEY, **CLAIM),
        *required(lineage_type=SMALL, origin=SMALL, confidence=sa.Double(), completeness=SMALL),
        sa.PrimaryKeyConstraint(*EDGE_KEY, postgresql_include=["expire_at"]),
        sqlite_with_rowid=False,
    )
    op.create_index("edges_upstream", "edges", ["destination_id", "source_id", "expire_at", "edge_type"])
    partial_index("edges_by_expiry", "edges", ["expire_at"], EXPIRES)
    op.create_table("edge_columns", *required(**EDGE_KEY, mappings=TEXT), sa.PrimaryKeyConstraint(*EDGE_KEY))
