"""What history costs: a walk of the past against one of the present, and this code against another checkout."""

import asyncio
import statistics
from datetime import UTC, datetime
from functools import partial

from benchmarks import writes
from benchmarks.client import Connection, request
from benchmarks.reads import DOWNSTREAM, IMPACT, PAGE, TRACE, root_of, unordered
from benchmarks.results import Results, interleaved, ms, same
from benchmarks.stage import Stage

_AS_OF = DOWNSTREAM.replace("Int!)", "Int!, $asOf: DateTime)").replace("$limit)", "$limit, asOf: $asOf)")
_DELETE = "mutation ($mcon: String!) { deleteLineageNode(mcon: $mcon) { edgesDeleted } }"
_DELETED_ONE_IN = 10


def measure(stage: Stage, results: Results) -> None:
    if stage.baseline:
        with stage.ours(stage.copy(stage.loaded(100_000), "written")) as ours, stage.of_baseline(100_000) as baseline:
            asyncio.run(_against_baseline(stage, ours, baseline, results))
    copy = stage.copy(stage.loaded(100_000), "past")
    with stage.ours(stage.loaded(100_000)) as unchanged:
        asyncio.run(_past_walks(stage, copy, unchanged.connect(), results))


async def _past_walks(stage: Stage, url: str, unchanged: Connection, results: Results) -> None:
    """Walk a graph as it was before a tenth of the answer was deleted, and its unchanged twin as it is."""
    then = datetime.now(UTC).isoformat()
    with stage.ours(url) as server:
        changed = server.connect()
        for size in (100, 10_000):
            present = request(DOWNSTREAM, asset=root_of(stage, size), limit=PAGE)
            past = request(_AS_OF, asset=root_of(stage, size), limit=PAGE, asOf=then)
            answer = await unchanged.data(present)
            for node in answer["nodes"][::_DELETED_ONE_IN]:
                await changed.send(request(_DELETE, mcon=node["mcon"]))
            same(unordered(await changed.data(past)), unordered(answer), "the past walk")
            contenders = partial(changed.send, past), partial(unchanged.send, present)
            was, now = await interleaved(*contenders, seconds=stage.seconds)
            work = f"`downstream` as it was, {size:,} results: time against the present"
            results.add(work, was / now, f"{ms(was)} to {ms(now)}", at_most=2)


async def _against_baseline(stage: Stage, ours, baseline, results: Results) -> None:
    connections = ours.connect(), baseline.connect()
    for work, body in (
        ("`downstream`, 100 results", request(DOWNSTREAM, asset=root_of(stage, 100), limit=PAGE)),
        ("`downstream`, 10,000 results", request(DOWNSTREAM, asset=root_of(stage, 10_000), limit=PAGE)),
        ("`impact`, 10,000 results", request(IMPACT, asset=root_of(stage, 10_000), limit=PAGE)),
        ("a column trace, 1,000 results", request(TRACE, asset=root_of(stage, 1000))),
    ):
        same(*[unordered(await connection.data(body)) for connection in connections], work)
        mine, theirs = await interleaved(*(partial(c.send, body) for c in connections), seconds=stage.seconds * 5)
        results.add(f"{work}: time against the baseline", mine / theirs, f"{ms(mine)} to {ms(theirs)}", at_most=1.05)
    streams = [(server.connect, writes.new_edges(stage.scaled(100_000))) for server in (ours, baseline)]
    rounds = [
        [await writes.rate(connect, writes.with_variables, edges, stage.seconds / 2) for connect, edges in streams]
        for _ in range(writes.ROUNDS * 2)
    ]
    mine, theirs = map(statistics.median, zip(*rounds, strict=True))
    results.add(
        "edge upserts: rate against the baseline", mine / theirs, f"{mine:,.0f}/s to {theirs:,.0f}/s", at_least=0.85
    )
