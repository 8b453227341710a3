"""Checking a migration against a stored graph, which it only reads."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from lineage_gql.check.migration.copies import failing_loads
from lineage_gql.check.migration.gaps import Gaps
from lineage_gql.check.migration.holders import holders
from lineage_gql.check.migration.inquiries import Inquiries
from lineage_gql.check.migration.judgement import Judge
from lineage_gql.check.migration.new_columns import doubts_of_readers
from lineage_gql.check.migration.rehearsal import Migration, Rehearsal
from lineage_gql.check.migration.stored_tables import Neighbourhood
from lineage_gql.check.migration.tagged_data import note_tagged_data
from lineage_gql.check.migration.twins import without_twins
from lineage_gql.check.stored_graph import StoredGraph, ask_about, note_blocked
from lineage_gql.check.verdict import HitAsset, Obstacle, Verdict
from lineage_gql.errors import Ambiguous, NotFound, quoted, some_of
from lineage_gql.model.kinds import Severity
from lineage_gql.model.names import TableName
from lineage_gql.model.node_types import TRIGGER
from lineage_gql.sql.dialects import checks_width_of_views
from lineage_gql.sql.operations import Container

if TYPE_CHECKING:
    from sqlglot import Dialect

_LOOK_UP = "query ($name: String!) { impact(assets: [$name], maxDepth: 1, limit: 1) { roots { objectId } } }"


async def check_sql(
    graph: StoredGraph, migration: Migration, resource: str | None = None, tags: Sequence[str] = ()
) -> Verdict:
    """Return what a migration changes and hits. With no resource, its tables are looked for in all."""
    names = [*migration.names, *migration.exported, *await holders(graph, migration.statements, resource)]

    async def played_on(stored: Neighbourhood) -> Verdict:
        await stored.load(names, migration.containers, resource)
        rehearsal = _rehearsal_of(stored, migration.dialect)
        rehearsal.play(without_twins(migration.statements, rehearsal.nodes, migration.twins))
        for export in migration.exports:
            rehearsal.note_write(export)
        judged = await judge(graph, rehearsal)
        await note_tagged_data(graph, rehearsal, judged, tags)
        return judged

    verdict, stored = Verdict(warnings=list(migration.warnings)), Neighbourhood(graph)
    verdict.add(await played_on(stored))
    if stored.namesake_copies and not _failing(verdict):
        # A loader alters a copy, and seldom a migration. But the guess must not be what lets one pass.
        on_copies = await played_on(Neighbourhood(graph, means_copies=True))
        if broken := _failing(on_copies):
            copies, readers = (some_of([one.name for one in some]) for some in (stored.namesake_copies, broken))
            reason = f"if it is meant for the copy {copies}, it breaks {readers}; say which it means with --resource"
            file = next((change.file for change in on_copies.changes), None)
            verdict.unjudged.append(Obstacle(reason, verdict.changes, file))
    await note_blocked(graph, verdict, migration.names)
    return verdict


async def rehearse(
    graph: StoredGraph,
    dialect: "Dialect",
    names: Iterable[TableName],
    containers: Iterable[Container] = (),
    resource: str | None = None,
) -> Rehearsal:
    """Return a catalog of the stored tables and routines with these names, and of all that depends on them."""
    stored = Neighbourhood(graph)
    await stored.load(names, containers, resource)
    return _rehearsal_of(stored, dialect)


def _rehearsal_of(stored: Neighbourhood, dialect: "Dialect") -> Rehearsal:
    rehearsal = Rehearsal(dialect, stored.by_mcon.values())
    rehearsal.catalog.places.warnings |= dict.fromkeys(stored.warnings)
    return rehearsal


async def judge(graph: StoredGraph, rehearsal: Rehearsal, has_run: bool = False) -> Verdict:
    """Rate how a rehearsal's catalog now differs from the stored one. `has_run`: no engine has refused any of it."""
    judged = Judge(rehearsal)
    inquiries = Inquiries(judged)
    gaps = Gaps(judged, inquiries)
    verdict, rated = judged.verdict(has_run), Verdict()
    verdict.add(gaps.verdict())
    for copy in failing_loads(judged):
        verdict.add(Verdict(list(copy.changes), [copy]))
    for place, changes in gaps.unknown_tables():
        reason = f"the graph does not know {place.name.dotted}, so what reads it was not checked"
        verdict.unjudged.append(Obstacle(reason + await _near_names(graph, place.name), changes, changes[0].file))
    views_adapt = not checks_width_of_views(rehearsal.dialect)
    for table, gained, others in gaps.new_names():
        verdict.unjudged += [doubt async for doubt in doubts_of_readers(graph, table.mcon, gained, others, views_adapt)]
    for inquiry in [*inquiries.of_changes(), inquiries.below(judged.left_stale())]:
        rated.add(await ask_about(graph, *inquiry))

    # Follow each failure that stored lineage did not show. A new view may read what fails, and be read in turn.
    # The writers whose own SQL binds were left out, so a trigger that fails them is asked about again.
    followed = {hit.mcon for hit in _failing(rated) if hit.object_type != TRIGGER}
    verdict.add(rated)
    while True:
        verdict.add(Verdict(assets=judged.over_failing(_failing(verdict))))
        fresh = [hit for hit in _failing(verdict) if (hit.mcon or hit.object_id) not in followed]
        if not fresh:
            return verdict
        below = await ask_about(graph, *inquiries.below(fresh))
        followed.update(hit.mcon or hit.object_id for hit in [*fresh, *_failing(below)])
        verdict.add(below)


def _failing(verdict: Verdict) -> list[HitAsset]:
    return [asset for asset in verdict.assets if asset.severity is Severity.BREAKING]


async def _near_names(graph: StoredGraph, name: TableName) -> str:
    """Return the end of a message that suggests what a name may have meant, or nothing."""
    try:
        [namesake] = (await graph.ask(_LOOK_UP, name=name.table))["roots"]
    except Ambiguous as error:
        return f"; {str(error).partition(': ')[2]}"
    except NotFound as error:
        return "".join(str(error).partition("; did you mean")[1:])
    return f"; did you mean {quoted(namesake['objectId'])}?"
