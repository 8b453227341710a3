"""How a node, its code or an edge differs from itself a turn earlier."""

import difflib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import yaml

from lineage_gql.errors import BadInput
from lineage_gql.graph.mappings import parse_mappings
from lineage_gql.history.columns import column_differences
from lineage_gql.history.timeline import Difference, Turn
from lineage_gql.importers.dbt.artifacts import Entry
from lineage_gql.importers.dbt.records import Record, read_record, settings_of
from lineage_gql.importers.dbt.uncompiled import DEFINITION
from lineage_gql.importers.dbt.yaml_definitions import definition_of, edited_fields, is_at_hand
from lineage_gql.model.details import KINDS_OF_COLUMNS, column_tags_in, owners_in
from lineage_gql.model.entities import ANY_COLUMN, ColumnMapping
from lineage_gql.model.expiry import is_hidden
from lineage_gql.model.facts import LASTING_KINDS, FactKind, FactRow
from lineage_gql.model.kinds import LineageChangeKind as Kind
from lineage_gql.model.node_types import BI_TYPES
from lineage_gql.repository.reading.visible import is_live
from lineage_gql.repository.rows import EdgeRow, GraphRow, MappingsRow, NodeClaimRow, NodeRow, OutputMappingsRow
from lineage_gql.sql.comparison import ColumnChange, compare_columns
from lineage_gql.sql.layout import is_reformatted

WATCHED_FACTS = (FactKind.PROPERTY, FactKind.OWNER, *KINDS_OF_COLUMNS, FactKind.DEFINITION, FactKind.SQL)
_MOST_LINES_MATCHED = 5000  # past these, matching lines could take minutes, so the whole stretch is shown as replaced
_LINES_OF_CONTEXT = 3


class NodeState(NamedTuple):
    row: NodeRow | None
    is_live: bool
    facts: list[FactRow]  # those that count, the latest word first

    def of_kind(self, *kinds: FactKind) -> list[FactRow]:
        return [fact for fact in self.facts if fact.kind in kinds]

    @property
    def owners(self) -> list[str]:
        return sorted({owner for fact in self.facts for owner in owners_in(fact.kind, fact.name, fact.value)})

    @property
    def tags(self) -> dict[str, set[str]]:
        """Return the tags by column, and the node's own under "". A property with a value, such as a count, is none."""
        shown = {fact.name: fact.value for fact in reversed(self.of_kind(FactKind.PROPERTY))}
        return {
            **column_tags_in(self.facts),
            "": {name for name, value in shown.items() if value in (None, "", "true")},
        }


def node_state(rows: Iterable[GraphRow], now: int) -> NodeState:
    standing = list(rows)
    node = next((row for row in standing if isinstance(row, NodeRow)), None)
    claimants = {row.producer_id for row in standing if isinstance(row, NodeClaimRow) and is_live(row, now)}
    facts = [row for row in standing if isinstance(row, FactRow)]
    counted = [fact for fact in facts if fact.kind in LASTING_KINDS or fact.producer_id in claimants]
    counted.sort(key=lambda fact: (-fact.revision, fact.value or "", fact.key))
    return NodeState(node, node is not None and is_live(node, now), counted)


def node_differences(turn: Turn[NodeState], producers: Mapping[int, str]) -> Iterator[Difference]:
    before, after = turn.before, turn.after
    if before.is_live and after.is_live:
        if before.facts != after.facts:
            was, now = (state.of_kind(FactKind.DEFINITION, FactKind.SQL) for state in (before, after))
            yield from _code_differences(was, now, is_sql=not (after.row and after.row.object_type in BI_TYPES))
            yield from column_differences(before.of_kind(FactKind.COLUMNS), after.of_kind(FactKind.COLUMNS), producers)
            yield from _owner_differences(before.owners, after.owners)
            yield from _tag_differences(before, after)
    elif after.is_live:
        yield Difference(Kind.NODE_ADDED, "came back" if before.row else "was added")
    elif before.is_live and turn.commit is None:
        yield Difference(Kind.NODE_LAPSED, "expired")
    elif before.is_live and after.row and is_hidden(after.row.expire_at):
        yield Difference(Kind.NODE_REMOVED, "was hidden by a rule")
    elif before.is_live:
        how = "deleted" if after.row is None else "merged into another node" if after.row.merged_into else "retired"
        yield Difference(Kind.NODE_REMOVED, f"was {how}")


