"""The way in: check a dbt project against its base or its last import, and ask a stored graph who else is hit."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from lineage_gql.check.dbt import parents
from lineage_gql.check.dbt.effects import Effects
from lineage_gql.check.dbt.new_columns import doubt_outside_readers
from lineage_gql.check.dbt.rating import compare
from lineage_gql.check.dbt.report import doubt_readers, verdict_of
from lineage_gql.check.dbt.tagged_data import TaggedData
from lineage_gql.check.dbt.versions import Artifacts, PullRequest, Version, is_built, is_defined
from lineage_gql.check.stored_graph import StoredGraph, ask_about, note_blocked, resource_uuids
from lineage_gql.check.tagged_data import carried_in_graph, hold_to_tags, tags_in_use
from lineage_gql.check.verdict import Change, ChangeKind, HitAsset, Obstacle, Question, Verdict
from lineage_gql.errors import BadInput, NotFound, quoted
from lineage_gql.importers.dbt.pointers import unrecorded_pointers
from lineage_gql.importers.dbt.records import Record, read_record
from lineage_gql.model.kinds import ChangeType, Severity

_IMPORTED = """query ($project: String!, $resource: String, $producer: String, $definitions: Boolean!) {
  dbtImport(project: $project, resource: $resource, producer: $producer) {
    uniqueId mcon definition @include(if: $definitions) } }"""
_NODES = "query ($nodes: [NodeInput!]!) { lineageNodes(nodes: $nodes) { mcon } }"


class WhichImport(NamedTuple):
    """The options --resource and --producer, as the import was given them."""

    resource: str | None = None
    producer: str | None = None


def check_alone(head: Artifacts, base: Artifacts, tags: Sequence[str] = ()) -> Verdict:
    pr = compare(Version.of_artifacts(base), head)
    verdict = verdict_of(pr, mcons={})
    doubt_readers(pr, verdict)
    tagged = TaggedData(pr, tags)
    tagged.add_to(verdict, in_graph={})
    hold_to_tags(verdict, tags, tagged.seen)
    return verdict


async def check_with_graph(
    graph: StoredGraph, head: Artifacts, base: Artifacts | None, which: WhichImport, tags: Sequence[str] = ()
) -> Verdict:
    """Check against the base, or without one against the last import. Nothing is written."""
    project = head.manifest.project
    if not (project or which.producer or base):
        raise BadInput("the manifest does not name its project; give --producer")
    imported = await graph.ask(_IMPORTED, project=project or "", definitions=base is None, **which._asdict())
    mcons = {entry["uniqueId"]: entry["mcon"] for entry in imported}
    if base:
        pr = compare(Version.of_artifacts(base), head)
    elif records := [read_record(entry["definition"]) for entry in imported if entry["definition"]]:
        stored = {record.entry.unique_id: record.entry for record in records}
        records += [Record(entry, (), (), "", {}, None) for entry in unrecorded_pointers(stored, head.manifest)]
        pr = compare(Version.of_records(records, head.manifest.metadata.adapter_type), head)
    else:
        cause = "was imported before its SQL was kept" if imported else "has not been imported there"
        name = quoted(which.producer or project or "")
        raise NotFound(f"{name} {cause}; run `lineage-gql import dbt` on the main branch, or give --base")

    if base and not mcons:
        mcons = await _tables_in_graph(graph, base, which.resource)
    verdict = verdict_of(pr, mcons)
    tables = (entry.relation for entry in head.manifest.entries().values() if entry.relation)
    names = _stored_names(pr.base, mcons)
    # The project itself has the last word on what it builds.
    settled = dict.fromkeys(name for key, name in names.items() if not pr.base.entries[key].is_stub)
    # Its own names are not misspelt, but a graph that has none of them may call its tables something else.
    outside = await _ask(graph, *_questions(pr, names), settled, names_are_sure=bool(mcons))
    # A route that leaves the project and comes back through a source stops at the first model that it meets.
    met = [asset for asset in outside.assets if asset.mcon in settled]
    certain = [_on_data_of(asset) for asset in met if asset.severity is not Severity.POSSIBLE]
    doubtful = [_on_data_of(asset) for asset in met if asset.severity is Severity.POSSIBLE]
    verdict.add(outside)
    verdict.unjudged += await _readers_of_unknown_types(graph, pr, names, settled)
    verdict.add(await _ask(graph, certain, doubtful, settled=()))
    doubt_readers(pr, verdict)
    await doubt_outside_readers(graph, pr, mcons, settled, verdict)
    await note_blocked(graph, verdict, tables)
    tagged = TaggedData(pr, tags)
    asked = {key: (old and mcons.get(old.unique_id)) or key for key, old in tagged.to_look_up.items()}
    tagged.add_to(verdict, await carried_in_graph(graph, asked, tags))
    hold_to_tags(verdict, tags, await tags_in_use(graph, tags, tagged.seen))
    return verdict


async def _ask(
    graph: StoredGraph,
    certain: list[Question],
    doubtful: list[Question],
    settled: Collection[str],
    names_are_sure: bool = False,
) -> Verdict:
    """Return what the questions hit. What only a doubtful one hits is no more than possible."""
    verdict = await ask_about(graph, certain, settled, names_are_sure)
    possible = await ask_about(graph, doubtful, settled)
    possible.assets = [asset._replace(severity=Severity.POSSIBLE) for asset in possible.assets]
    verdict.add(possible)
    return verdict


async def _readers_of_unknown_types(
    graph: StoredGraph, pr: PullRequest, names: Mapping[str, str], settled: Collection[str]
) -> list[Obstacle]:
    """Return the readers outside the project that break if a column gets another sort of value, as it may."""
    questions = [
        Question(names[old.unique_id], ChangeType.TYPE_CHANGE, [column], pr.as_listed(effects.retyped[column]))
        for key, effects in pr.effects.items()
        if (old := pr.in_base(pr.entry(key))) and old.relation and old.unique_id in names
        for column in sorted(effects.maybe_across_families)
    ]
    readers = (await ask_about(graph, questions, settled, names_are_sure=True)).assets
    return [
        Obstacle(f"{reader.name} uses a column whose type may change", reader.changes)
        for reader in readers
        if reader.severity is Severity.BREAKING
    ]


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


def _stored_names(base: Version, mcons: Mapping[str, str]) -> dict[str, str]:
    """Return what the graph finds each entry but a source by. With no import of the project, it may know the tables."""
    own = {key: old for key, old in base.entries.items() if old.resource_type != "source"}
    names = {key: mcons.get(key) or (old.relation.dotted if old.relation else None) for key, old in own.items()}
    return {key: name for key, name in names.items() if name}


def _questions(pr: PullRequest, names: Mapping[str, str]) -> tuple[list[Question], list[Question]]:
    """Return what happens to each of the base's tables for certain, and the tables that only may be hit."""
    certain, doubtful = [], []
    for entry in map(pr.entry, pr.effects):
        old = pr.in_base(entry)
        if old and (old.relation or is_defined(old)) and (name := names.get(old.unique_id)):
            effects = parents.effects_on_old_table(pr, entry)
            for change_type, columns, causes in _harms(effects):
                certain.append(Question(name, change_type, columns, pr.as_listed(causes)))
            if effects.untraced and not effects.rows:
                doubtful.append(Question(name, ChangeType.DATA_CHANGE, None, pr.as_listed(effects.untraced)))
    return certain, doubtful


def _harms(effects: Effects) -> Iterator[tuple[ChangeType, list[str] | None, Collection[Change]]]:
    """Yield a table's harms in `impact`'s terms. The columns that have the same causes go together."""
    if causes := effects.gone | effects.failing:
        yield ChangeType.DELETION, None, causes
    if effects.rows:
        yield ChangeType.DATA_CHANGE, None, effects.rows
    retyped = {column: effects.retyped[column] for column in sorted(effects.across_families)}
    # A loader may bear a drop, and fail on a rename.
    renamed = {
        c: causes for c, causes in effects.lost.items() if any(x.kind is ChangeKind.COLUMN_RENAMED for x in causes)
    }
    harms = {
        ChangeType.DELETION: {column: causes for column, causes in effects.lost.items() if column not in renamed},
        ChangeType.SCHEMA_CHANGE: renamed,
        ChangeType.TYPE_CHANGE: retyped,
        ChangeType.DATA_CHANGE: effects.changed,
    }
    for change_type, by_column in harms.items():
        by_causes: dict[frozenset[Change], list[str]] = {}
        for column, causes in by_column.items():
            by_causes.setdefault(frozenset(causes), []).append(column)
        yield from ((change_type, columns, shared) for shared, columns in by_causes.items())
