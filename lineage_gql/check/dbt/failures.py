"""Why a model of the head would fail to build, where the base's did not. A new rule of dbt's own goes here."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import takewhile
from types import MappingProxyType

from lineage_gql.check.dbt.effects import Effects
from lineage_gql.check.dbt.versions import PullRequest
from lineage_gql.importers.dbt import building, models
from lineage_gql.importers.dbt.artifacts import Entry
from lineage_gql.importers.dbt.definitions import Definitions
from lineage_gql.importers.dbt.models import ModelLineage
from lineage_gql.model.entities import Column
from lineage_gql.model.names import TableName
from lineage_gql.sql.query.findings import Failure
from lineage_gql.sql.query.type_check import Typed, check_types
from lineage_gql.sql.types import differ_in_family, is_same_type

Kept = Mapping[str, Iterable[str]]  # columns that some entries are taken to have all the same, by unique_id

_NONE_KEPT: Kept = MappingProxyType({})
_RENAME_REPEATS = ("duckdb", "sqlite")  # where others refuse a table with two columns of one name


def lineage_of(model: Entry, definitions: Definitions, kept: Kept = _NONE_KEPT) -> ModelLineage:
    """Trace a model against the columns that its sources have in its own version, and any that they are to keep."""
    teach_parents(model, definitions, kept)
    return models.resolve(model, definitions.tables)


def teach_parents(reader: Entry, definitions: Definitions, kept: Kept = _NONE_KEPT) -> None:
    for parent in definitions.tables.parents(reader):
        names = definitions.of(parent).names
        columns = dict.fromkeys([*kept.get(parent.unique_id, ()), *names]) if names else {}
        definitions.tables.learn(parent, list(map(Column, columns)))


def binding_failures(pr: PullRequest, model: Entry, lineage: ModelLineage) -> list[Failure]:
    """Return the names and shapes that an engine would refuse."""
    failures = [failure for failure in lineage.failures if not _may_be_unlisted(pr, model, failure)]
    parents = [pr.effects[key] for key in model.depends_on.nodes if key in pr.effects]
    is_explained = all(any(failure.column in parent.lost for parent in parents) for failure in failures)
    if not is_explained and (old := pr.old(model)) and old.has_sql:
        pr.before(model)
        known = {failure.message for failure in lineage_of(old, pr.base.definitions).failures}
        return [failure for failure in failures if failure.message not in known]
    return failures


def _may_be_unlisted(pr: PullRequest, model: Entry, failure: Failure) -> bool:
    """Say whether the head itself vouches for a column that the base's catalog lacks, as of a source that has grown."""
    definitions, column = pr.head.definitions, failure.column or ""
    holders = set(pr.unlisted_columns.get(column, ()))
    for entry in takewhile(lambda entry: entry is not model, pr.in_order) if holders else ():
        if entry.has_sql and (parents := holders.intersection(entry.depends_on.nodes)):
            by_table = lineage_of(entry, definitions, {parent: [column] for parent in parents}).mappings
            if any(mapping.destination_column == column for mappings in by_table.values() for mapping in mappings):
                holders.add(entry.unique_id)
    read = filter(None, (definitions.meant_by(table, model) for table in failure.tables))
    return any(entry.unique_id in holders for entry in read)


def incremental_failures(pr: PullRequest, model: Entry, effects: Effects) -> Iterator[str]:
    """Yield the reasons why the model does not fit the table that its last run left."""
    old = pr.old(model)
    if old and old.materialized == model.materialized == "incremental":
        policy = model.config.get("on_schema_change") or "ignore"
        if (effects.lost and policy in ("ignore", "fail")) or (effects.gained and policy == "fail"):
            yield "is incremental and its columns change, so it fails until a full refresh"


def shape_failures(pr: PullRequest, model: Entry, lost: Iterable[str]) -> Iterator[str]:
    """Yield the reasons why dbt itself refuses the model's columns, even in a full refresh."""
    old, names = pr.old(model), pr.after(model).names
    if needed := sorted(building.named_in_settings(model).intersection(lost)):
        yield f"loses {needed[0]}, which its settings name"
    if names is None:
        return
    repeated = [name for name, count in Counter(names).items() if count > 1]
    was_repeated = old and old.has_sql and len(set(before := pr.before(model).names or ())) < len(before)
    allows_repeats = model.is_ephemeral or pr.artifacts.manifest.metadata.adapter_type in _RENAME_REPEATS
    if repeated and not (was_repeated or allows_repeats):
        yield f"has two columns called {repeated[0]}"
    if model.has_enforced_contract and model.columns:
        promised = {column.name.lower() for column in model.columns.values() if "." not in column.name}
        if differing := sorted(promised.symmetric_difference(names)):
            yield f"its columns and its enforced contract differ in {', '.join(differing)}"


def compare_types(pr: PullRequest, model: Entry, effects: Effects) -> list[Failure]:
    """Work out the types in both versions. Note the new ones in `effects`, and return the clashes that are new."""
    head, old = pr.head.definitions, pr.old(model)
    after = _typed(model, head, lambda entry: pr.effects.get(entry.unique_id, Effects()).new_types)
    if not (old and old.has_sql) or pr.before(model).fault:
        return after.clashes
    before = _typed(old, pr.base.definitions, lambda entry: {})
    former_names, dialect = head.former_names.get(model.unique_id, {}), head.tables.dialect
    listed = {column.name: column.type for column in pr.before(model).columns}
    for name, new_type in after.columns.items():
        old_name = former_names.get(name, name)
        inferred = before.columns.get(old_name)
        if differ_in_family(inferred or listed.get(old_name), new_type, dialect):
            effects.across_families.add(name)
        # An inferred size is a guess, so within a family it is compared only with another guess.
        if name in effects.across_families or not is_same_type(inferred or new_type, new_type, dialect):
            effects.new_types[name] = new_type
    known = {clash.message for clash in before.clashes}
    return [clash for clash in after.clashes if clash.message not in known]


def _typed(model: Entry, definitions: Definitions, new_types: Callable[[Entry], Mapping[str, str]]) -> Typed:
    def types_of(table: TableName) -> Mapping[str, str | None] | None:
        entry = definitions.meant_by(table, model)
        if entry is None or definitions.of(entry).names is None:
            return None
        types = {column.name: column.cast or column.type for column in definitions.of(entry).columns}
        return {**types, **new_types(entry)}

    tables = definitions.tables
    return tables.within_limits(model, lambda: check_types(tables.query(model), tables.dialect, types_of))
