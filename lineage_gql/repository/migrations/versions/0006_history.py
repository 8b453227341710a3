"""Commits, past rows and runs. The history of an account that is already there begins now."""

import time
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
BIG, SMALL = sa.BigInteger(), sa.SmallInteger()

CLAIM = {"expire_at": BIG, "basis": SMALL, "first_seen": BIG, "last_seen": BIG, "is_custom": SMALL}
EDGE_KEY = {"source_id": BIG, "destination_id": BIG, "edge_type": SMALL, "producer_id": BIG}


def required(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name, kind in types.items()]


def optional(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name, kind in types.items()]


def upgrade() -> None:
    op.add_column("accounts", sa.Column("history_begins", BIG))
    op.execute(f"UPDATE accounts SET history_begins = {time.time_ns() // 1000}")
    create_commits_and_runs()
    create_past_tables()
    if op.get_bind().dialect.name == "sqlite":  # a deleted node's key is reserved without being inserted
        op.execute(
            """INSERT INTO sqlite_sequence (name, seq)
            SELECT 'nodes', 0 WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'nodes')"""
        )


def create_commits_and_runs() -> None:
    op.create_table(
        "commits",
        *required(account_id=BIG, number=BIG, committed_at=BIG),
        *optional(key_id=TEXT, label=TEXT),
        *required(nodes=TEXT),
        sa.PrimaryKeyConstraint("account_id", "number"),
    )
    op.create_index("commits_by_time", "commits", ["account_id", "committed_at", "number"])
    op.create_table(
        "runs",
        *required(node_id=BIG, digest=TEXT, account_id=BIG, producer_id=BIG, recorded_at=BIG, began_at=BIG),
        *required(run_id=TEXT, state=TEXT, reported_at=BIG, kind=TEXT, name=TEXT),
        *optional(started_at=BIG, error=TEXT, url=TEXT, parent_run_id=TEXT, parent_job=TEXT),
        sa.PrimaryKeyConstraint("node_id", "digest"),
    )
    op.create_index("runs_in_order", "runs", ["node_id", "kind", "began_at"])
    op.create_index("runs_by_age", "runs", ["account_id", "recorded_at"])


def create_past_tables() -> None:
    keep_past(
        "nodes",
        {"id": BIG},
        *required(expire_at=BIG, resource_id=BIG, object_type=TEXT),
        *optional(merged_into=BIG, table_type=TEXT, name=TEXT, name_key=TEXT),
        *required(object_id=TEXT, uuid=TEXT, id_key=TEXT, search_text=TEXT),
    )
    op.create_index("past_nodes_by_uuid", "past_nodes", ["uuid"])
    op.create_index("past_nodes_by_id_key", "past_nodes", ["account_id", "id_key"])
    op.create_index("past_nodes_by_name_key", "past_nodes", ["account_id", "name_key"])
    op.create_index("past_nodes_by_merge", "past_nodes", ["merged_into"])
    keep_past("node_claims", {"node_id": BIG, "producer_id": BIG}, *required(**CLAIM))
    keep_past(
        "node_facts",
        {"node_id": BIG, "kind": SMALL, "name": TEXT, "producer_id": BIG},
        *required(revision=BIG),
        *optional(source=TEXT, value=TEXT),
    )
    op.create_index("past_node_facts_by_name", "past_node_facts", ["name", "kind"])
    keep_past(
        "edges",
        EDGE_KEY,
        *required(**CLAIM, lineage_type=SMALL, origin=SMALL, confidence=sa.Double(), completeness=SMALL),
    )
    op.create_index("past_edges_upstream", "past_edges", ["destination_id", "source_id"])
    keep_past("edge_columns", EDGE_KEY, *required(mappings=TEXT))
    output_key = dict.fromkeys(["source_id", "job_id", "producer_id", "output_id"], BIG)
    keep_past("output_columns", output_key, *required(mappings=TEXT))


def keep_past(table: str, key: dict[str, Any], *columns: sa.Column[Any]) -> None:
    op.add_column(table, sa.Column("since", BIG, nullable=False, server_default="0"))
    op.create_table(
        f"past_{table}",
        *required(**key, since=BIG, until=BIG, account_id=BIG),
        *columns,
        sa.PrimaryKeyConstraint(*key, "since"),
    )
    op.create_index(f"past_{table}_by_age", f"past_{table}", ["account_id", "until"])
