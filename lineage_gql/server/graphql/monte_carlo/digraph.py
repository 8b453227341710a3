"""The whole graph as two files, which scripts read by position."""

from collections.abc import AsyncIterator
from typing import Annotated

import strawberry

from lineage_gql.errors import BadInput, quoted
from lineage_gql.model.names import TableName
from lineage_gql.model.text import csv_text
from lineage_gql.repository import Repository
from lineage_gql.server.graphql.context import Info
from lineage_gql.server.graphql.declare import about, described, resolver

_LAYOUT = "v2"
_HEADER = ["row", "node_id", "type", "object_id", "database", "dataset", "table", "name", "resource_id", "mcon"]


@strawberry.type(description="Two signed URLs that need no key, last ten minutes, and show one moment of the graph.")
class DirectedGraph:
    vertices: str | None = described(f"CSV with the header {','.join(_HEADER)}.")
    edges: str | None = described('One "<source row>","<destination row>" a line.')


async def _vertices(repository: Repository, row_of: dict[int, int]) -> AsyncIterator[str]:
    yield csv_text([_HEADER], "\n")
    async for nodes in repository.survey.live_nodes():
        rows = []
        for node in nodes:
            row_of[node.key] = len(row_of) + 1
            parts = [part or "" for part in TableName.parse(node.object_id)] if node.is_relation else [""] * 3
            identity = node.node_id, node.object_type, node.object_id
            rows.append([str(len(row_of)), *identity, *parts, node.display_name, node.resource_id, node.mcon])
        yield csv_text(rows, "\n")


async def _edges(repository: Repository, row_of: dict[int, int]) -> AsyncIterator[str]:
    async for pairs in repository.survey.pairs_among(row_of):
        yield "".join(f'"{row_of[source]}","{row_of[destination]}"\n' for source, destination in pairs)


@strawberry.type
class DigraphQueries:
    @resolver()
    async def get_digraph(
        self, info: Info, metadata_version: Annotated[str | None, about("v2, the only layout.")] = None
    ) -> DirectedGraph | None:
        """Every live node and edge, as files to download."""
        if (metadata_version or _LAYOUT).lower() != _LAYOUT:
            raise BadInput(f"only {_LAYOUT} is offered, not {quoted(metadata_version or '')}", "metadataVersion")
        repository = info.context.repository
        row_of: dict[int, int] = {}
        files = {"vertices.csv": _vertices(repository, row_of), "edges.csv": _edges(repository, row_of)}
        tickets = await info.context.database.downloads.offer(repository.account, files, repository.now)
        base = info.context.base_url()
        urls = [f"{base}downloads/{t.id}/{t.name}?expires={t.expires}&signature={t.signature}" for t in tickets]
        return DirectedGraph(vertices=urls[0], edges=urls[1])
