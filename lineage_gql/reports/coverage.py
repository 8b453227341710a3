"""How much of each schema has complete column lineage, an owner and a description."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from lineage_gql.model.names import TableName
from lineage_gql.model.paging import Page
from lineage_gql.reports.critical import RankedAsset, WholeGraph
from lineage_gql.repository import Repository


class _Place(NamedTuple):
    resource: str
    database: str
    schema: str


@dataclass
class SchemaCoverage:
    resource: str
    database: str | None
    schema: str | None
    tables: int
    derived: int
    with_complete_lineage: int
    with_owner: int
    with_description: int


class Coverage(NamedTuple):
    schemas: list[SchemaCoverage]
    gaps: list[RankedAsset]
    total: int
    has_next_page: bool
    warnings: list[str]


async def coverage(repository: Repository, page: Page) -> Coverage:
    page = page.checked(repository.settings)
    graph = await WholeGraph.read(repository)
    resources = {resource.uuid: resource.name or resource.uuid for resource in await repository.resources.listed()}
    tables: dict[_Place, list[int]] = defaultdict(list)
    for key, node in graph.nodes.items():
        if node.is_relation:
            database, schema, _ = TableName.parse(node.object_id)
            tables[_Place(resources.get(node.resource_id, node.resource_id), database or "", schema or "")].append(key)
        await repository.view.pace(0)
    described = await repository.survey.described(key for keys in tables.values() for key in keys)
    gaps = {key for key, sources in graph.inputs.items() if not all(sources.values())}

    def is_traced(table: int) -> bool:
        """Say whether a table's columns can be followed back to other tables, through the job that writes it too."""
        jobs = (source for source in graph.inputs[table] if not graph.nodes[source].is_relation)
        return table not in gaps and gaps.isdisjoint(jobs)

    schemas = []
    for place, keys in sorted(tables.items()):
        derived = [key for key in keys if graph.inputs[key]]
        schemas.append(
            SchemaCoverage(
                place.resource,
                place.database or None,
                place.schema or None,
                tables=len(keys),
                derived=len(derived),
                with_complete_lineage=sum(map(is_traced, derived)),
                with_owner=sum(key in graph.owners for key in keys),
                with_description=sum(key in described for key in keys),
            )
        )
        await repository.view.pace(0)
    warnings = await repository.survey.what_rules_hide_below(graph.nodes)
    return Coverage(schemas, await graph.ranked(list(gaps), page), len(gaps), page.end < len(gaps), warnings)
