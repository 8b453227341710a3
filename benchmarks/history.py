"""What history costs: a walk of the past against one of the present."""

import asyncio
from datetime import UTC, datetime
from functools import partial

from benchmarks.client import Connection, request
from benchmarks.reads import DOWNSTREAM, PAGE, root_of, unordered
from benchmarks.results import Results, interleaved, ms, same
from benchmarks.stage import Stage

_AS_OF = DOWNSTREAM.replace("Int!)", "Int!, $asOf: DateTime)").replace("$limit)", "$limit, asOf: $asOf)")
_DELETE = "mutation ($mcon: String!) { deleteLineageNode(mcon: $mcon) { edgesDeleted } }"
_DELETED_ONE_IN = 10


def measure(stage: Stage, results: Results) -> None:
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
