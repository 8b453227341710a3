"""The one writer of the graph's tables. Every change to the graph arrives here as an (old, new) pair of rows.

A row whose meaning changes is first copied to its table's past, and then stamped with this commit's number.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple, TypeVar

from lineage_gql import mcon
from lineage_gql.model.columnar import chunks
from lineage_gql.model.entities import Account
from lineage_gql.model.expiry import HIDING
from lineage_gql.model.facts import DECLARING_KINDS, FACT_TYPES, FactKind, FactRow
from lineage_gql.model.history import STILL_STANDS
from lineage_gql.repository import lookup_keys
from lineage_gql.repository.drivers.session import Row
from lineage_gql.repository.layout import column_names, given_rows, past_of, primary_key
from lineage_gql.repository.pacing import Overlap
from lineage_gql.repository.reading.visible import hidden, hiding_of, is_live
from lineage_gql.repository.rows import (
    TABLE_OF,
    EdgeClaimKey,
    EdgeRow,
    GraphRow,
    MappingsRow,
    NodeClaimRow,
    NodeRow,
    OutputMappingsRow,
    Version,
)
from lineage_gql.repository.writing.transaction import ROWS_AT_ONCE, THIS_COMMIT, Transaction

_NODE_IDENTITY = ("account_id", "resource_id", "object_type", "object_id", "uuid", "id_key")
_NODE_STANDING = ("expire_at", "merged_into")
_NODE_DESCRIPTION = ("name", "table_type", "name_key", "search_text")
_NODE_COLUMNS = ("id", *_NODE_IDENTITY, *_NODE_STANDING, *_NODE_DESCRIPTION)
_IS_CHANGE = "is_change smallint"  # ends each given row: 0 for a renewal, which keeps its `since`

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


_Statement = tuple[str, Sequence[Row]]  # with the rows that it is given


async def save_changes(session: Transaction, account: Account, changes: Changes) -> None:
    """Store the changes, in one statement for each table and kind of change while they are few."""
    async with Overlap() as saving:
        for sql, rows in _statements(session, account, changes):
            if rows:
                save = partial(session.fetch, sql, given=rows, account=account.key)
                await saving.start(save, in_background=len(rows) == ROWS_AT_ONCE)


async def toggle_hidden(
    session: Transaction, account: Account, nodes: Sequence[int], edges: Sequence[EdgeClaimKey]
) -> None:
    """Hide those of the rows that are shown, and show those that are hidden. Other changes leave that as it is."""
    session.changed_nodes.update(nodes, (destination for _, destination, _, _ in edges))
    keys: dict[str, Sequence[Row]] = {"nodes": [(key,) for key in nodes], "edges": edges}
    for table, rows in keys.items():
        for chunk in chunks(rows, ROWS_AT_ONCE):
            for sql in (_keep_past(table), _toggle_hidden(table)):
                await session.fetch(sql, given=chunk, account=account.key)


async def save_versions(session: Transaction, account: Account, versions: Sequence[Version[GraphRow]]) -> None:
    """Store rows of one table with the commits that they had elsewhere, in an account that has no history."""
    row_type = type(versions[0].row)
    table, columns = TABLE_OF[row_type], _NODE_COLUMNS if row_type is NodeRow else row_type._fields
    owner = {} if row_type is NodeRow else {"account_id": account.key}
    standing, replaced = [], []
    for since, until, row in versions:
        values = _node_values(account, row) if isinstance(row, NodeRow) else row
        if until == STILL_STANDS:
            standing.append((*values, since))
        else:
            replaced.append((*values, since, until, *owner.values()))
    await session.fetch(_copy_in(table, (*columns, "since")), given=standing)
    await session.fetch(_copy_in(past_of(table), (*columns, "since", "until", *owner)), given=replaced)


def _statements(session: Transaction, account: Account, changes: Changes) -> Iterator[_Statement]:
    yield from _row_statements(session, EdgeRow, changes.edges)
    yield from _row_statements(session, MappingsRow, changes.mappings)
    yield from _row_statements(session, OutputMappingsRow, changes.output_mappings)
    yield from _row_statements(session, FactRow, changes.facts)
    yield from _node_statements(session, account, changes.nodes)
    yield from _row_statements(session, NodeClaimRow, changes.node_claims)


def _row_statements(
    session: Transaction, row_type: type[GraphRow], changes: Iterable[Change[GraphRow]]
) -> Iterator[_Statement]:
    table = TABLE_OF[row_type]
    for chunk in chunks(changes, ROWS_AT_ONCE):
        replaced, flags = _note_changes(session, chunk)
        yield _keep_past(table), replaced
        written = [(*new, is_change) for (_, new), is_change in zip(chunk, flags, strict=True) if new]
        yield _upsert(table, row_type._fields), written
        yield _delete(table), [old.key for old, new in chunk if old and not new]


def _node_statements(
    session: Transaction, account: Account, changes: Iterable[Change[NodeRow]]
) -> Iterator[_Statement]:
    """Update only the columns that changed, so that a renewal leaves the search indexes alone."""
    for chunk in chunks(changes, ROWS_AT_ONCE):
        replaced, flags = _note_changes(session, chunk)
        yield _keep_past("nodes"), replaced
        added = [(*_node_values(account, new), 1) for old, new in chunk if new and not old]
        yield _insert("nodes", _NODE_COLUMNS), added
        edited = [(old, new, flag) for (old, new), flag in zip(chunk, flags, strict=True) if old and new]
        yield _update_nodes(_NODE_STANDING), [(new.id, *_standing(new), flag) for _, new, flag in edited]
        renamed = [new for old, new, _ in edited if (old.name, old.table_type) != (new.name, new.table_type)]
        yield _update_nodes(_NODE_DESCRIPTION), [(new.id, *_description(new), 1) for new in renamed]
        yield _delete("nodes"), [old.key for old, new in chunk if old and not new]


def _note_changes(session: Transaction, changes: Sequence[Change[GraphRow]]) -> tuple[list[Row], list[int]]:
    """Tell the commit which nodes change. Return the keys of the rows that become past, and each pair's `is_change`."""
    replaced: list[Row] = []
    flags = []
    for old, new in changes:
        is_change = changes_meaning(old, new, session.began)
        flags.append(int(is_change))
        if is_change and (row := old or new):
            session.changed_nodes.add(row.node_id)
            if old:
                replaced.append(old.key)
            if isinstance(old, FactRow) and (old.kind == FactKind.COLUMNS or (not new and old.kind in DECLARING_KINDS)):
                session.redeclared_nodes.add(old.node_id)
    return replaced, flags


