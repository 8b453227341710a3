"""Why a model of the head would fail to build, where the base's did not. A new rule of dbt's own goes here."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import takewhile
from types import MappingProxyType

from lineage_gql.check.dbt.versions import PullRequest
from lineage_gql.importers.dbt import building, models
from lineage_gql.importers.dbt.artifacts import Entry
from lineage_gql.importers.dbt.definitions import Definitions
from lineage_gql.importers.dbt.models import ModelLineage
from lineage_gql.model.entities import Column
from lineage_gql.sql.operations import Unreadable
from lineage_gql.sql.query.findings import Failure
from lineage_gql.sql.query.relation import is_made_up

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


def missing_keys(pr: PullRequest, model: Entry) -> Iterator[str]:
    """Yield a reason for each column that a setting newly names, and that the model lacks."""
    adapter, old = pr.artifacts.manifest.metadata.adapter_type, pr.old(model)
    keys = building.key_columns(model, adapter)
    for name in sorted(keys.keys() - (building.key_columns(old, adapter) if old else {}).keys()):
        if (names := pr.after(model).names) and name not in names:
            yield f"has no column {name}, which its {keys[name]} names"
    for parent in pr.head.definitions.tables.parents(model):
        old_parent = pr.old(parent)
        was_filtered = building.batch_filter(old, old_parent) if old and old_parent else []
        for use in building.batch_filter(model, parent):
            for name in building.plain_names(use.source_column) if use not in was_filtered else ():
                if (names := pr.after(parent).names) and name not in names:
                    yield f"takes its batches by the event_time of {parent.name}, which has no column {name}"


def hidden_losses(pr: PullRequest, old: Entry, model: Entry) -> list[str]:
    """Return the columns that an edit takes from a model whose fingerprint does not list them, as a pivot's."""
    if pr.before(model).names and pr.after(model).names:
        return []
    teach_parents(old, pr.base.definitions)
    teach_parents(model, pr.head.definitions)
    try:
        before, after = pr.base.definitions.tables.analyse(old).result, pr.head.definitions.tables.analyse(model).result
    except Unreadable:
        return []
    if after.open_tables or (after.is_open and not before.is_open):  # any of them may still be there
        return []
    return [name for name, _ in before.columns if not is_made_up(name) and after.known(name) is None]
