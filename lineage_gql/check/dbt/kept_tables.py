"""Whether the head fits a table that dbt keeps between runs: an incremental model's, a snapshot's or a seed's."""

import re
from collections.abc import Collection, Iterator, Mapping
from enum import Enum, auto
from typing import NamedTuple

from sqlglot import Dialect
from sqlglot.dialects import DuckDB

from lineage_gql.check.dbt import contracts, edits
from lineage_gql.check.dbt.column_types import Retype, seed_types
from lineage_gql.check.dbt.effects import Effects
from lineage_gql.check.dbt.versions import PullRequest
from lineage_gql.check.verdict import ChangeKind
from lineage_gql.importers.dbt import building
from lineage_gql.importers.dbt.artifacts import Entry
from lineage_gql.sql.query.type_inference import Guess
from lineage_gql.sql.types import Kind, can_be_assigned, differ_in_family, family, kind_named, widens

_SELECTED_FROM_ITSELF = re.compile(r"(?is)\bselect\b((?:(?!\bselect\b).){0,500}?)\bfrom\s*\{\{-?\s*this\s*-?\}\}")
_THIS = re.compile(r"\bthis\b")
_ENDS_A_SUBQUERY = re.compile(r"(?i)(\s+(as\s+)?\w+)?\s*\)")
_PLAIN_STRATEGIES = (None, "default", "append", "delete+insert", "merge")
_UNTIL = "so it fails until a full refresh"


class Outcome(Enum):
    """What a run without a full refresh does."""

    FAILS = auto()
    MAY_FAIL = auto()
    KEEPS_OLD_SHAPE = auto()
    MAY_KEEP_OLD_SHAPE = auto()


class Misfit(NamedTuple):
    outcome: Outcome
    reason: str
    column: str | None = None  # that the table does not get


def misfits(pr: PullRequest, entry: Entry, effects: Effects, retypes: Mapping[str, Retype]) -> Iterator[Misfit]:
    """Yield each way in which an entry does not fit the table that its last run left."""
    old = pr.old(entry)
    if not old or old.relation != pr.relation(entry) or old.materialized in ("view", "ephemeral"):
        return
    if entry.resource_type == "snapshot":
        yield from _of_snapshot(old, entry, effects, retypes)
    elif entry.config.get("full_refresh") is True:
        return
    elif entry.resource_type == "seed":
        yield from _of_seed(pr, old, entry, effects, retypes)
        if effects.rows and not (entry.file_columns and (old.file_columns or pr.before(entry).names)):
            yield Misfit(Outcome.MAY_KEEP_OLD_SHAPE, "is a seed whose columns could not be compared")
    elif entry.materialized == "incremental":
        yield from _of_incremental(pr, entry, effects, retypes)
    elif entry.materialized == old.materialized and entry.materialized in building.KEEP_THEIR_QUERY:
        if any(change.kind is not ChangeKind.UNKNOWN for change in effects.own) or effects.reshaped or retypes:
            yield Misfit(Outcome.KEEPS_OLD_SHAPE, "keeps its old query until a full refresh")
        yield from map(_without, new_columns(effects))
    is_synced = entry.config.get("on_schema_change") == "sync_all_columns"
    if retypes and entry.materialized in ("seed", "incremental", "snapshot") and not is_synced:
        for reader in _new_contracts_below(pr, entry):
            yield Misfit(Outcome.MAY_FAIL, f"keeps its old types, which the contract of {reader.name} may not allow")


def _new_contracts_below(pr: PullRequest, kept: Entry) -> Iterator[Entry]:
    """Yield the models below a table whose contract is new or edited, and so may state the head's types."""
    below = {kept.unique_id}
    for entry in pr.in_order:
        if not below.isdisjoint(pr.reads[entry.unique_id]):
            below.add(entry.unique_id)
            old = pr.old(entry)
            if entry.has_enforced_contract and (old is None or contracts.is_edited(old, entry)):
                yield entry


def new_columns(effects: Effects) -> list[str]:
    renamed = [change.detail for change in effects.own if change.kind is ChangeKind.COLUMN_RENAMED and change.detail]
    return [*effects.gained, *renamed]


def _without(column: str) -> Misfit:
    return Misfit(Outcome.KEEPS_OLD_SHAPE, f"does not get the column {column} until a full refresh", column)


