"""Store how runs went. What is stored of a run is the same in whichever order its reports come."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from lineage_gql.model.entities import Account
from lineage_gql.model.outcomes import Outcome
from lineage_gql.repository.drivers.session import Session
from lineage_gql.repository.layout import given_rows
from lineage_gql.repository.pacing import chunks
from lineage_gql.repository.reading.runs import OUTCOME_COLUMNS, as_outcome
from lineage_gql.repository.writing.node_set import NodeSet
from lineage_gql.repository.writing.steps import Work

_RUNS_AT_ONCE = 5000
_KEY = ("node_id", "digest")
_VALUES = ("account_id", "producer_id", "recorded_at", "began_at", *Outcome._fields)


@cache
def _stored() -> str:
    return f"""FROM {given_rows("runs", _KEY)}
        JOIN_IN_ORDER runs r ON r.node_id = given.node_id AND r.digest = given.digest"""


@cache
def _upsert() -> str:
    return f"""INSERT INTO runs ({", ".join([*_KEY, *_VALUES])})
        SELECT * FROM {given_rows("runs", [*_KEY, *_VALUES])} WHERE true
        ON CONFLICT (node_id, digest) DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in _VALUES)}"""


class Report(NamedTuple):
    node_id: int
    producer_id: int
    recorded_at: int
    outcome: Outcome

    @property
    def key(self) -> tuple[int, str]:
        return self.node_id, self.outcome.digest


def reports_in(works: Sequence[Work], nodes: NodeSet) -> list[Report]:
    """Return the batches' reports on the nodes that there are, and count them in each answer."""
    reports = []
    for work in works:
        for ref, outcome in work.batch.runs:
            if node := nodes.find(ref):
                reports.append(Report(node.key, work.producer, work.request.now, outcome))
                work.written.runs_recorded += 1
    return reports


async def save_runs(session: Session, account: Account, reports: Iterable[Report]) -> None:
    for chunk in chunks(reports, _RUNS_AT_ONCE):
        keys = [report.key for report in chunk]
        rows = await session.rows(["r.node_id", "r.digest", *OUTCOME_COLUMNS], _stored(), given=list(set(keys)))
        known = {(node, digest): as_outcome(fields) for node, digest, *fields in rows}
        news = {}
        for key, report in zip(keys, chunk, strict=True):
            outcome = known.get(key, report.outcome).joined(report.outcome)
            if outcome != known.get(key):
                known[key] = outcome
                news[key] = (*key, account.key, report.producer_id, report.recorded_at, outcome.began_at, *outcome)
        if news:
            await session.fetch(_upsert(), given=list(news.values()))
