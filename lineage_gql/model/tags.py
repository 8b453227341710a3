"""Columns' tags: which a column has, how a mapping passes them on, and which column keeps them after a rename."""

from collections.abc import Collection, Iterable, Sequence
from difflib import SequenceMatcher

from lineage_gql.mcon import RELATION_TYPES
from lineage_gql.model.entities import Column, ColumnMapping
from lineage_gql.model.kinds import ColumnRole, FlowKind, Transformation
from lineage_gql.model.node_types import JOB, SQL_NODES, TASK

_DENIALS = ("false", "no")
_STRONGEST_FIRST = list(FlowKind)
_VEILS = {Transformation.HASH: FlowKind.HASH, Transformation.COUNT: FlowKind.COUNT}
_SHOW_NOTHING = {*RELATION_TYPES, *SQL_NODES, JOB, TASK}


def has_tag(column: Column, wanted: str) -> bool:
    """Match a tag, an OpenLineage tag's key, or a key of dbt's meta, unless its value denies it."""
    for tag in [*column.tags, *(f"{fact.property_name}={fact.property_value or ''}" for fact in column.meta)]:
        key, _, value = tag.lower().partition("=")
        if wanted == tag.lower() or (wanted == key and value not in _DENIALS):
            return True
    return False


def tags_of(column: Column, wanted: Collection[str] = ()) -> list[str]:
    """Return a column's tags, with each key of its meta that is set to true, and those of `wanted` that it has."""
    flags = [fact.property_name for fact in column.meta if (fact.property_value or "").lower() in ("true", "yes")]
    given = [tag for tag in column.tags if tag.lower().partition("=")[2] not in _DENIALS]
    return list(dict.fromkeys([*given, *flags, *(tag for tag in wanted if has_tag(column, tag))]))


def may_show_columns(object_type: str, mappings: Iterable[ColumnMapping]) -> bool:
    """Say whether a reader, such as a dashboard, takes columns without saying into what."""
    return object_type not in _SHOW_NOTHING and not any(mapping.destination_column for mapping in mappings)


def flow_through(mapping: ColumnMapping, may_be_shown: bool = False) -> FlowKind | None:
    """Return how a mapping passes data on. One that only names the column passes none."""
    if mapping.role is ColumnRole.VALUE:
        return FlowKind.COPY if mapping.is_copy else _VEILS.get(mapping.how, FlowKind.EXPRESSION)
    if mapping.role is ColumnRole.ROWS:
        return FlowKind.READ if may_be_shown else FlowKind.INDIRECT
    return None


def strength(kind: FlowKind) -> int:
    """Return its rank, in which 0 is the strongest. A route is as strong as its weakest step."""
    return _STRONGEST_FIRST.index(kind)


def renamed_columns(before: Sequence[Column], after: Sequence[Column]) -> dict[str, str]:
    """Pair, in lower case, each column that went with a new one in its very place, unless their types differ.

    A list of columns does not show a rename. To take a drop and an add for one errs towards too many tags.
    """
    old, new = ([column.name.lower() for column in columns] for columns in (before, after))
    renames = {}
    for change, start, end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if change == "replace":
            went = [column for column in before[start:end] if column.name.lower() not in new]
            came = [column for column in after[new_start:new_end] if column.name.lower() not in old]
            for column in went:
                if heir := next(
                    (one for one in came if None in (one.type, column.type) or one.type == column.type), None
                ):
                    renames[column.name.lower()] = heir.name.lower()
                    came = came[came.index(heir) + 1 :]
    return renames
