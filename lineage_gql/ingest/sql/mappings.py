"""A query's lineage as column mappings, by source table."""

from lineage_gql.ingest.sql.analysis import QueryLineage
from lineage_gql.ingest.sql.relation import is_made_up
from lineage_gql.model.entities import UNUSED, ColumnMapping
from lineage_gql.model.kinds import Binding
from lineage_gql.model.names import TableName


def mappings_by_table(lineage: QueryLineage, star: Binding = Binding.STAR) -> dict[TableName, list[ColumnMapping]]:
    """Return each source's mappings. `star` is the binding of a column that only a * copies."""
    mappings: dict[TableName, list[ColumnMapping]] = {table: [] for table in lineage.tables}
    indirect = lineage.result.rows.union(lineage.result.any_column or ())
    used = set(indirect)
    for name, flow in lineage.result.columns:
        used.update(flow)
        if is_made_up(name):
            indirect.update(flow)
            continue
        for (table, column), is_copy in flow.items():
            binding = star if is_copy and (table, column) not in lineage.named else Binding.NAMED
            mappings[table].append(ColumnMapping.of(column, name, None if is_copy else "EXPRESSION", binding))
    for table, column in sorted(indirect | (lineage.named - used), key=lambda origin: origin[1]):
        mappings[table].append(ColumnMapping.of(column, None, None if (table, column) in indirect else UNUSED))
    return mappings
