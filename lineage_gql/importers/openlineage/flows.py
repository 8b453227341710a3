"""What a dataset's columns are made of, as its facet `columnLineage` says."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from lineage_gql.importers.openlineage.events import WHOLE, Entity, Identity, InputField, OutputField, SchemaField
from lineage_gql.model.batch import NodeRef
from lineage_gql.model.entities import INDIRECT, ColumnMapping
from lineage_gql.model.kinds import Completeness

_EXPRESSION = "EXPRESSION"
_OF_ONE_COLUMN = {"CONDITIONAL", "WINDOW"}  # any other indirect use chooses the rows of the whole output


class Flow(NamedTuple):
    """The lineage of one dataset."""

    uses: Sequence[tuple[NodeRef, ColumnMapping | None]] = ()  # each source, with a mapping if it has one
    completeness: Completeness | None = None  # None: the event does not say
    has_unplaced_field: bool = False  # which any input may hold


def flow_of(dataset: Entity, node_of: Callable[[Identity], NodeRef]) -> Flow:
    lineage = dataset.facets.column_lineage
    if lineage is None:
        return Flow()
    uses = [(used, ColumnMapping.of(used.field, None)) for used in lineage.dataset]
    for column, made in lineage.fields.items():
        uses += _uses(column if column.strip() else None, made)
    placed = [(node_of(used), mapping) for used, mapping in uses if used.is_placed]
    has_unplaced_field = len(placed) < len(uses)
    schema = dataset.facets.schema_facet.fields if dataset.facets.schema_facet else []
    is_explained = _explains({column.lower() for column in lineage.fields}, schema)
    is_complete = lineage.reports_indirect_use and is_explained and not has_unplaced_field
    return Flow(placed, Completeness.COMPLETE if is_complete else Completeness.PARTIAL, has_unplaced_field)


def _uses(column: str | None, made: OutputField) -> list[tuple[InputField, ColumnMapping]]:
    values = {(used.namespace, used.name, used.field) for used in made.input_fields if used.kinds != {INDIRECT}}
    uses = []
    for used in made.input_fields:
        indirect = {step.subtype.upper() for step in used.transformations if step.type.upper() == INDIRECT}
        if indirect - _OF_ONE_COLUMN:
            uses.append((used, ColumnMapping.of(used.field, None)))
        if used.kinds != {INDIRECT}:
            uses.append((used, ColumnMapping.of(used.field, column, _transformation(used, made, len(values)))))
        elif indirect & _OF_ONE_COLUMN:
            uses.append((used, ColumnMapping.of(used.field, column, INDIRECT)))
    return uses


def _transformation(used: InputField, made: OutputField, value_count: int) -> str | None:
    """Name what is done to a value, or return None for a plain copy."""
    if made.transformation_type.upper() == "MASKED" or any(step.masking for step in used.transformations):
        return _EXPRESSION
    subtypes = {step.subtype.upper() for step in used.transformations if step.type.upper() != INDIRECT} - {""}
    if subtypes:
        return ", ".join(sorted(subtypes - {"IDENTITY"})) or None
    is_copy = value_count == 1 and made.transformation_type.upper() in ("", "IDENTITY") and used.field != WHOLE
    return None if is_copy else _EXPRESSION


def _explains(columns: set[str], fields: Sequence[SchemaField], prefix: str = "") -> bool:
    """Say whether each field is among the columns, whole or by all of its own fields."""
    for field in fields:
        name = prefix + field.name.lower()
        is_explained = name in columns or (field.fields and _explains(columns, field.fields, f"{name}."))
        if field.name.strip() and not is_explained:
            return False
    return True