def _of_incremental(pr: PullRequest, model: Entry, effects: Effects, retypes: Mapping[str, Retype]) -> Iterator[Misfit]:
    dialect = pr.head.definitions.tables.dialect
    policy, gained = model.config.get("on_schema_change") or "ignore", new_columns(effects)
    if (effects.lost and policy in ("ignore", "fail")) or (gained and policy == "fail"):
        yield Misfit(Outcome.FAILS, f"is incremental and its columns change, {_UNTIL}")
    # Its query runs before dbt adds any column, and its keys are used after that.
    needed = building.words_in(_SELECTED_FROM_ITSELF.findall(model.raw_code or ""))
    needed |= building.merge_columns(model) if policy == "ignore" else set()
    for name in gained:
        if name in needed:
            yield Misfit(Outcome.FAILS, f"is incremental and needs the new column {name} in its own table, {_UNTIL}")
        if policy == "ignore":
            yield _without(name)
    for name, (old, new) in retypes.items():
        is_text = kind_named(new, dialect) is Kind.TEXT
        if policy == "sync_all_columns" and (is_text or name not in effects.across_families):
            continue  # dbt alters the column
        if name in effects.maybe_across_families:
            yield Misfit(Outcome.MAY_FAIL, f"is incremental, and {name} may no longer fit the type in its table")
        elif policy != "fail" and _stays_boolean(old, new, dialect) and not model.has_enforced_contract:
            outcome = Outcome.MAY_FAIL if _readers_may_need_new_types(pr, model) else Outcome.KEEPS_OLD_SHAPE
            yield Misfit(outcome, f"may keep {name} as a boolean until a full refresh")
        elif _stays_text(pr, model, old, new) and name not in needed | building.merge_columns(model):
            is_unsure = _may_use_own_column(model, name) or _readers_may_need_new_types(pr, model)
            outcome = Outcome.MAY_FAIL if is_unsure else Outcome.KEEPS_OLD_SHAPE
            yield Misfit(outcome, f"keeps {name} as text until a full refresh")
        elif name in effects.across_families:
            yield Misfit(Outcome.FAILS, f"is incremental and the type of {name} changes, {_UNTIL}")
        elif old and not is_text:  # dbt lengthens a text column by itself
            if policy == "fail":
                outcome = Outcome.MAY_FAIL if isinstance(new, Guess) else Outcome.FAILS
                yield Misfit(outcome, f"is incremental and the type of {name} changes, {_UNTIL}")
            elif not widens(new, old, dialect):
                yield Misfit(Outcome.KEEPS_OLD_SHAPE, f"keeps the old type of {name} until a full refresh")


def _stays_boolean(old: str | None, new: str | None, dialect: Dialect) -> bool:
    """DuckDB puts any whole number into a boolean column."""
    kinds = kind_named(old, dialect), kind_named(new, dialect)
    return isinstance(dialect, DuckDB) and kinds == (Kind.BOOLEAN, Kind.INTEGER)


def _stays_text(pr: PullRequest, model: Entry, old: str | None, new: str | None) -> bool:
    """DuckDB and PostgreSQL convert a number or a boolean that is inserted into a text column with room for it."""
    dialect, adapter = pr.head.definitions.tables.dialect, pr.artifacts.manifest.metadata.adapter_type
    has_room = adapter == "duckdb" or (
        adapter == "postgres" and not isinstance(old, Guess) and widens("text", old, dialect)
    )
    only_inserts = (
        (model.config.get("on_schema_change") or "ignore") in ("ignore", "append_new_columns")
        and model.config.get("incremental_strategy") in _PLAIN_STRATEGIES
        and not model.has_enforced_contract
    )
    return (
        has_room and only_inserts and family(old, dialect) == "text" and family(new, dialect) in ("number", "boolean")
    )


def _may_use_own_column(model: Entry, name: str) -> bool:
    """Say whether a setting, a macro or a join to `this` may hold a column of the old table against the new values."""
    code = model.raw_code or ""
    watermarks = [
        found
        for found in _SELECTED_FROM_ITSELF.finditer(code)
        if "*" not in found[1] and _ENDS_A_SUBQUERY.match(code, found.end())
    ]
    return (
        len(_THIS.findall(code)) > len(watermarks)
        or name in building.words_in([str(value) for value in model.config.values() if value])
        or any(not macro.startswith("macro.dbt.") for macro in model.depends_on.macros)
    )