def _owner_differences(before: list[str], after: list[str]) -> Iterator[Difference]:
    if before != after:
        was, now = ", ".join(before), ", ".join(after)
        summary = f"passed from {was or 'nobody'} to {now or 'nobody'}"
        yield Difference(Kind.OWNERS_CHANGED, summary, before=was or None, after=now or None)


def _tag_differences(before: NodeState, after: NodeState) -> Iterator[Difference]:
    old, new = before.tags, after.tags
    for column in sorted(old.keys() | new.keys()):
        was, now = old.get(column, set()), new.get(column, set())
        if was != now:
            news = [
                f"{verb} the tag {tag}"
                for verb, tags in (("lost", was - now), ("got", now - was))
                for tag in sorted(tags)
            ]
            summary = " and ".join(news) + (f" on {column}" if column else "")
            had, has = (", ".join(sorted(tags)) or None for tags in (was, now))
            yield Difference(Kind.TAGS_CHANGED, summary, column or None, had, has, columns={column} if column else None)


def _code_differences(before: Sequence[FactRow], after: Sequence[FactRow], is_sql: bool) -> Iterator[Difference]:
    """Compare what each producer said with what it says now. A first word, or a last, has nothing to compare with."""
    earlier = {fact.key: fact.value for fact in before}
    for fact in after:
        old, new = earlier.get(fact.key), fact.value
        if not old or not new or old == new:
            continue
        if fact.kind == FactKind.SQL:
            if not is_sql:  # a BI tool's definition, which its importer has already rid of cosmetics
                yield _code_change("changed its definition", old, new)
            elif old.split() != new.split() and not is_reformatted(old, new):
                yield _code_change("changed its SQL", old, new)
            continue
        try:
            yield from _of_dbt_entry(read_record(old), read_record(new))
        except BadInput:
            yield _code_change("changed in a way that cannot be read")


def _of_dbt_entry(old: Record, new: Record) -> Iterator[Difference]:
    was, now = old.entry, new.entry
    settings = settings_of(was), settings_of(now)
    if changed := sorted(name for name in settings[0] | settings[1] if settings[0].get(name) != settings[1].get(name)):
        yield _code_change(f"changed its settings: {', '.join(changed)}")
    if was.resource_type == "seed" and was.checksum.get("checksum") != now.checksum.get("checksum"):
        yield _code_change("changed its data")
    codes = was.compiled_code or "", now.compiled_code or ""
    if all(codes) and codes[0] != codes[1] and (meaning := _of_compiled_code(old, new, *codes)):
        yield meaning
    elif (was.raw_code or "").split() != (now.raw_code or "").split() and was.raw_code and now.raw_code:
        yield _code_change("changed its code", was.raw_code, now.raw_code)
    elif old.macros != new.macros and was.hides_code and now.hides_code:
        yield _code_change("calls a macro that changed")
    elif was.digests and now.digests and was.digests.get(DEFINITION) != now.digests.get(DEFINITION):
        yield from _of_yaml_definition(was, now)


def _of_yaml_definition(was: Entry, now: Entry) -> Iterator[Difference]:
    if not (is_at_hand(was) and is_at_hand(now)):
        yield _code_change("changed its definition")
        return
    texts = [yaml.safe_dump(definition_of(entry) | {"depends_on": entry.depends_on.nodes}) for entry in (was, now)]
    if (fields := edited_fields(was, now)) is None:
        yield _code_change("changed its definition", *texts)
    elif fields:  # and they have not just changed places
        yield _code_change(f"changed its definition of {', '.join(fields)}", *texts)._replace(columns=set(fields))


