"""The arguments and input types that several operations share."""

from typing import Annotated

import strawberry

from lineage_gql.model.batch import NodeRef, ResourceRef
from lineage_gql.model.kinds import EdgeType, LineageOrigin, LineageType
from lineage_gql.server.graphql.declare import about, described, optional
from lineage_gql.server.graphql.scalars import UUID, DateTime

ASSET = (
    "An MCON or nodeId; else an objectId, `db.schema.table`, `schema.table` or dbt unique_id; "
    "else a display name or bare table name."
)
Asset = Annotated[str, about(ASSET)]
MaxDepth = Annotated[int | None, about("How many hops to follow. Null: the whole way.")]
AsOf = Annotated[DateTime | None, about("Answer as at this past moment. Null: now.")]
DryRun = Annotated[bool, about("Say what would change, and change nothing.")]
Label = Annotated[str | None, about("Marks the write in the history: a commit of your own, say.")]
Limit = Annotated[int, about("The most items on this page.")]
Offset = Annotated[int, about("How many items to skip.")]

HAS_NEXT_PAGE = "Whether a larger offset gives more."
TRUNCATED = "Whether maxDepth or the page left something out."

# Each describes an input's field and the single mutation's argument of the same name.
OBJECT_TYPE = "Any text, such as table, view, job or dashboard. A relation's type and id are folded to lower case."
OBJECT_ID = "Its id within the resource. For a relation, `database:schema.table`."
RESOURCE_ID = "The warehouse or tool that holds it. An unknown one registers itself."
RESOURCE_NAME = "The resource by name. With neither id nor name, the resource is `default`."
NAME = "A name to show. Left out, it stays as stored."
PROPERTIES = "Merged by name into the stored ones. `owner` lists its owners, separated by commas."
COLUMNS = "Replaces the columns that this producer declared. Left out, they stay."
EXPIRE_AT = "When it expires; `9999-12-31` keeps it. Left out: in 7 days, or a later time already stored."
SOURCE = "The upstream end, made if it is missing."
DESTINATION = "The downstream end, made if it is missing."
EDGE_TYPE = "How the ends relate."
MAPPINGS = "Replaces this producer's column mappings; `[]` clears them. Left out, they stay."
COLUMNS_COMPLETE = (
    "True: the destination uses no other column of the source, in filters and joins either. "
    "Left out: as stored, but false at first and when `columns` is `[]`."
)
LINEAGE_TYPE = "Left out: as stored, at first DIRECT."
LINEAGE_SOURCE = "Left out: as stored, at first MANUAL."
CONFIDENCE = "From 0 to 1. Left out: as stored, at first 1."


@strawberry.input(description="A node, by its identity.")
class NodeInput:
    object_type: str = described(OBJECT_TYPE)
    object_id: str = described(OBJECT_ID)
    resource_id: UUID | None = optional(RESOURCE_ID)
    resource_name: str | None = optional(RESOURCE_NAME)


@strawberry.input(description="A named value to put on a node.")
class ObjectPropertyInput:
    property_name: str = described("Its name.")
    property_value: str = described("Its value.")


@strawberry.input(description="A column of a node.")
class NodeColumnInput:
    name: str = described("Its name.")
    type: str | None = optional("Its data type.")
    description: str | None = optional("What it holds.")


@strawberry.input(description="One use of a source's column by an edge's destination.")
class ColumnMappingInput:
    source_column: str = described("The column that is read.")
    destination_column: str | None = optional(
        "The column made from it. Null: the whole destination depends on it, as on a filter or a join."
    )
    transformation: str | None = optional("Free text. Left out, DIRECT_COPY, RENAME or INDIRECT is inferred.")


@strawberry.input(description="A node to make or update.")
class NodeUpsert(NodeInput):
    name: str | None = optional(NAME)
    properties: list[ObjectPropertyInput | None] | None = optional(PROPERTIES)
    columns: list[NodeColumnInput] | None = optional(COLUMNS)
    expire_at: DateTime | None = optional(EXPIRE_AT)


@strawberry.input(description="An edge to make or update.")
class EdgeUpsert:
    source: NodeInput = described(SOURCE)
    destination: NodeInput = described(DESTINATION)
    edge_type: EdgeType | None = optional(EDGE_TYPE, EdgeType.IS_DOWNSTREAM)
    expire_at: DateTime | None = optional(EXPIRE_AT)
    columns: list[ColumnMappingInput] | None = optional(MAPPINGS)
    columns_complete: bool | None = optional(COLUMNS_COMPLETE)
    lineage_type: LineageType | None = optional(LINEAGE_TYPE)
    lineage_source: LineageOrigin | None = optional(LINEAGE_SOURCE)
    confidence: float | None = optional(CONFIDENCE)


def node_ref(given: NodeInput) -> NodeRef:
    """Return the repository's reference to the node that an input names."""
    resource = ResourceRef(given.resource_id, given.resource_name or None)
    return NodeRef.of(resource, given.object_type, given.object_id)
