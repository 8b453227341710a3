"""An account's commits, every version of its rows, and its runs, as the records of a dump."""

from collections.abc import AsyncIterator
from typing import Any

import orjson

from lineage_gql.model.history import STILL_STANDS, Span
from lineage_gql.model.kinds import EdgeType, FactKind
from lineage_gql.model.times import EARLIEST, FOREVER, format_time
from lineage_gql.repository.dump_fields import Fields, Records, claim_fields, edge_fields, fact_fields, outcome_fields
from lineage_gql.repository.pacing import chunks
from lineage_gql.repository.reading.history import History
from lineage_gql.repository.reading.runs import OUTCOME_COLUMNS, as_outcome
from lineage_gql.repository.reading.versions import Versions
from lineage_gql.repository.reading.view import PastView, ReadView
from lineage_gql.repository.rows import EdgeRow, FactRow, GraphRow, MappingsRow, NodeClaimRow, NodeRow, Version

_AT_ONCE = 1000  # commits, or nodes
_ALL_OF_HISTORY = Span(EARLIEST, FOREVER, 0, STILL_STANDS)


async def history_records(view: ReadView) -> AsyncIterator[Records]:
    history, versions = History(view), Versions(PastView(view, _ALL_OF_HISTORY))
    for numbers in chunks(await history.commit_numbers(), _AT_ONCE):
        commits = sorted((await history.commits(numbers)).values())
        yield [
            ("commit", {"number": c.number, "at": format_time(c.committed_at), "key": c.key_id, "label": c.label})
            for c in commits
        ]
    keys = await versions.node_keys()
    producers = dict(map(tuple, await view.fetch("SELECT id, name FROM producers WHERE account_id = :account")))
    encoder = _Encoder(keys, producers)
    for page in chunks(keys, _AT_ONCE):
        yield encoder.records(await versions.nodes(page))
    for page in chunks(keys, _AT_ONCE):
        edges = await versions.edges(page)
        yield encoder.records(await versions.claims(page))
        yield encoder.records(await versions.facts(page, FactKind))
        yield encoder.records(edges)
        yield encoder.records(await versions.mappings(edges))
        yield encoder.records(await versions.output_mappings(edges))
        yield await _run_records(view, page, encoder)


class _Encoder:
    """Numbers the nodes afresh, since their keys tell of other accounts."""

    def __init__(self, keys: list[int], producers: dict[int, str]) -> None:
        self._numbers = {key: number for number, key in enumerate(keys)}
        self.producers = producers

    def number(self, key: int) -> int:
        return self._numbers.setdefault(key, len(self._numbers))

    def records(self, versions: list[Version[Any]]) -> Records:
        records = []
        for since, until, row in sorted(versions, key=lambda version: (version.row.key, version.since)):
            kind, fields = self._record(row)
            stood = {"since": since, "until": None if until == STILL_STANDS else until}
            records.append((kind, {**stood, "node": self.number(row.node_id), **fields}))
        return records

    def _record(self, row: GraphRow) -> tuple[str, Fields]:
        if isinstance(row, NodeRow):
            return "nodeVersion", {
                "id": (row.resource_uuid, row.object_type, row.object_id),
                "name": row.name,
                "tableType": row.table_type,
                "expireAt": format_time(row.expire_at),
                "mergedInto": None if row.merged_into is None else self.number(row.merged_into),
            }
        producer = self.producers[row.producer_id]
        if isinstance(row, NodeClaimRow):
            return "claimVersion", claim_fields(producer, row)
        if isinstance(row, FactRow):
            return "factVersion", fact_fields(producer, row)
        if isinstance(row, EdgeRow):
            return "edgeVersion", {"sourceNode": self.number(row.source_id), **edge_fields(producer, row)}
        fields = {
            "sourceNode": self.number(row.source_id),
            "producer": producer,
            "columns": orjson.Fragment(row.mappings),
        }
        if isinstance(row, MappingsRow):
            return "mappingsVersion", {**fields, "edgeType": EdgeType(row.edge_type).name}
        return "outputMappingsVersion", {**fields, "output": self.number(row.output_id)}


async def _run_records(view: ReadView, keys: list[int], encoder: _Encoder) -> Records:
    select = ["r.node_id", "r.digest", "r.producer_id", "r.recorded_at", *OUTCOME_COLUMNS]
    rows = sorted(map(tuple, await view.rows(select, "FROM runs r WHERE r.node_id IN :keys", keys)))
    return [
        (
            "run",
            {
                "node": encoder.number(node),
                "producer": encoder.producers[producer],
                "recordedAt": format_time(recorded_at),
                **outcome_fields(as_outcome(fields)),
            },
        )
        for node, _, producer, recorded_at, *fields in rows
    ]
