"""Store reports of runs: how each went, and what it said of its job's edges. Their order does not matter."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lineage_gql.model.batch import EdgeWrite
from lineage_gql.model.columnar import chunks
from lineage_gql.model.entities import Account
from lineage_gql.model.facts import DoubtFact, FactKind, RunsFact
from lineage_gql.model.kinds import Completeness, EdgeType
from lineage_gql.model.loose_names import as_stated, doubted
from lineage_gql.model.outcomes import Outcome
from lineage_gql.model.rules import Identity
from lineage_gql.model.runs import (
    MOST_EDGES,
    MOST_RUNS,
    EdgeReport,
    RunEdges,
    RunReport,
    add_columns,
    add_report,
    edge_digest,
    forget_oldest,
    is_far_ahead,
    latest_report,
)
from lineage_gql.model.subscriptions import FailedRun
from lineage_gql.model.times import EARLIEST
from lineage_gql.repository.reading.runs import as_outcome
from lineage_gql.repository.reading.visible import is_live
from lineage_gql.repository.rows import EdgeRow
from lineage_gql.repository.writing.steps import EdgeStep, NodeStep, Work
from lineage_gql.repository.writing.transaction import ROWS_AT_ONCE, Transaction, put_rows, rows_by_key
from lineage_gql.repository.writing.working_copy import WorkingCopy


class Report(NamedTuple):
    node_id: int
    producer_id: int
    recorded_at: int
    outcome: Outcome

    @property
    def key(self) -> tuple[int, str]:
        return self.node_id, self.outcome.digest


async def reports_in(works: Sequence[Work], saved: WorkingCopy) -> list[Report]:
    """Return the batches' reports on the nodes that there are, and count them in each answer.

    A run stays with the node as it was written, which is made if only its place is there.
    """
    found = [(work, ref, outcome) for work in works for ref, outcome in work.batch.runs if saved.nodes.find(ref)]
    nodes = saved.nodes
    if not all(nodes.find_written(ref) for _, ref, _ in found):
        copy = saved.afresh()
        nodes = copy.nodes
        await nodes.load_refs([ref for _, ref, _ in found])
        for _, ref, _ in found:
            nodes.resolve(ref)
        await nodes.assign_keys()
        nodes.vacate_placed()
        await copy.save()
    for work, _, _ in found:
        work.written.runs_recorded += 1
    return [Report(nodes.resolve_written(ref).key, work.producer, work.request.now, run) for work, ref, run in found]


async def save_runs(session: Transaction, account: Account, reports: Iterable[Report]) -> None:
    for chunk in chunks(reports, ROWS_AT_ONCE):
        keys = [report.key for report in chunk]
        rows = await rows_by_key(session, "runs", Outcome._fields, list(set(keys)))
        known = {key: as_outcome(fields) for key, fields in rows.items()}
        news = {}
        for key, report in zip(keys, chunk, strict=True):
            outcome = _joined(known.get(key), report)
            if outcome.has_failed and not (key in known and known[key].has_failed):
                session.failed_runs.append(FailedRun(*key))
            if outcome != known.get(key):
                known[key] = outcome
                news[key] = (*key, account.key, report.producer_id, report.recorded_at, outcome.began_at, *outcome)
        await put_rows(session, "runs", list(news.values()))


def _joined(known: Outcome | None, report: Report) -> Outcome:
    """Add a report to its run. One from the far future counts as made when it first came, or it would stay the last."""
    outcome = report.outcome
    if is_far_ahead(outcome.reported_at, report.recorded_at):
        at = known.reported_at if known and known.state is outcome.state else report.recorded_at
        outcome = outcome._replace(reported_at=at, started_at=outcome.started_at and min(outcome.started_at, at))
    return (known or outcome).joined(outcome)


def record_report(copy: WorkingCopy, step: NodeStep, report: RunReport) -> RunEdges:
    """Store the report, leave in `work.settled` what holds of each edge of its batch, and return its run."""
    work, node = step.work, step.node.key
    at = work.request.now if report.at is None or is_far_ahead(report.at, work.request.now) else report.at
    words: dict[str, EdgeReport] = {}
    for edge in work.batch.edges:
        digest = digest_of_edge(work, edge)
        word = EdgeReport(edge.completeness and as_stated(edge.completeness), at, is_retired=edge.expire_at == EARLIEST)
        words[digest] = words.get(digest, word).joined(word)

    runs = [run for fact in RunsFact.among(copy.facts.said_by(node, FactKind.RUNS, step.claimant)) for run in fact.runs]
    run = add_report(runs, report, at, words)
    for output in work.batch.nodes:
        if output.columns or output.explained_columns is not None:
            digest = digest_of_edge(work, EdgeWrite(step.write.ref, output.ref, EdgeType.MODIFIES))
            if digest in words:
                add_columns(run, digest, [column.name for column in output.columns or ()], output.explained_columns)
    work.settled = {digest: latest_report(runs, digest) for digest in words}
    drops = [(edge, word) for each in runs for edge, word in each.words.items() if word.is_retired]
    work.dropped_since = {edge for edge, word in drops if word.at > at}
    work.is_long_overtaken = len(runs) > MOST_RUNS and run is runs[0]
    forget_oldest(runs)
    copy.facts.replace(node, FactKind.RUNS, [RunsFact(runs)], step.claimant)
    copy.facts.replace(node, FactKind.DOUBT, [] if runs[-1].vouches else [DoubtFact(None)], step.claimant)
    return run


def settled_write(step: EdgeStep, stored: EdgeRow | None) -> EdgeWrite | None:
    """Return a reported edge as the latest run to name it has it, or None if there is nothing to write."""
    work, write = step.work, step.write
    word = work.settled[digest := digest_of_edge(work, write)]
    if digest in work.dropped_since:  # its mappings went with the table
        write = write._replace(columns=None, completeness=None)
    if stored and work.is_long_overtaken:
        return None if word.is_retired else write._replace(expire_at=None, completeness=None)
    if word.is_retired:
        return write._replace(expire_at=EARLIEST) if stored and stored.expire_at != EARLIEST else None
    # A remembered word alone makes nothing complete, since the mappings may have lapsed or been deleted.
    before = stored.completeness if stored and is_live(stored, work.request.now) else Completeness.UNKNOWN
    said = write.completeness or before
    completeness = min(word.completeness or Completeness.UNKNOWN, max(as_stated(before), as_stated(said)))
    completeness = completeness if said == as_stated(said) else doubted(completeness)
    expire_at = None if write.expire_at == EARLIEST else write.expire_at
    return write._replace(expire_at=expire_at, completeness=completeness)


def claims_to_renew(copy: WorkingCopy, step: NodeStep, run: RunEdges) -> list[EdgeRow]:
    """Return the claims that a run has named or, where that is not known, the producer's live ones at the node."""
    work, job = step.work, step.work.as_written(step.write.ref).identity
    claims = [
        claim
        for claim in copy.edges.touching(step.node.key)
        if copy.edges.producer_of(claim) == work.batch.producer and job in copy.written_ends(claim)
    ]
    if not 0 < len(run.words) < MOST_EDGES:
        return [claim for claim in claims if is_live(claim, work.request.now)]
    standing = {digest for digest, word in run.words.items() if not word.is_retired}
    return [claim for claim in claims if _digest(*copy.written_ends(claim), claim.edge_type) in standing]


def digest_of_edge(work: Work, edge: EdgeWrite) -> str:
    return _digest(work.as_written(edge.source).identity, work.as_written(edge.destination).identity, edge.edge_type)


def _digest(source: Identity, destination: Identity, edge_type: int) -> str:
    ends = source.resource_id, source.object_id, destination.resource_id, destination.object_id
    return edge_digest(*ends, str(int(edge_type)))