def _of_compiled_code(old: Record, new: Record, *codes: str) -> Difference | None:
    """Say what an edit does by the query's fingerprints, or return None if it only changes how the SQL is written."""
    was, now = old.definition, new.definition
    if not (was and now and was.rows and now.rows):
        return _code_change("changed its SQL", *codes)
    if was.rows != now.rows:
        return _code_change("changed which rows it has", *codes)
    before, after = ([column._replace(type=None) for column in side.columns] for side in (was, now))
    found = list(compare_columns(before, after))
    new_names = [detail for kind, _, detail in found if kind is ColumnChange.RENAMED]
    changed = [name for name in (*(difference.column for difference in found), *new_names) if name]
    if ANY_COLUMN in changed:
        return _code_change("changed its SQL", *codes)
    if not changed:
        return _code_change("changed the order of its columns", *codes) if found else None
    return _code_change(f"changed its SQL for {', '.join(changed)}", *codes)._replace(columns=set(changed))


def _code_change(summary: str, before: str = "", after: str = "") -> Difference:
    return Difference(Kind.LOGIC_CHANGED, summary, diff=_diff(before.splitlines(), after.splitlines()))


def _diff(before: list[str], after: list[str]) -> str | None:
    if len(before) + len(after) > _MOST_LINES_MATCHED:
        header = f"@@ -1,{len(before)} +1,{len(after)} @@"
        return "\n".join([header, *(f"-{line}" for line in before), *(f"+{line}" for line in after)])
    lines = list(difflib.unified_diff(before, after, n=_LINES_OF_CONTEXT, lineterm=""))
    return "\n".join(lines[2:]) or None  # the first two name files


class EdgeState(NamedTuple):
    is_live: bool
    mappings: frozenset[str]  # of each live claim, as they are stored


def edge_state(rows: Iterable[GraphRow], now: int) -> EdgeState:
    standing = list(rows)
    claimants = {row.producer_id for row in standing if isinstance(row, EdgeRow) and is_live(row, now)}
    mappings = (row.mappings for row in standing if isinstance(row, MappingsRow) and row.producer_id in claimants)
    return EdgeState(bool(claimants), frozenset(mappings))


def output_state(rows: Iterable[GraphRow], now: int) -> EdgeState:
    """Return what a job's input feeds one output with."""
    mappings = frozenset(row.mappings for row in rows if isinstance(row, OutputMappingsRow))
    return EdgeState(bool(mappings), mappings)


def edge_differences(turn: Turn[EdgeState]) -> Iterator[Difference]:
    if turn.after.is_live and not turn.before.is_live:
        yield Difference(Kind.EDGE_ADDED, "now reads {source}")
    elif turn.before.is_live and not turn.after.is_live:
        if turn.commit:
            yield Difference(Kind.EDGE_REMOVED, "no longer reads {source}")
        else:
            yield Difference(Kind.EDGE_LAPSED, "has not been said to read {source} for so long that the edge expired")
    else:
        yield from mapping_differences(turn)


def mapping_differences(turn: Turn[EdgeState]) -> Iterator[Difference]:
    if not (turn.before.is_live and turn.after.is_live) or turn.before == turn.after:
        return
    old, new = ({m for stored in state.mappings for m in parse_mappings(stored)} for state in (turn.before, turn.after))
    if changed := old ^ new:
        lines = [*sorted(f"-{_in_words(m)}" for m in old - new), *sorted(f"+{_in_words(m)}" for m in new - old)]
        yield Difference(
            Kind.MAPPINGS_CHANGED,
            "uses the columns of {source} differently",
            diff="\n".join(lines),
            columns=_named(mapping.destination_column for mapping in changed),
            source_columns=_named(mapping.source_column for mapping in changed),
        )


def _named(columns: Iterable[str | None]) -> set[str] | None:
    """Return the columns in lower case, or None if one of them stands for all."""
    names = {(column or ANY_COLUMN).lower() for column in columns}
    return None if any(name.endswith(ANY_COLUMN) for name in names) else names


def _in_words(mapping: ColumnMapping) -> str:
    return f"{mapping.source_column} > {mapping.destination_column or '(rows)'} ({mapping.transformation})"
