"""One model's columns and column lineage, from its compiled SQL."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from lineage_gql.errors import some_of
from lineage_gql.importers.dbt import building
from lineage_gql.importers.dbt.artifacts import Entry
from lineage_gql.importers.dbt.tables import Tables
from lineage_gql.model.entities import Column, ColumnMapping
from lineage_gql.model.kinds import Binding
from lineage_gql.model.names import TableName
from lineage_gql.sql.operations import Unreadable
from lineage_gql.sql.query.analysis import mappings_by_table
from lineage_gql.sql.query.findings import Failure

_FILE = re.compile(r"/|\.(csv|tsv|json|jsonl|parquet|gz)$")  # DuckDB and Spark read a path as they do a table


class ModelLineage(NamedTuple):
    mappings: Mapping[TableName | str, list[ColumnMapping]]  # by the `node_key` of each table that the SQL reads
    fault: str | None = None  # why they may be incomplete
    undeclared: Sequence[TableName] = ()  # read without ref() or source()
    unread: Sequence[str] = ()  # dependencies that were used while compiling, in ways that left no trace
    failures: Sequence[Failure] = ()  # why an engine would refuse it

    @property
    def is_complete(self) -> bool:
        return self.fault is None and not self.unread

    def named_columns(self, table: TableName | str) -> list[str] | None:
        """Return the columns of a table that the model names, if it surely uses no others."""
        mappings = self.mappings.get(table, [])
        if self.fault or any(mapping.binding != Binding.NAMED for mapping in mappings):
            return None
        return sorted({mapping.source_column.lower() for mapping in mappings})


def resolve(model: Entry, tables: Tables) -> ModelLineage:
    """Work out a model's lineage, and teach `tables` its columns. Call it for the model's dependencies first."""
    try:
        lineage = tables.analyse(model)
    except Unreadable as error:
        return ModelLineage({}, str(error))

    found: dict[TableName | str, list[ColumnMapping]] = defaultdict(list)
    for table, mappings in mappings_by_table(lineage, building.star_binding(model)).items():
        for key in _node_keys(table, model, tables):
            found[key] += mappings
    reads_itself = model.node_key in found
    parents = tables.parents(model)
    declared = {parent.node_key for parent in parents}
    read_back = found.get(model.node_key, [])
    if model.node_key not in declared:  # as it is where a source names the model's own table
        found.pop(model.node_key, None)

    built = {key: building.as_built(model, mappings, read_back) for key, mappings in found.items()}
    for parent in parents:
        if parent.node_key in built:
            built[parent.node_key] += building.batch_filter(model, parent)
    unexplained = _learn_columns(model, lineage.result.names, tables) if lineage.result.names else []
    faults = [*lineage.doubts, building.unseen_sql(model, reads_itself)]
    if unexplained:
        faults.append(f"the catalog has columns that its SQL does not make: {some_of(unexplained)}")
    faults += [f"it reads the file {table.table}" for table in lineage.tables if not _node_keys(table, model, tables)]
    return ModelLineage(
        built,
        fault=next(filter(None, faults), None),
        undeclared=[key for key in built if key not in declared and isinstance(key, TableName)],
        unread=[parent.unique_id for parent in parents if parent.node_key not in built],
        failures=lineage.failures,
    )


def _node_keys(table: TableName, model: Entry, tables: Tables) -> list[TableName | str]:
    """Return what a name may mean in the project, or else the table outside it. A file gets no node."""
    if meant := tables.meant_by(table, model):
        return list(dict.fromkeys(entry.node_key for entry in meant))
    return [] if _FILE.search(table.table) else [model.placed(table)]


def _learn_columns(model: Entry, made: list[str], tables: Tables) -> list[str]:
    """Join the SQL's columns to the catalog's, which may be older or newer. Return those that only the catalog has."""
    catalogued = {column.name.lower(): column for column in tables.catalog.columns(model)}
    added = [name for name in building.added_columns(model) if name in catalogued or not catalogued]
    explained = dict.fromkeys(filter(None, [*made, *added]))
    tables.learn(model, [catalogued.get(name) or Column(name) for name in dict.fromkeys([*explained, *catalogued])])
    return [name for name in catalogued if name not in explained and name.partition(".")[0] not in explained]
