"""What a query of a migration gives, and whether it can run, on the tables as they stand."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlglot import Dialect, exp

from lineage_gql.check.migration.tables import Column, Place, Places, Table
from lineage_gql.model.names import TableName
from lineage_gql.sql.query.analysis import QueryLineage, analyse
from lineage_gql.sql.query.relation import is_made_up
from lineage_gql.sql.syntax import own_nodes, table_name


class Lack(NamedTuple):
    """A table or a column that a query names, and the migration has taken away."""

    place: Place
    column: str | None = None


class Result(NamedTuple):
    table: Table
    sources: list[Place]
    lacks: list[Lack]


def run_query(query: exp.Expr, names: Sequence[str], default: TableName, places: Places, dialect: Dialect) -> Result:
    """Work out a query's result, with the names given for its first columns."""

    def only_table(name: TableName) -> Table | None:
        meant = places.meant_by(name)
        return meant[0].table if len(meant) == 1 else None

    def columns_of(name: TableName) -> list[str] | None:
        table = only_table(name)
        return list(table.columns) if table and table.has_all_columns else None

    lineage = analyse(query.copy(), dialect, columns_of, default)
    source = only_table(table_name(query.args["from_"].this, default)) if _keeps_every_row(query) else None
    if source and source.origin:
        table = _copy_of(source, lineage, names)
    else:
        columns = [name for name, _ in lineage.result.columns]
        columns[: len(names)] = names
        is_known = bool(names) or not lineage.result.is_open
        table = Table({name: Column() for name in columns if not is_made_up(name)}, is_known)
    sources = [place for name in lineage.tables for place in places.meant_by(name)]
    return Result(table, sources, _lacks(lineage, places))


def _keeps_every_row(query: exp.Expr) -> bool:
    """Say whether a query gives one row for each of one table's."""
    clauses = {clause for clause, value in query.args.items() if value}
    if not isinstance(query, exp.Select) or clauses != {"expressions", "from_"}:
        return False
    source = query.args["from_"].this
    is_plain = isinstance(source, exp.Table) and isinstance(source.this, exp.Identifier)
    has_options = any(value for part, value in source.args.items() if part not in ("this", "db", "catalog", "alias"))
    may_change_rows = any(isinstance(node, exp.AggFunc | exp.UDTF | exp.Anonymous) for node in own_nodes(query))
    return is_plain and not has_options and not may_change_rows and not query.find(exp.ExplodingGenerateSeries)


def _copy_of(source: Table, lineage: QueryLineage, names: Sequence[str]) -> Table:
    """Return a table with another's rows, each of whose columns remembers the one that it copies."""
    result, columns = lineage.result, []
    for name, flow in result.columns:
        copied = [column for (_, column), link in flow.items() if link.is_copy]
        is_copy = len(flow) == len(copied) == 1 and copied[0] not in source.lost.keys() - source.columns.keys()
        columns.append((name, source.columns.get(copied[0], Column(copied[0])) if is_copy else Column()))
    if result.is_open and names:  # which column goes where cannot be told
        return Table(dict.fromkeys(names, Column()))
    columns[: len(names)] = [(name, column) for name, (_, column) in zip(names, columns, strict=False)]
    table = replace(source.copy(), is_copy=True, view=None, has_all_columns=not result.is_open)
    if not result.is_open:
        table.columns, table.lost = {}, {}
    table.columns |= {name: column for name, column in columns if not is_made_up(name)}
    return table


def _lacks(lineage: QueryLineage, places: Places) -> list[Lack]:
    lacks = [Lack(place) for name in lineage.tables for place in places.meant_by(name) if not place.table]
    unbound = {(table, failure.column) for failure in lineage.failures for table in failure.tables if failure.column}
    for name, column in sorted(lineage.named | unbound, key=lambda origin: origin[1]):
        lacks += [Lack(place, column) for place in places.meant_by(name) if _has_lost(place, column.lower())]
    return lacks


def _has_lost(place: Place, column: str) -> bool:
    table = place.table
    if not table or column in table.columns:
        return False
    was_there = bool(place.stored and column in place.stored.columns)
    return column in table.lost or (was_there and table.has_all_columns)
