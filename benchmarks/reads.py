"""Reads over HTTP: against the textbook server, against each other, and on a graph ten times the size."""

from functools import partial

from benchmarks import graph as shape
from benchmarks.client import Connection, request
from benchmarks.results import Results, interleaved, ms, same
from benchmarks.stage import Stage, mcon_of

DOWNSTREAM = """query ($asset: String!, $limit: Int!) { downstream(asset: $asset, limit: $limit) {
  nodes { mcon objectType displayName depth } edges { source destination } } }"""
IMPACT = """query ($asset: String!, $limit: Int!) { impact(assets: [$asset], limit: $limit) {
  assets { mcon objectType displayName depth severity owners } owners { owner severity mcons } } }"""
TRACE = """query ($asset: String!) { downstreamColumns(asset: $asset, column: "amount") {
  nodes { mcon columnName depth } edges { source sourceColumn destination destinationColumn } } }"""
LOOKUP = "query ($asset: String!) { lineageNode(asset: $asset) { mcon } }"
SEARCH = "query ($text: String) { search(query: $text) { totalHits results { mcon displayName } } }"
TABLES = """query ($after: String, $first: Int) { getTables(first: $first, after: $after) {
  edges { node { mcon fullTableId } } pageInfo { endCursor } } }"""
PAGE = 100_000


def unordered(answer):
    if isinstance(answer, list):
        return sorted(map(unordered, answer), key=repr)
    return {key: unordered(value) for key, value in answer.items()} if isinstance(answer, dict) else answer


def root_of(stage: Stage, results: int) -> str:
    return mcon_of(stage.graph(100_000).roots[stage.scaled(results)])


async def against_textbook(stage: Stage, ours: Connection, textbook: Connection, results: Results) -> None:
    for size, target in ((100, 1), (10_000, 4), (50_000, 4)):
        body = request(DOWNSTREAM, asset=root_of(stage, size), limit=PAGE)
        answer = await ours.data(body)
        same(len(answer["nodes"]), stage.scaled(size), "the region's size")
        same(unordered(answer), unordered(await textbook.data(body)), "downstream")
        mine, theirs = await interleaved(partial(ours.send, body), partial(textbook.send, body), seconds=stage.seconds)
        work = f"`downstream`, {size:,} results: speed against the textbook server"
        results.add(work, theirs / mine, f"{ms(mine)} to {ms(theirs)}", at_least=target)

    bodies = [request(document, asset=root_of(stage, 10_000), limit=PAGE) for document in (IMPACT, DOWNSTREAM)]
    impact, downstream = await interleaved(*(partial(ours.send, body) for body in bodies), seconds=stage.seconds)
    results.add("`impact`, 10,000 results: time against `downstream`", impact / downstream, ms(impact), at_most=2)


async def on_a_larger_graph(stage: Stage, small: Connection, large: Connection, results: Results) -> None:
    root, name = root_of(stage, 1000), shape.table_name(stage.scaled(12_345))
    cases = [
        ("`downstream`, 1,000 results", request(DOWNSTREAM, asset=root, limit=PAGE), 1.5),
        ("`impact`, 1,000 results", request(IMPACT, asset=root, limit=PAGE), 1.5),
        ("a column trace, 1,000 results", request(TRACE, asset=root), 1.5),
        ("lookup by name", request(LOOKUP, asset=name), 1.5),
        ("`search` for a name", request(SEARCH, text=name), 3),
        ("`search` for its beginning", request(SEARCH, text=name.removesuffix("_daily_snapshot")[:-1]), 3),
    ]
    contests = []
    for work, body, target in cases:
        same(unordered(await small.data(body)), unordered(await large.data(body)), work)
        contests.append((work, [body, body], target))
    # The two graphs hold different tables, so this is the same size of page and not the same page.
    cursors = [
        (await c.data(request(TABLES, first=stage.scaled(5000))))["pageInfo"]["endCursor"] for c in (small, large)
    ]
    contests.append(("a page of `getTables`", [request(TABLES, first=100, after=cursor) for cursor in cursors], 1.5))

    for work, bodies, target in contests:
        sends = (partial(connection.send, body) for connection, body in zip((small, large), bodies, strict=True))
        before, after = await interleaved(*sends, seconds=stage.seconds / 2)
        results.add(f"{work}: time on a graph ten times the size", after / before, ms(after), at_most=target)
