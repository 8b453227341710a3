"""Single edge upserts from 16 clients."""

import asyncio
import itertools
import json
import random
import statistics
import time

from benchmarks import graph as shape
from benchmarks.client import request
from benchmarks.results import Results, same
from benchmarks.stage import Stage

CLIENTS = 16
ROUNDS = 7
PAYLOAD = "{ edge { source { mcon } destination { mcon } } }"
UPSERT = f"""mutation ($source: NodeInput!, $destination: NodeInput!) {{
  createOrUpdateLineageEdge(source: $source, destination: $destination) {PAYLOAD} }}"""


def with_variables(source: dict, destination: dict) -> bytes:
    return request(UPSERT, source=source, destination=destination)


def with_literals(source: dict, destination: dict) -> bytes:
    def literal(end: dict) -> str:
        return "{" + ", ".join(f"{name}: {json.dumps(value)}" for name, value in end.items()) + "}"

    call = f"createOrUpdateLineageEdge(source: {literal(source)}, destination: {literal(destination)})"
    return request(f"mutation {{ {call} {PAYLOAD} }}")


def new_edges(size: int):
    """From a stored node, to another or, one time in three, to a new one."""
    chance = random.Random(0)
    for fresh in itertools.count(size):
        ends = chance.sample(range(size), 2) if fresh % 3 else (chance.randrange(size), fresh)
        yield [
            {"objectType": shape.object_type(n), "objectId": shape.object_id(n), "resourceName": "warehouse"}
            for n in ends
        ]


async def rate(connect, spell, edges, seconds: float) -> float:
    async def client() -> int:
        connection, done = connect(), 0
        while time.perf_counter() < started + seconds:
            await connection.send(spell(*next(edges)))
            done += 1
        connection.close()
        return done

    started = time.perf_counter()
    return sum(await asyncio.gather(*(client() for _ in range(CLIENTS)))) / (time.perf_counter() - started)


async def upserts(stage: Stage, ours, noop, textbook, results: Results) -> None:
    size = stage.scaled(100_000)
    first = next(new_edges(size))
    spellings = [(ours, with_variables), (ours, with_literals), (textbook, with_variables)]
    answers = [await connect().data(spell(*first)) for connect, spell in spellings]
    same(answers, answers[:1] * 3, "an upsert")

    contenders = [*spellings, (noop, with_variables), (ours, lambda *_: request("mutation { __typename }"))]
    edges = new_edges(size)
    rounds = [[await rate(*contender, edges, stage.seconds / 2) for contender in contenders] for _ in range(ROUNDS)]
    variables, literals, baseline, nothing, empty = map(statistics.median, zip(*rounds, strict=True))
    results.add(
        "edge upserts: rate against the no-op",
        variables / nothing,
        f"{variables:,.0f}/s to {nothing:,.0f}/s",
        at_least=0.55,
    )
    results.add("edge upserts: rate against `mutation { __typename }`", variables / empty, f"{empty:,.0f}/s")
    detail = f"{variables:,.0f}/s to {baseline:,.0f}/s"
    results.add("edge upserts: rate against the textbook server", variables / baseline, detail, at_least=4)
    results.add(
        "edge upserts with literals: rate against variables", literals / variables, f"{literals:,.0f}/s", at_least=0.5
    )
