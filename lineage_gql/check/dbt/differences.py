"""How two definitions of one model differ."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lineage_gql.check.verdict import ChangeKind
from lineage_gql.importers.dbt.definitions import ColumnDefinition, Definition
from lineage_gql.model.entities import ANY_COLUMN


class Difference(NamedTuple):
    kind: ChangeKind
    column: str | None = None
    detail: str | None = None


def differences(before: Definition, after: Definition, listed_before: Sequence[str] = ()) -> Iterator[Difference]:
    """Compare two definitions. `listed_before` has the catalog's columns, which a * over unknown ones stood for."""
    old = {column.name: column for column in before.columns}
    new = {column.name: column for column in after.columns}
    old_star, new_star = old.pop(ANY_COLUMN, None), new.pop(ANY_COLUMN, None)
    if old_star != new_star:
        yield Difference(ChangeKind.UNKNOWN, detail="it changes a * over columns that are not known")
    if old_star and not new_star:
        old |= {name: ColumnDefinition(name) for name in listed_before if name not in old}
    removed = [] if new_star and not old_star else [column for name, column in old.items() if name not in new]
    yield from _removed_and_added(removed, [column for name, column in new.items() if name not in old])

    kept = [name for name in old if name in new]
    for name in kept:
        if old[name].digest and old[name].digest != new[name].digest:
            yield _recomputed(old[name], new[name])
    if kept != [name for name in new if name in old]:
        yield Difference(ChangeKind.COLUMNS_REORDERED)
    if before.rows != after.rows:
        yield Difference(ChangeKind.ROW_LOGIC_CHANGED)


def former_names(found: Sequence[Difference]) -> dict[str, str]:
    """Return the old name of each renamed column, by its new one."""
    return {new: old for kind, old, new in found if kind is ChangeKind.COLUMN_RENAMED and old and new}


def _removed_and_added(removed: list[ColumnDefinition], added: list[ColumnDefinition]) -> Iterator[Difference]:
    """Take a column that is computed as a removed one was for its new name."""
    added_by_digest: dict[str | None, list[str]] = defaultdict(list)
    for column in added:
        added_by_digest[column.digest].append(column.name)
    for column in removed:
        if column.digest and added_by_digest[column.digest]:
            yield Difference(ChangeKind.COLUMN_RENAMED, column.name, added_by_digest[column.digest].pop(0))
        else:
            yield Difference(ChangeKind.COLUMN_REMOVED, column.name)
    for column in added:
        if column.name in added_by_digest[column.digest]:
            yield Difference(ChangeKind.COLUMN_ADDED, column.name)


def _recomputed(old: ColumnDefinition, new: ColumnDefinition) -> Difference:
    if old.cast != new.cast and (old.uncast or old.digest) == (new.uncast or new.digest):
        return Difference(ChangeKind.COLUMN_RETYPED, old.name, new.cast)
    return Difference(ChangeKind.COLUMN_LOGIC_CHANGED, old.name)
