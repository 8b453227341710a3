"""Jobs that write a table break with it too. They lie upstream, so no walk from the change meets them."""

from collections.abc import Collection, Sequence

from lineage_gql.graph.columns import ColumnGraph, Place
from lineage_gql.impact import rules
from lineage_gql.impact.findings import Causes, Findings, Hit, include
from lineage_gql.model.entities import Node
from lineage_gql.repository import Repository
from lineage_gql.repository.reading.declarations import Declaration, declarations

_OPENLINEAGE = "openlineage"  # how its producers' names begin


async def rate_writing_jobs(
    repository: Repository, found: Sequence[Findings], upstream: ColumnGraph, settled: Collection[int]
) -> set[int]:
    """Rate the jobs that write a changed column by name, or a table whose trigger fails. Return them."""
    tables = {key for findings in found for key in (*findings.roots, *findings.unwritable)}
    written = await repository.edges.written_by_jobs(tables)
    if not written:
        return set()
    await upstream.load_hops(written)
    jobs = {table: {hop.far for hop in upstream.hops(table) if hop.is_to_job} - {*settled} for table in written}
    known = await repository.nodes.load(job for its_jobs in jobs.values() for job in its_jobs)
    said = await declarations(repository.view, written)
    outsiders = {
        table: {job for job in its_jobs if not _defines(known[job], said.get(table, ()), len(its_jobs) == 1)}
        for table, its_jobs in jobs.items()
        if table not in settled
    }
    rated = set()
    for findings in found:
        changed = _changed_places(findings, [table for table in outsiders if outsiders[table]])
        for move in await upstream.moves(changed, own_only=True):
            table, job = move.near.node, move.far.node
            if job in outsiders[table] and move.is_direct:
                hit = Hit(job, Hit(table), rules.WRITES_COLUMN, move.near.column)
                findings.rate_outside_walk(hit, changed[move.near])
                rated.add(job)
        for table in findings.unwritable.keys() & jobs.keys():
            for job in jobs[table]:
                hit = Hit(job, findings.route_to(table), rules.FIRES_FAILING_TRIGGER)
                findings.rate_outside_walk(hit, findings.unwritable[table])
                rated.add(job)
    return rated


def _changed_places(findings: Findings, tables: Collection[int]) -> dict[Place, Causes]:
    """Return what the changes themselves take from these tables, or retype."""
    places: dict[Place, Causes] = {}
    for table in findings.roots.keys() & tables:
        for column, causes in (*findings.lost.get(table, {}).items(), (None, findings.failing.get(table, 0))):
            if own := causes & findings.roots[table]:
                include(places, Place(table, column), own)
    return places


def _defines(job: Node, of_table: Sequence[Declaration], is_only_job: bool) -> bool:
    """Say whether a job is the table's own definition, so that changing the table means changing the job."""
    standing = [one for one in of_table if one.stands]
    is_dbt_run = job.table_type is not None
    has_query = any(one.columns is None and not one.is_source for one in standing)
    is_known_only_from_runs = all(one.producer.startswith(_OPENLINEAGE) for one in standing)
    return is_dbt_run or has_query or (is_only_job and is_known_only_from_runs)
