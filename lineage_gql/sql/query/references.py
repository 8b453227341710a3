"""Find what a name in a query refers to."""

from collections.abc import Sequence

from sqlglot import exp

from lineage_gql.model.entities import ANY_COLUMN
from lineage_gql.sql.query import binding
from lineage_gql.sql.query.dialect_rules import HIERARCHY_COLUMNS, MOST_QUALIFIERS
from lineage_gql.sql.query.findings import Findings
from lineage_gql.sql.query.relation import STORED, Flow, Relation, computed, merged
from lineage_gql.sql.query.scope import Meaning, Scope, Source
from lineage_gql.sql.syntax import is_compared_with_column


def resolve(path: Sequence[str], node: exp.Expr, scope: Scope) -> Flow:
    """Return the flow of a dotted name: perhaps a table, then a column, then perhaps fields."""
    if qualified := source_named(path[:-1], scope):
        source, length = qualified
        name, *fields = path[length:]
        flow = _column_of(path, source, name, scope)
    else:
        _, *fields = path
        flow = _unqualified(path, node, scope)
    scope.findings.name(flow)
    for field in fields:
        flow = field_of(flow, field, scope.findings)
    scope.findings.watcher.resolved(node, flow)
    return flow


def source_named(path: Sequence[str], scope: Scope) -> tuple[Source, int] | None:
    """Return the source that the start of a path names, and how many parts of the path that takes."""
    for level in scope.outwards() if path else ():
        matches = [
            (source, length)
            for length in range(min(len(path), MOST_QUALIFIERS), 0, -1)
            for source in level.sources
            if source.alias == path[length - 1]
        ]
        for source, length in matches:
            if length == 1 or _is_in(source, path[length - 2]):
                return source, length
        if level.known(path[0]):
            continue
        for source, length in matches:
            if source.relation.table and source.relation.table.schema is None:
                return source, length
    return None


def field_of(struct: Flow, name: str, findings: Findings) -> Flow:
    """Return the flow of one field of a value."""
    if struct.fields and (flow := struct.fields.possible(name)) is not None:
        findings.name(flow)
        return merged([flow.altered(), computed([struct.fields.rows])])
    if struct.fields and struct.fields.starred:
        binding.require_column(name, [struct.fields], findings)
    # The value may hold a table's row, whose column of this name is then the field.
    findings.named.update((table, column) for table, column in struct if column.lower() == name)
    findings.named.update((table, name) for table, column in struct if column == ANY_COLUMN)
    return computed([struct])


def _is_in(source: Source, container: str) -> bool:
    table = source.relation.table
    return table is not None and container in (table.schema, table.database)


def _column_of(path: Sequence[str], source: Source, name: str, scope: Scope) -> Flow:
    if (flow := source.relation.known(name)) is not None:
        binding.require_single(name, source.relation, scope)
        return flow
    if name in scope.rules.pseudo_columns:
        return Flow()
    if source.is_function:
        return source.relation.everything()
    binding.refuse_qualified(path, source, name, scope)
    return _assumed(name, [source.relation], scope.findings)


def _unqualified(path: Sequence[str], node: exp.Expr, scope: Scope) -> Flow:
    name = path[0]
    for level in scope.outwards():
        if name in level.aliases:
            return _alias_or_column(name, node, level)
        if known := level.known(name):
            binding.refuse_ambiguous(name, node, level)
            if level.is_beside:
                binding.refuse_sideways(name, node, scope)
            return merged(known)
        if _is_pseudo_column(name, node, scope):
            return Flow()
        if (row := _row_called(name, level)) is not None:
            return row
        if relations := level.open_relations():
            return merged([_assumed(name, relations, scope.findings), _of_outer_query(name, node, level)])
    if any(level.sources for level in scope.outwards()):
        scope.findings.doubt(f"no table is known to have the column {name}")
    table = binding.refuse_unknown(path, node, scope)
    return Flow({(table, name): STORED}) if table else Flow()


def _alias_or_column(name: str, node: exp.Expr, scope: Scope) -> Flow:
    """Choose between a result column and a source's. Where the source may have one, it counts as well."""
    flow, meaning = scope.aliases[name]
    prefers_alias = meaning in (Meaning.ALIAS, Meaning.KNOWN_COLUMN_TOO)
    if prefers_alias and isinstance(node.find_ancestor(exp.AggFunc, exp.Select), exp.AggFunc):
        meaning = Meaning.COLUMN
    if meaning is Meaning.ALIAS:
        return flow
    if known := scope.known(name):
        if meaning is Meaning.COLUMN and scope.rules.weighs_sources_first:
            binding.refuse_ambiguous(name, node, scope)
        return merged(known if meaning is Meaning.COLUMN else [*known, flow])
    if meaning is Meaning.KNOWN_COLUMN_TOO:
        return flow
    return merged([flow, *(relation.assumed(name) for relation in scope.open_relations() if relation.open_tables)])


def _is_pseudo_column(name: str, node: exp.Expr, scope: Scope) -> bool:
    if name in HIERARCHY_COLUMNS:
        return bool(node.parent_select and node.parent_select.args.get("connect"))
    return name in scope.rules.pseudo_columns


def _row_called(name: str, scope: Scope) -> Flow | None:
    """Return the flow of a source's whole row, where its name stands as a value."""
    source = next((source for source in scope.sources if source.alias == name), None)
    if source is None:
        return None
    if source.is_function:
        return source.relation.everything()
    if scope.open_relations() and not scope.rules.has_row_values:
        return None
    row = source.relation.as_struct()
    for table in source.relation.open_tables:
        if table.table == name:  # a table often has a column of its own name
            row[table, name] = STORED
    return row


def _of_outer_query(name: str, node: exp.Expr, scope: Scope) -> Flow:
    """Return the outer queries' column of this name, which is meant if a subquery's own table turns out to lack it."""
    levels = [level for level in scope.outwards() if level is not scope and not level.is_beside]
    known = [flow for level in levels for flow in level.known(name)]
    has_open_table = any(relation.open_tables for level in levels for relation in level.open_relations())
    if not known and has_open_table and is_compared_with_column(node):
        scope.findings.doubt(f"the column {name} may belong to several tables whose columns are not known")
    return merged(known)


def _assumed(name: str, relations: Sequence[Relation], findings: Findings) -> Flow:
    if len({table for relation in relations for table in relation.open_tables}) > 1:
        findings.doubt(f"the column {name} may belong to several tables whose columns are not known")
    elif not any(relation.is_open or relation.table for relation in relations):
        findings.doubt(f"no table is known to have the column {name}")
    return merged(relation.assumed(name) for relation in relations)
