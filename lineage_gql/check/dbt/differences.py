"""How two definitions of one model differ."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lineage_gql.check.verdict import ChangeKind
from lineage_gql.importers.dbt.definitions import Definition
from lineage_gql.model.entities import ANY_COLUMN
from lineage_gql.sql.comparison import ColumnChange, ColumnDefinition, compare_columns

_ORDER = {
    **dict.fromkeys([ColumnChange.REMOVED, ColumnChange.RENAMED], 0),
    ColumnChange.ADDED: 1,
    **dict.fromkeys([ColumnChange.RETYPED, ColumnChange.LOGIC_CHANGED, ColumnChange.REORDERED], 2),
}


class Difference(NamedTuple):
    kind: ChangeKind
    column: str | None = None
    detail: str | None = None


def differences(before: Definition, after: Definition, listed_before: Sequence[str] = ()) -> Iterator[Difference]:
    """Compare two definitions. `listed_before` has the catalog's columns, which a * over unknown ones stood for."""
    # A catalog may be older than the code, so its types are left out. Types are followed through the queries instead.
    old, new = ({column.name: column._replace(type=None) for column in side.columns} for side in (before, after))
    old_star, new_star = old.pop(ANY_COLUMN, None), new.pop(ANY_COLUMN, None)
    if old_star != new_star:
        yield Difference(ChangeKind.UNKNOWN, detail="it changes a * over columns that are not known")
    if old_star and not new_star:
        old |= {name: ColumnDefinition(name) for name in listed_before if name not in old}
    may_be_in_star = new_star and not old_star
    if may_be_in_star:
        old = {name: column for name, column in old.items() if name in new}
    for kind, column, detail in sorted(compare_columns(old.values(), new.values()), key=lambda d: _ORDER[d.kind]):
        yield Difference(ChangeKind(kind), column, detail)
    if before.rows != after.rows:
        yield Difference(ChangeKind.ROW_LOGIC_CHANGED)


def former_names(found: Sequence[Difference]) -> dict[str, str]:
    """Return the old name of each renamed column, by its new one."""
    return {new: old for kind, old, new in found if kind is ChangeKind.COLUMN_RENAMED and old and new}
