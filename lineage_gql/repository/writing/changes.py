"""The one writer of the graph's tables. Every change to the graph arrives here as an (old, new) pair of rows."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple, TypeVar

from lineage_gql import mcon
from lineage_gql.model.entities import Account
from lineage_gql.repository import lookup_keys
from lineage_gql.repository.drivers.session import Row, Session
from lineage_gql.repository.pacing import Overlap, chunks
from lineage_gql.repository.rows import EdgeRow, FactRow, MappingsRow, NodeClaimRow, NodeRow, OutputMappingsRow
from lineage_gql.repository.tables import (
    EdgeColumnsTable,
    EdgesTable,
    NodeClaimsTable,
    NodeFactsTable,
    NodesTable,
    OutputColumnsTable,
    Table,
    column_type,
    primary_key,
)

ROWS_AT_ONCE = 5000

_NODE_IDENTITY = ("account_id", "resource_id", "object_type", "object_id", "uuid", "id_key")
_NODE_STANDING = ("expire_at", "merged_into")
_NODE_DESCRIPTION = ("name", "table_type", "name_key", "search_text")

R = TypeVar("R")
# The row as it is stored, or None if it is new; and as it is to be, or None if it is removed.
Change = tuple[R | None, R | None]


class Changes(NamedTuple):
    """The changes to each table. No row appears twice."""

    edges: Iterable[Change[EdgeRow]] = ()
    mappings: Iterable[Change[MappingsRow]] = ()
    output_mappings: Iterable[Change[OutputMappingsRow]] = ()
    facts: Iterable[Change[FactRow]] = ()
    nodes: Iterable[Change[NodeRow]] = ()
    node_claims: Iterable[Change[NodeClaimRow]] = ()


class _Statement(NamedTuple):
    sql: str
    rows: Sequence[Row]


async def save_changes(session: Session, account: Account, changes: Changes) -> None:
    """Store the changes, in one statement for each table and kind of change while they are few."""
    async with Overlap() as saving:
        for sql, rows in _statements(account, changes):
            if rows:
                await saving.start(partial(session.fetch, sql, given=rows), in_background=len(rows) == ROWS_AT_ONCE)


def _statements(account: Account, changes: Changes) -> Iterator[_Statement]:
    yield from _row_statements(EdgesTable, EdgeRow._fields, changes.edges)
    yield from _row_statements(EdgeColumnsTable, MappingsRow._fields, changes.mappings)
    yield from _row_statements(OutputColumnsTable, OutputMappingsRow._fields, changes.output_mappings)
    yield from _row_statements(NodeFactsTable, FactRow._fields, changes.facts)
    yield from _node_statements(account, changes.nodes)
    yield from _row_statements(NodeClaimsTable, NodeClaimRow._fields, changes.node_claims)


def _row_statements(
    table: type[Table],
    columns: tuple[str, ...],
    changes: Iterable[Change[EdgeRow | MappingsRow | OutputMappingsRow | FactRow | NodeClaimRow]],
) -> Iterator[_Statement]:
    for chunk in chunks(changes, ROWS_AT_ONCE):
        yield _Statement(_upsert(table, columns), [new for _, new in chunk if new])
        yield _Statement(_delete(table), [old.key for old, new in chunk if old and not new])


def _node_statements(account: Account, changes: Iterable[Change[NodeRow]]) -> Iterator[_Statement]:
    """Update only the columns that changed, so that a renewal leaves the search indexes alone."""
    for chunk in chunks(changes, ROWS_AT_ONCE):
        added = [new for old, new in chunk if new and not old]
        edited = [(old, new) for old, new in chunk if old and new]
        yield _Statement(
            _insert(NodesTable, ("id", *_NODE_IDENTITY, *_NODE_STANDING, *_NODE_DESCRIPTION)),
            [(new.id, *_identity(account, new), *_standing(new), *_description(new)) for new in added],
        )
        yield _Statement(
            _update(NodesTable, _NODE_STANDING),
            [(new.id, *_standing(new)) for old, new in edited if _standing(old) != _standing(new)],
        )
        renamed = [new for old, new in edited if (old.name, old.table_type) != (new.name, new.table_type)]
        yield _Statement(_update(NodesTable, _NODE_DESCRIPTION), [(new.id, *_description(new)) for new in renamed])
        yield _Statement(_delete(NodesTable), [old.key for old, new in chunk if old and not new])


def _identity(account: Account, node: NodeRow) -> Row:
    uuid = mcon.node_id(mcon.mint(account.uuid, node.resource_uuid, node.object_type, node.object_id))
    id_key = lookup_keys.id_key(node.object_type, node.object_id)
    return account.key, node.resource_id, node.object_type, node.object_id, uuid, id_key


def _standing(node: NodeRow) -> Row:
    return node.expire_at, node.merged_into


def _description(node: NodeRow) -> Row:
    search_text = lookup_keys.search_text(node.object_id, node.name)
    return node.name, node.table_type, lookup_keys.name_key(node.name), search_text


@cache
def _insert(table: type[Table], columns: tuple[str, ...]) -> str:
    return f"INSERT INTO {table.__tablename__} ({', '.join(columns)}) SELECT * FROM {_given(table, columns)}"


@cache
def _upsert(table: type[Table], columns: tuple[str, ...]) -> str:
    key = primary_key(table)
    assignments = ", ".join(f"{name} = excluded.{name}" for name in columns if name not in key)
    # SQLite needs the WHERE to tell ON CONFLICT from a join's ON.
    return f"{_insert(table, columns)} WHERE true ON CONFLICT ({', '.join(key)}) DO UPDATE SET {assignments}"


@cache
def _update(table: type[Table], columns: tuple[str, ...]) -> str:
    """Return a statement whose rows hold the primary key, and then these columns."""
    key = primary_key(table)
    assignments = ", ".join(f"{name} = given.{name}" for name in columns)
    same_key = " AND ".join(f"{table.__tablename__}.{name} = given.{name}" for name in key)
    return f"UPDATE {table.__tablename__} SET {assignments} FROM {_given(table, (*key, *columns))} WHERE {same_key}"


@cache
def _delete(table: type[Table]) -> str:
    key = primary_key(table)
    return f"DELETE FROM {table.__tablename__} WHERE ({', '.join(key)}) IN (SELECT * FROM {_given(table, key)})"


def _given(table: type[Table], columns: tuple[str, ...]) -> str:
    declared = ", ".join(f"{name} {column_type(table, name)}" for name in columns)
    return f"ROWS(:given, {declared}) AS given"
