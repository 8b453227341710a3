"""Add logged queries to the usage of their tables. A row of a log counts once, however often it comes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import orjson

from lineage_gql.model.batch import QueryShape
from lineage_gql.model.columnar import chunks
from lineage_gql.model.entities import Account
from lineage_gql.model.usage import WHOLE_TABLE, Tally, digest_of
from lineage_gql.repository.drivers.session import Row, Session
from lineage_gql.repository.layout import COUNTED_QUERIES, TABLE_READS
from lineage_gql.repository.pacing import paced
from lineage_gql.repository.reading.usage import bare_name, parse_tallies
from lineage_gql.repository.writing.node_set import NodeSet
from lineage_gql.repository.writing.steps import Work
from lineage_gql.repository.writing.transaction import ROWS_AT_ONCE, put_rows, rows_by_key

_SHAPES_IN_A_TURN = 20
_MOST_NAMED = 5


class Reader(NamedTuple):
    """One person at one table."""

    resource: int
    object_id: str
    person: str

    @property
    def key(self) -> tuple[int, str, str]:
        return self.resource, bare_name(self.object_id), digest_of(self.object_id, self.person)


async def save_usage(session: Session, account: Account, works: Sequence[Work], nodes: NodeSet) -> None:
    for work in works:
        if shapes := [shape for shape in work.batch.queries if shape.reads]:
            added = await _new_tallies(session, account, shapes, nodes, work)
            for chunk in chunks(added, ROWS_AT_ONCE):
                await _add(session, account, {reader: added[reader] for reader in chunk}, work.request.now)
            if unknown := sorted({ref.object_id for s in shapes for ref, _ in s.reads if not nodes.find(ref)}):
                work.written.warnings.append(
                    f"names that the graph lacks, among those that queries read: {len(unknown):,}, such as "
                    f"{', '.join(unknown[:_MOST_NAMED])}; each counts for every table that it may mean"
                )


async def restore_reads(
    session: Session, account: Account, reads: Sequence[tuple[Reader, int, dict[str, Tally]]]
) -> None:
    """Store tallies, each with when it was recorded. Stored ones may count the same queries, so the larger stays."""
    keys = [reader.key for reader, _, _ in reads]
    times = await _stored(session, TABLE_READS, "recorded_at", keys)
    texts = await _stored(session, TABLE_READS, "tallies", keys)
    rows = {}
    for key, (reader, recorded_at, tallies) in zip(keys, reads, strict=True):
        joined = parse_tallies(texts.get(key, "{}"))
        for column, tally in tallies.items():
            joined[column] = tally.at_least(joined.get(column, Tally()))
        times[key] = max(recorded_at, times.get(key, recorded_at))
        texts[key] = orjson.dumps(joined, default=tuple).decode()
        rows[key] = (*key, account.key, times[key], reader.object_id, reader.person, texts[key])
    await put_rows(session, TABLE_READS, list(rows.values()))


async def restore_counted(session: Session, account: Account, counted: Iterable[tuple[int, str, int, int]]) -> None:
    """Mark rows of a log as counted. Each is its resource, its digest, when it was recorded, and its calls."""
    for chunk in chunks(counted, ROWS_AT_ONCE):
        known = await _stored(session, COUNTED_QUERIES, "calls", [row[:2] for row in chunk])
        rows = {}
        for resource, digest, recorded_at, calls in chunk:
            if calls > known.get((resource, digest), 0):
                known[resource, digest] = calls
                rows[resource, digest] = resource, digest, account.key, recorded_at, calls
        await put_rows(session, COUNTED_QUERIES, list(rows.values()))


async def _new_tallies(
    session: Session, account: Account, shapes: Sequence[QueryShape], nodes: NodeSet, work: Work
) -> dict[Reader, dict[str, Tally]]:
    """Mark the executions as counted, and return what those that were not yet counted add."""
    resources = [nodes.resource_key(shape.reads[0].ref) for shape in shapes]
    keys = {(key, run.digest) for key, shape in zip(resources, shapes, strict=True) for run in shape.executions}
    counted = await _counted(session, account, sorted(keys))
    news: dict[tuple[int, str], int] = {}
    added: dict[Reader, dict[str, Tally]] = defaultdict(lambda: defaultdict(Tally))
    async for some in paced(list(zip(resources, shapes, strict=True)), _SHAPES_IN_A_TURN):
        for resource, shape in some:
            by_person: dict[str, Tally] = defaultdict(Tally)
            for run in shape.executions:
                if (more := run.calls - counted.get((resource, run.digest), 0)) > 0:
                    counted[resource, run.digest] = news[resource, run.digest] = run.calls
                    by_person[run.person] = by_person[run.person].plus(Tally(more, run.at))
                    work.written.reads_counted += more
            for ref, columns in shape.reads:
                its_resource, names = nodes.resource_key(ref), {WHOLE_TABLE, *map(str.lower, columns)}
                for person, tally in by_person.items():
                    tallies = added[Reader(its_resource, ref.object_id, person)]
                    for name in names:
                        tallies[name] = tallies[name].plus(tally)
    await put_rows(session, COUNTED_QUERIES, [(*key, account.key, work.request.now, news[key]) for key in sorted(news)])
    return added


async def _counted(session: Session, account: Account, keys: Sequence[tuple[int, str]]) -> dict[Row, int]:
    """Return the calls counted for each resource and digest, also under a resource that was later merged into it."""
    counted = await _stored(session, COUNTED_QUERIES, "calls", keys)
    sql = "SELECT id, merged_into FROM resources WHERE account_id = :account AND merged_into IN :keys"
    for former, resource in await session.fetch(sql, account=account.key, keys=list({key for key, _ in keys})):
        as_before = [(former, digest) for key, digest in keys if key == resource]
        for (_, digest), calls in (await _stored(session, COUNTED_QUERIES, "calls", as_before)).items():
            counted[resource, digest] = max(calls, counted.get((resource, digest), 0))
    return counted


async def _add(session: Session, account: Account, added: dict[Reader, dict[str, Tally]], now: int) -> None:
    keys = {reader: reader.key for reader in added}
    stored = await _stored(session, TABLE_READS, "tallies", list(keys.values()))
    rows = []
    for reader, tallies in added.items():
        for column, earlier in parse_tallies(stored.get(keys[reader], "{}")).items():
            tallies[column] = tallies[column].plus(earlier)
        text = orjson.dumps(tallies, default=tuple).decode()
        rows.append((*keys[reader], account.key, now, reader.object_id, reader.person, text))
    await put_rows(session, TABLE_READS, rows)


async def _stored(session: Session, table: str, column: str, keys: Sequence[Row]) -> dict[Row, Any]:
    return {key: value for key, (value,) in (await rows_by_key(session, table, [column], keys)).items()}