def _node_values(account: Account, node: NodeRow) -> Row:
    uuid = mcon.node_id(mcon.mint(account.uuid, node.resource_uuid, node.object_type, node.object_id))
    id_key = lookup_keys.id_key(node.object_type, node.object_id)
    identity = account.key, node.resource_id, node.object_type, node.object_id, uuid, id_key
    return node.id, *identity, *_standing(node), *_description(node)


def _standing(node: NodeRow) -> Row:
    return node.expire_at, node.merged_into


def _description(node: NodeRow) -> Row:
    search_text = lookup_keys.search_text(node.object_id, node.name)
    return node.name, node.table_type, lookup_keys.name_key(node.name), search_text


@cache
def _keep_past(table: str) -> str:
    """Return a statement that copies rows by their keys. No read has seen one that this very commit wrote."""
    key, columns = primary_key(table), [name for name in column_names(table) if name != "account_id"]
    same_key = " AND ".join(f"stored.{name} = given.{name}" for name in key)
    return f"""INSERT INTO {past_of(table)} ({", ".join(columns)}, until, account_id)
        SELECT {", ".join(f"stored.{name}" for name in columns)}, {THIS_COMMIT}, :account
        FROM {given_rows(table, key)} JOIN_IN_ORDER {table} stored ON {same_key} WHERE stored.since < {THIS_COMMIT}"""


@cache
def _insert(table: str, columns: tuple[str, ...]) -> str:
    listed = ", ".join(columns)
    return f"""INSERT INTO {table} ({listed}, since)
        SELECT {listed}, is_change * {THIS_COMMIT} FROM {given_rows(table, columns, _IS_CHANGE)}"""


@cache
def _upsert(table: str, columns: tuple[str, ...]) -> str:
    key = primary_key(table)
    assignments = ", ".join(_assignment(table, name, "excluded") for name in columns if name not in key)
    # SQLite needs the WHERE to tell ON CONFLICT from a join's ON.
    return f"""{_insert(table, columns)} WHERE true ON CONFLICT ({", ".join(key)})
        DO UPDATE SET {assignments}, since = coalesce(nullif(excluded.since, 0), {table}.since)"""


@cache
def _update_nodes(columns: tuple[str, ...]) -> str:
    """Return a statement whose rows hold the node's key, these columns and `is_change`."""
    assignments = ", ".join(_assignment("nodes", name, "given") for name in columns)
    return f"""UPDATE nodes SET {assignments}, since = CASE given.is_change WHEN 1 THEN {THIS_COMMIT} ELSE since END
        FROM {given_rows("nodes", ("id", *columns), _IS_CHANGE)} WHERE nodes.id = given.id"""


def _assignment(table: str, column: str, new_row: str) -> str:
    stays_hidden = column == "expire_at" and table in ("nodes", "edges")
    return f"{column} = {new_row}.{column}" + (f" - {hiding_of(table)}" if stays_hidden else "")


@cache
def _toggle_hidden(table: str) -> str:
    key = primary_key(table)
    return f"""UPDATE {table} SET since = {THIS_COMMIT},
            expire_at = expire_at + CASE WHEN {hidden(table)} THEN {HIDING} ELSE -{HIDING} END
        WHERE ({", ".join(key)}) IN (SELECT * FROM {given_rows(table, key)})"""


@cache
def _delete(table: str) -> str:
    key = primary_key(table)
    return f"DELETE FROM {table} WHERE ({', '.join(key)}) IN (SELECT * FROM {given_rows(table, key)})"


@cache
def _copy_in(table: str, columns: tuple[str, ...]) -> str:
    return f"""INSERT INTO {table} ({", ".join(columns)})
        SELECT * FROM {given_rows(table, columns)} WHERE true ON CONFLICT DO NOTHING"""


def changes_meaning(old: GraphRow | None, new: GraphRow | None, now: int) -> bool:
    """Say whether a read of some moment could tell the two versions of a row apart, other than by their times."""
    if isinstance(row := old or new, FactRow) and not FACT_TYPES[row.kind].has_history:
        return False
    if isinstance(old, FactRow) and isinstance(new, FactRow) and old.value != new.value:
        meaning = FACT_TYPES[old.kind].meaning
        return meaning(old.value) != meaning(new.value) or old._replace(value=new.value) != new
    if isinstance(old, FactRow) and isinstance(new, FactRow) and old.kind != FactKind.PROPERTY:
        return old._replace(revision=new.revision) != new  # a live catalog that gets back on top says nothing new
    if isinstance(old, NodeClaimRow | EdgeRow) and isinstance(new, NodeClaimRow | EdgeRow):
        return old.meaning != new.meaning or not (old.term == new.term or (is_live(old, now) and is_live(new, now)))
    if isinstance(old, NodeRow) and isinstance(new, NodeRow) and is_live(old, now) and is_live(new, now):
        return old._replace(expire_at=new.expire_at) != new
    return old != new
