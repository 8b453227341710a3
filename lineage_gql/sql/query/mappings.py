"""A query's lineage as column mappings, by source table."""

from lineage_gql.model.entities import ANY_COLUMN, UNUSED, ColumnMapping
from lineage_gql.model.kinds import Binding
from lineage_gql.model.names import TableName
from lineage_gql.sql.query.analysis import QueryLineage
from lineage_gql.sql.query.relation import Flow, Origin, is_made_up


def mappings_by_table(lineage: QueryLineage, star: Binding = Binding.STAR) -> dict[TableName, list[ColumnMapping]]:
    """Return each source's mappings. `star` is the binding of a column that only a * copies."""
    mappings: dict[TableName, list[ColumnMapping]] = {table: [] for table in lineage.tables}

    def add(origin: Origin, destination: str | None, transformation: str | None, binding: Binding) -> None:
        """Add a mapping with this binding, unless the query binds the column more strictly elsewhere."""
        table, column = origin
        if origin in lineage.named:
            binding = Binding.NAMED
        elif origin in lineage.fixed:
            binding = Binding.FIXED_STAR
        mappings[table].append(ColumnMapping.of(column, destination, transformation, binding))

    result = lineage.result
    indirect = result.rows.union(result.any_column or ())
    used = indirect | result.unknown_origins()
    for name, flow in result.columns:
        used.update(flow)
        if is_made_up(name):
            indirect.update(flow)
            continue
        passed_on = _losses_passed_on(flow)
        for origin, link in flow.items():
            binding = star if origin in passed_on else Binding.WHOLE_ROW
            add(origin, name, None if link.is_copy else "EXPRESSION", binding)
    for table in result.open_tables:
        add((table, ANY_COLUMN), ANY_COLUMN, None, star)
    for origin in sorted(indirect | ((lineage.named | lineage.fixed) - used), key=lambda origin: origin[1]):
        add(origin, None, None if origin in indirect else UNUSED, Binding.WHOLE_ROW)
    return mappings


def _losses_passed_on(flow: Flow) -> set[Origin]:
    """Return the origins whose loss takes away a column, or a field of it that a reader may name."""
    return flow.vital_origins() | (flow.fields.vital_origins() if flow.fields else set())
