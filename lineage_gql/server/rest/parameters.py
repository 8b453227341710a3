"""Parameters that several read routes share, and how those routes name a node."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from lineage_gql.model.entities import Node
from lineage_gql.model.names import TableName, qualified_name
from lineage_gql.model.paging import DEFAULT_LIMIT, Page
from lineage_gql.server.rest.endpoint import Parameters

_LARGEST = 2**31 - 1

Count = Annotated[int, Field(ge=0, le=_LARGEST)]
Depth = Annotated[Count, Field(description="How many hops to follow.")]
EntityId = Annotated[str, Field(description="A nodeId, or anything else that GraphQL's `asset` takes.")]
AnyCase = BeforeValidator(lambda value: value.upper() if isinstance(value, str) else value)


class Paged(Parameters):
    limit: Count = Field(DEFAULT_LIMIT, description="The most nodes in the answer.")
    offset: Count = Field(0, description="How many nodes to skip.")

    @property
    def page(self) -> Page:
        return Page(self.limit, self.offset)


def fqn(node: Node) -> str:
    return qualified_name(node.object_type, node.object_id)


def graph_name(node: Node) -> str:
    return TableName.parse(node.object_id).short if node.is_relation else node.display_name
