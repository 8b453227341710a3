"""Impact analysis."""

from collections.abc import Callable
from functools import cache
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from lineage_gql import mcon
from lineage_gql.impact.answer import ImpactedAsset
from lineage_gql.impact.questions import impact_of
from lineage_gql.model.kinds import ChangeType
from lineage_gql.model.validation import Name
from lineage_gql.repository import Repository
from lineage_gql.server.rest.endpoint import AnyCase, Call, Depth, Endpoint, EntityId, Paged, fqn, graph_name

_PATH = "/api/v1/lineage/visualization/impact-analysis"
_SUMMARY = "What a change to the entity breaks or makes stale, and whose it is."
_COLUMNS = "The columns that change. With none, any may."


class Change(Paged):
    entity_id: EntityId
    change_type: Annotated[ChangeType, AnyCase] = ChangeType.SCHEMA_CHANGE
    max_depth: Depth = 10


class ImpactQuery(Change):
    column: list[Name] = Field([], description=_COLUMNS)


class ImpactBody(Change):
    include_indirect_impacts: bool = Field(True, description="False means depth 1.")
    affected_columns: list[Name] | None = Field(None, description=_COLUMNS)


class ImpactedEntity(TypedDict):
    entityId: str
    name: str
    fqn: str
    type: str
    depth: int
    severity: str
    columns: list[str]
    owners: list[str]
    path: list[str]


class ImpactedOwner(TypedDict):
    owner: str | None
    severity: str
    entityIds: list[str]


class Unjudged(TypedDict):
    kind: str
    reason: str
    entityId: str | None


class ImpactAnswer(TypedDict):
    entityId: str
    changeType: str
    impactedEntities: list[ImpactedEntity]
    breakingCount: int
    affectedCount: int
    possibleCount: int
    unaffectedCount: int
    owners: list[ImpactedOwner]
    unjudged: list[Unjudged]
    warnings: list[str]
    truncated: bool


async def get_impact(call: Call) -> ImpactAnswer:
    query = await call.parameters(ImpactQuery)
    return await _analyse(call.repository, query, query.column, "column", query.max_depth)


async def post_impact(call: Call) -> ImpactAnswer:
    body = await call.parameters(ImpactBody)
    depth = body.max_depth if body.include_indirect_impacts else 1
    return await _analyse(call.repository, body, body.affected_columns, "affectedColumns", depth)


async def _analyse(
    repository: Repository, change: Change, columns: list[str] | None, field: str, depth: int
) -> ImpactAnswer:
    root = await repository.finder.get(change.entity_id, "entityId")
    impact = await impact_of(repository, [root], change.change_type, change.page, columns or None, depth, field)
    node_id = cache(mcon.node_id)
    entities = []
    for asset in await impact.assets():
        entities.append(_entity(asset, node_id))
        repository.view.spend(len(entities[-1]["path"]))
    return {
        "entityId": root.node_id,
        "changeType": change.change_type,
        "impactedEntities": entities,
        "breakingCount": impact.breaking_count,
        "affectedCount": impact.affected_count,
        "possibleCount": impact.possible_count,
        "unaffectedCount": impact.unaffected_count,
        "owners": [
            {"owner": group.owner, "severity": group.severity.name, "entityIds": list(map(node_id, group.mcons))}
            for group in await impact.owners()
        ],
        "unjudged": [
            {"kind": one.kind, "reason": one.reason, "entityId": one.node.node_id if one.node else None}
            for one in await impact.unjudged()
        ],
        "warnings": await impact.warnings(),
        "truncated": impact.truncated,
    }


def _entity(asset: ImpactedAsset, node_id: Callable[[str], str]) -> ImpactedEntity:
    return {
        "entityId": node_id(asset.mcon),
        "name": graph_name(asset.node),
        "fqn": fqn(asset.node),
        "type": asset.object_type.upper(),
        "depth": asset.depth,
        "severity": asset.severity.name,
        "columns": asset.columns,
        "owners": list(asset.owners),
        "path": list(map(node_id, asset.path)),
    }


endpoints = [
    Endpoint("GET", f"{_PATH}/{{entityId}}", _SUMMARY, get_impact, ImpactQuery, ImpactAnswer),
    Endpoint("POST", _PATH, _SUMMARY, post_impact, ImpactBody, ImpactAnswer),
]
