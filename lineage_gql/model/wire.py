"""The body of `/api/v1/import`, which docs/api.md describes.

The `...Json` classes are a public format: add fields at their ends, but never change one. A field of `Batch` that
is not listed here is no part of the format, and is refused like any other unknown name.
"""

from collections.abc import Callable, Sequence
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from typing import Annotated, Any, NamedTuple, NotRequired

import orjson
from pydantic import ConfigDict, GetPydanticSchema, with_config
from pydantic_core import core_schema
from typing_extensions import TypedDict

from lineage_gql.model.batch import (
    Batch,
    EdgeWrite,
    Lifetime,
    NodeRef,
    NodeWrite,
    QueryShape,
    ResourceRef,
    RunWrite,
    TableRead,
)
from lineage_gql.model.entities import Column, ColumnMapping, Contact, DataTest, Property
from lineage_gql.model.kinds import (
    Binding,
    Completeness,
    DataTestKind,
    Detail,
    EdgeType,
    LineageOrigin,
    LineageType,
    RunKind,
    RunState,
)
from lineage_gql.model.outcomes import Outcome
from lineage_gql.model.runs import RunReport
from lineage_gql.model.text import parse_json
from lineage_gql.model.usage import Execution
from lineage_gql.model.validation import validated


@with_config(ConfigDict(extra="forbid"))
class _Closed(TypedDict):
    """An object that refuses unknown fields: ignored, a misspelt one would change the write in silence."""


def _read_as(shape: type, build: Callable[..., object]) -> GetPydanticSchema:
    """Check a value against `shape`, then pass its fields to `build`."""
    return GetPydanticSchema(
        lambda _, schema_of: core_schema.no_info_after_validator_function(lambda got: build(**got), schema_of(shape))
    )


class ResourceJson(_Closed):
    uuid: NotRequired[str | None]
    name: NotRequired[str | None]


_Resource = Annotated[ResourceRef, _read_as(ResourceJson, ResourceRef)]


class ReferenceJson(_Closed):
    resource: _Resource
    object_type: str
    object_id: str


_Reference = Annotated[NodeRef, _read_as(ReferenceJson, NodeRef)]


class PropertyJson(_Closed):
    property_name: str
    property_value: str | None
    source: NotRequired[str | None]


_Property = Annotated[Property, _read_as(PropertyJson, Property)]


class ColumnJson(_Closed):
    name: str
    type: NotRequired[str | None]
    description: NotRequired[str | None]
    tags: NotRequired[list[str]]
    meta: NotRequired[list[_Property]]


class ContactJson(_Closed):
    owner: str
    email: NotRequired[str | None]
    slack: NotRequired[str | None]


class DataTestJson(_Closed):
    unique_id: str
    name: str
    kind: DataTestKind
    file: NotRequired[str | None]
    columns: NotRequired[list[str]]
    columns_complete: NotRequired[bool]


class MappingJson(_Closed):
    source_column: str
    destination_column: str | None
    transformation: str
    binding: NotRequired[Binding]


_Column = Annotated[Column, _read_as(ColumnJson, Column)]
_Contact = Annotated[Contact, _read_as(ContactJson, Contact)]
_DataTest = Annotated[DataTest, _read_as(DataTestJson, DataTest)]
_Mapping = Annotated[ColumnMapping, _read_as(MappingJson, ColumnMapping)]


class RunJson(_Closed):
    run_id: str
    at: NotRequired[int | None]
    is_whole: NotRequired[bool]
    renews: NotRequired[bool]


class NodeJson(_Closed):
    ref: _Reference
    name: NotRequired[str | None]
    expire_at: NotRequired[int | None]
    properties: NotRequired[list[_Property]]
    columns: NotRequired[list[_Column] | None]
    owners: NotRequired[list[str] | None]
    aliases: NotRequired[list[str] | None]
    description: NotRequired[str | None]
    table_type: NotRequired[str | None]
    same_as: NotRequired[_Reference | None]
    exact: NotRequired[bool]
    column_notes: NotRequired[list[_Column] | None]
    contacts: NotRequired[list[_Contact] | None]
    tests: NotRequired[list[_DataTest] | None]
    parent: NotRequired[_Reference | None]
    run: NotRequired[Annotated[RunReport, _read_as(RunJson, RunReport)] | None]
    explained_columns: NotRequired[list[str] | None]
    forgets: NotRequired[list[Detail]]
    formerly: NotRequired[list[_Reference]]
    has_partitions: NotRequired[bool]
    file: NotRequired[str | None]
    definitions: NotRequired[dict[str, str] | None]
    sql: NotRequired[str | None]