def _readers_may_need_new_types(pr: PullRequest, model: Entry) -> bool:
    """Say whether anything that reads a model's table may count on the head's types.

    It may if it is new or edited, or if it also reads a changed table, whose columns have their new types at once.
    """
    below, changed = {model.unique_id}, set[str]()

    def mixes(parents: Collection[str]) -> bool:
        return not (below.isdisjoint(parents) or (changed - below).isdisjoint(parents))

    for entry in pr.in_order:
        key, parents, old = entry.unique_id, pr.reads[entry.unique_id], pr.old(entry)
        is_edited = old is None or any(edits.outward_differences(pr, old, entry)) or contracts.is_edited(old, entry)
        if old and not is_edited and entry is not model:
            is_edited = (
                edits.is_rewritten(pr, old, entry) if entry.has_sql else old.content_digest != entry.content_digest
            )
        if entry is model or not below.isdisjoint(parents):
            if is_edited or mixes(parents):
                return True
            below.add(key)
        elif is_edited or pr.effects.get(key, Effects()).retyped or not changed.isdisjoint(parents):
            changed.add(key)
    return any(
        mixes(test.depends_on.nodes) or (test.signature not in pr.base.tests and below & {*test.depends_on.nodes})
        for test in pr.artifacts.manifest.tests()
    )


def _of_seed(
    pr: PullRequest, old_seed: Entry, seed: Entry, effects: Effects, retypes: Mapping[str, Retype]
) -> Iterator[Misfit]:
    """dbt empties a seed's table and fills it again: by the columns' names, but on DuckDB by their places."""
    dialect = pr.head.definitions.tables.dialect
    loads_by_place = pr.artifacts.manifest.metadata.adapter_type == "duckdb"
    is_reordered = any(change.kind is ChangeKind.COLUMNS_REORDERED for change in effects.own)
    if loads_by_place and _is_renamed_in_place(old_seed, seed, dialect):
        yield from map(_without, new_columns(effects))
    elif loads_by_place and is_reordered:
        yield Misfit(Outcome.FAILS, "is a seed whose values would go into the wrong columns until a full refresh")
    elif new_columns(effects) or (loads_by_place and effects.lost):
        yield Misfit(Outcome.FAILS, "is a seed whose columns change, so it does not load until a full refresh")
    elif effects.lost:
        yield Misfit(Outcome.KEEPS_OLD_SHAPE, "keeps its old columns until a full refresh")
    is_edited = any(change.kind is ChangeKind.WHOLLY_CHANGED for change in effects.own)
    for name, (old, new) in retypes.items():
        if is_edited and differ_in_family(old, new, dialect) and kind_named(old, dialect) is not Kind.TEXT:
            yield Misfit(Outcome.FAILS, f"is a seed whose {name} no longer fits its column, {_UNTIL}")
        else:
            yield Misfit(Outcome.KEEPS_OLD_SHAPE, f"keeps the old type of {name} until a full refresh")


def _is_renamed_in_place(old: Entry, seed: Entry, dialect: Dialect) -> bool:
    """Say whether a seed has new headings over values that fit where they stand."""
    before, after = seed_types(old), seed_types(seed)
    if not (old.file_columns and seed.file_columns) or len(before) != len(after) or before.keys() == after.keys():
        return False
    return all(
        was == name or (name not in before and was not in after and can_be_assigned(after[name], before[was], dialect))
        for was, name in zip(before, after, strict=True)
    )


def _of_snapshot(old: Entry, snapshot: Entry, effects: Effects, retypes: Mapping[str, Retype]) -> Iterator[Misfit]:
    """A snapshot takes new columns by itself. No flag makes it anew, since that would lose its history."""
    until = "so it fails until you alter its table"
    for name in building.added_columns(snapshot):
        if old.resource_type == "snapshot" and name not in building.added_columns(old):
            yield Misfit(Outcome.FAILS, f"is a snapshot whose table lacks {name}, {until}")
    for name in retypes:
        if name in effects.across_families:
            yield Misfit(Outcome.FAILS, f"is a snapshot and the type of {name} changes, {until}")
        elif name in effects.maybe_across_families:
            yield Misfit(Outcome.MAY_FAIL, f"is a snapshot, and {name} may no longer fit the type in its table")
