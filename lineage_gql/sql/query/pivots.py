"""PIVOT and UNPIVOT, as a clause after a table and as DuckDB's statement."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import cycle

from sqlglot import exp

from lineage_gql.sql.query.relation import Flow, Relation, computed
from lineage_gql.sql.query.scope import Scope, Source
from lineage_gql.sql.query.values import value_of


def pivoted(pivot: exp.Pivot, source: Source, outer: Scope) -> Source:
    """Return what a PIVOT or UNPIVOT makes of a source."""
    scope = outer.over(source.relation, source.alias)
    relation = _unpivot(pivot, scope) if pivot.unpivot else _pivot(pivot, scope)
    return Source(pivot.alias.lower() or source.alias, scope.findings.rename(relation, pivot.alias_column_names))


def _pivot(pivot: exp.Pivot, scope: Scope) -> Relation:
    is_statement = pivot.this is not None
    keys = pivot.expressions if is_statement else pivot.fields
    aggregates = (pivot.args.get("using") or []) if is_statement else pivot.expressions
    # A name in an IN list is a value, and no column.
    subjects = [key.this if isinstance(key, exp.In) else key for key in keys]
    choosers = [found for key in keys if (found := key.find(exp.PivotAny, exp.Query))]
    parts = [*subjects, *choosers, pivot.args.get("default_on_null")]
    deciding = computed(value_of(part, scope) for part in parts if part)
    cells = [computed([value_of(aggregate, scope), deciding, scope.star.order]) for aggregate in aggregates]
    if group := pivot.args.get("group"):
        kept = Relation([(key.output_name.lower(), value_of(key, scope)) for key in group.expressions])
    else:
        kept = _other_columns(scope.star, [*subjects, *aggregates])
    kept.rows = scope.star.rows.union(kept.everything())
    names = [column.name.lower() for column in pivot.args.get("columns") or ()]
    if not names or choosers:  # the data decides the columns
        return replace(kept, any_column=computed([deciding, *cells, kept.any_column or ()]))
    # Engines differ in what they call a cell, unless its value has an alias and is all that tells it apart.
    values = [value for key in keys for value in key.expressions]
    are_named = len(keys) == 1 and all(value.alias for value in values) and not any(each.alias for each in aggregates)
    is_rough = kept.is_rough or not are_named or len(aggregates) > 1
    return replace(kept, columns=[*kept.columns, *zip(names, cycle(cells))], is_rough=is_rough)


def _unpivot(pivot: exp.Pivot, scope: Scope) -> Relation:
    if pivot.this is None:
        entries = [entry for field in pivot.fields for entry in field.expressions]
        labels, values = _names(field.this for field in pivot.fields), _names(pivot.expressions)
    else:
        entries, into = pivot.expressions, pivot.args.get("into")
        labels, values = (_names([into.this]), _names(into.expressions)) if into else (["name"], ["value"])
    groups = [[value_of(column, scope) for column in _members(entry)] for entry in entries]
    stacked = computed(flow for group in groups for flow in group)
    label_columns = [(name, stacked) for name in labels]
    value_columns = [(name, _at(place, groups, len(values))) for place, name in enumerate(values)]
    made = value_columns + label_columns if pivot.args.get("value_columns_first") else label_columns + value_columns
    kept = _other_columns(scope.star, entries)
    # A row whose value is NULL is left out.
    rows = scope.star.rows.union(() if pivot.args.get("include_nulls") else stacked)
    return replace(kept, columns=[*kept.columns, *made], rows=rows)


def _at(place: int, groups: Sequence[Sequence[Flow]], width: int) -> Flow:
    """Return the flow of one of an UNPIVOT's value columns."""
    return computed(group[place] if len(group) == width else computed(group) for group in groups)


def _other_columns(relation: Relation, used: Iterable[exp.Expr]) -> Relation:
    names = {column.name.lower() for part in used for column in part.find_all(exp.Column)}
    return replace(relation, columns=[(name, flow) for name, flow in relation.columns if name not in names], table=None)


def _members(entry: exp.Expr) -> list[exp.Expr]:
    bare = entry.this if isinstance(entry, exp.Alias) else entry
    return bare.expressions if isinstance(bare, exp.Tuple) else [bare.unnest()]


def _names(entries: Iterable[exp.Expr]) -> list[str]:
    return [member.name.lower() for entry in entries for member in _members(entry)]