class EdgeJson(_Closed):
    source: _Reference
    destination: _Reference
    edge_type: NotRequired[EdgeType]
    expire_at: NotRequired[int | None]
    columns: NotRequired[list[_Mapping] | None]
    completeness: NotRequired[Completeness | None]
    lineage_type: NotRequired[LineageType | None]
    origin: NotRequired[LineageOrigin | None]
    confidence: NotRequired[float | None]


class OutcomeJson(_Closed):
    run_id: str
    state: RunState
    reported_at: int
    kind: NotRequired[RunKind]
    name: NotRequired[str]
    started_at: NotRequired[int | None]
    error: NotRequired[str | None]
    url: NotRequired[str | None]
    parent_run_id: NotRequired[str | None]
    parent_job: NotRequired[str | None]


class NodeRunJson(_Closed):
    ref: _Reference
    outcome: Annotated[Outcome, _read_as(OutcomeJson, Outcome)]


class TableReadJson(_Closed):
    ref: _Reference
    columns: NotRequired[list[str]]


class ExecutionJson(_Closed):
    digest: str
    person: NotRequired[str]
    at: NotRequired[int | None]
    calls: NotRequired[int]


class QueryShapeJson(_Closed):
    reads: list[Annotated[TableRead, _read_as(TableReadJson, TableRead)]]
    executions: list[Annotated[Execution, _read_as(ExecutionJson, Execution)]]


_Node = Annotated[NodeWrite, _read_as(NodeJson, NodeWrite)]
_Edge = Annotated[EdgeWrite, _read_as(EdgeJson, EdgeWrite)]


class BatchJson(_Closed):
    producer: str
    nodes: NotRequired[list[_Node]]
    edges: NotRequired[list[_Edge]]
    lifetime: NotRequired[Lifetime]
    is_custom: NotRequired[bool]
    replace: NotRequired[bool]
    guarded: NotRequired[bool]
    accumulate: NotRequired[bool]
    scope: NotRequired[_Resource | None]
    dropped: NotRequired[list[_Reference]]
    runs: NotRequired[list[Annotated[RunWrite, _read_as(NodeRunJson, RunWrite)]]]
    queries: NotRequired[list[Annotated[QueryShape, _read_as(QueryShapeJson, QueryShape)]]]


class ImportJson(_Closed):
    batches: list[Annotated[Batch, _read_as(BatchJson, Batch)]]
    dry_run: NotRequired[bool]
    label: NotRequired[str | None]


class ImportBody(NamedTuple):
    """Batches to store in one transaction."""

    batches: Sequence[Batch]
    dry_run: bool = False
    label: str | None = None

    @classmethod
    def from_json(cls, body: bytes) -> "ImportBody":
        return cls(**validated(ImportJson, parse_json(body, "the body")))

    def to_json(self) -> bytes:
        """Encode the body without the fields that hold their default, which would fill most of it."""
        return orjson.dumps(self, default=_without_defaults, option=orjson.OPT_PASSTHROUGH_DATACLASS)


def _without_defaults(value: Any) -> dict[str, Any]:
    given = {}
    for name, default in _defaults(value.__class__).items():
        item = getattr(value, name)
        is_default = item == default or (default == () and not item)
        if not is_default:
            given[name] = item
    return given


@cache
def _defaults(kind: Any) -> dict[str, Any]:
    """Return the default of each field of a dataclass or a named tuple, or MISSING where it has none."""
    if is_dataclass(kind):
        return {field.name: field.default for field in fields(kind)}
    return {name: kind._field_defaults.get(name, MISSING) for name in kind._fields}
