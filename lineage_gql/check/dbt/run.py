"""Check a dbt project against its base or its last import, and ask a stored graph who else is hit."""

from collections.abc import Collection
from typing import NamedTuple

from lineage_gql.check.dbt.comparison import is_built
from lineage_gql.check.dbt.questions import Questions
from lineage_gql.check.dbt.review import Review
from lineage_gql.check.dbt.versions import Artifacts, Version
from lineage_gql.check.stored_graph import StoredGraph, ask_about, resource_uuids, warn_of_blocked
from lineage_gql.check.verdict import HitAsset, Question, Verdict
from lineage_gql.errors import BadInput, NotFound, quoted
from lineage_gql.importers.dbt.records import read_record
from lineage_gql.model.kinds import ChangeType, Severity

_IMPORTED = """query ($project: String!, $resource: String, $producer: String, $definitions: Boolean!) {
  dbtImport(project: $project, resource: $resource, producer: $producer) {
    uniqueId mcon definition @include(if: $definitions) } }"""
_NODES = "query ($nodes: [NodeInput!]!) { lineageNodes(nodes: $nodes) { mcon } }"


class WhichImport(NamedTuple):
    """The options --resource and --producer, as the import was given them."""

    resource: str | None = None
    producer: str | None = None


def check_alone(head: Artifacts, base: Artifacts) -> Verdict:
    return Review(Version.of_artifacts(base), head).verdict(mcons={})


async def check_with_graph(graph: StoredGraph, head: Artifacts, base: Artifacts | None, which: WhichImport) -> Verdict:
    """Check against the base, or without one against the last import. Nothing is written."""
    project = head.manifest.project
    if not (project or which.producer or base):
        raise BadInput("the manifest does not name its project; give --producer")
    imported = await graph.ask(_IMPORTED, project=project or "", definitions=base is None, **which._asdict())
    mcons = {entry["uniqueId"]: entry["mcon"] for entry in imported}
    if base:
        review = Review(Version.of_artifacts(base), head)
    elif records := [read_record(entry["definition"]) for entry in imported if entry["definition"]]:
        review = Review(Version.of_records(records, head.dialect), head)
    else:
        cause = "was imported before its SQL was kept" if imported else "has not been imported there"
        name = quoted(which.producer or project or "")
        raise NotFound(f"{name} {cause}; run `lineage-gql import dbt` on the main branch, or give --base")

    if base and not mcons:
        mcons = await _tables_in_graph(graph, base, which.resource)
    verdict, questions = review.verdict(mcons), Questions(review, mcons)
    tables = (entry.relation for entry in head.manifest.entries().values() if entry.relation)
    verdict.warnings += await warn_of_blocked(graph, tables)
    settled = dict.fromkeys(questions.settled())
    outside = await _ask(graph, questions.certain(), questions.doubtful(), settled)
    # A route that leaves the project and comes back through a source stops at the first model that it meets.
    met = [asset for asset in outside.assets if asset.mcon in settled]
    certain = [_on_data_of(asset) for asset in met if asset.severity is not Severity.POSSIBLE]
    doubtful = [_on_data_of(asset) for asset in met if asset.severity is Severity.POSSIBLE]
    verdict.add(outside)
    verdict.add(await _ask(graph, certain, doubtful, settled=()))
    return verdict


async def _ask(
    graph: StoredGraph, certain: list[Question], doubtful: list[Question], settled: Collection[str]
) -> Verdict:
    """Return what the questions hit. What only a doubtful one hits is no more than possible."""
    verdict, possible = await ask_about(graph, certain, settled), await ask_about(graph, doubtful, settled)
    possible.assets = [asset._replace(severity=Severity.POSSIBLE) for asset in possible.assets]
    verdict.add(possible)
    return verdict


def _on_data_of(asset: HitAsset) -> Question:
    return Question(asset.mcon or asset.object_id, ChangeType.DATA_CHANGE, None, asset.changes)


async def _tables_in_graph(graph: StoredGraph, base: Artifacts, resource: str | None) -> dict[str, str]:
    """Return the MCONs of the base's tables, by unique_id, in a graph that has no import of the project."""
    built = {key: entry.relation for key, entry in base.manifest.nodes.items() if is_built(entry) and entry.relation}
    mcons: dict[str, str] = {}
    for uuid in await resource_uuids(graph, resource):
        nodes = [{"objectId": table.object_id, "objectType": "table", "resourceId": uuid} for table in built.values()]
        for key, node in zip(built, await graph.ask(_NODES, nodes=nodes), strict=True):
            if node and mcons.setdefault(key, node["mcon"]) != node["mcon"]:
                raise BadInput(f"{quoted(built[key].dotted)} is in several resources; say which with --resource")
    return mcons
