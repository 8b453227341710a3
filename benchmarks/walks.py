"""The walk alone, in this process, against an embedded graph database."""

import csv
from functools import partial
from pathlib import Path

import ladybug

from benchmarks import graph as shape
from benchmarks.results import Results, interleaved, ms, same
from benchmarks.stage import Stage, mcon_of
from lineage_gql import Settings
from lineage_gql.model.kinds import Direction
from lineage_gql.repository import Database

WALK = "MATCH (root:Node {id: $root})-[route:Feeds* SHORTEST 1..30]->(reached:Node) RETURN reached.id, length(route)"


def ladybug_with(stage: Stage) -> ladybug.Connection:
    """It is given only the live edges, so unlike us it has no expiry to check."""
    graph = stage.graph(1_000_000)
    path = stage.folder / f"ladybug_{graph.size}"
    is_new = not path.exists()
    connection = ladybug.Connection(ladybug.Database(path, buffer_pool_size=2**31))
    if is_new:
        connection.execute("CREATE NODE TABLE Node (id INT64 PRIMARY KEY)")
        connection.execute("CREATE REL TABLE Feeds (FROM Node TO Node)")
        _copy(connection, "Node", ([node] for node in graph.writing_order()), stage.folder)
        _copy(connection, "Feeds", (edge[:2] for edge in graph.edges() if not edge.has_expired), stage.folder)
    return connection


def _copy(connection: ladybug.Connection, table: str, rows, folder: Path) -> None:
    with (folder / "rows.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    connection.execute(f"COPY {table} FROM '{folder / 'rows.csv'}' (header = false)")


async def against_ladybug(stage: Stage, url: str, results: Results) -> None:
    connection = ladybug_with(stage)
    async with Database(Settings(database=url)) as database:
        account = await database.keys.account()

        async def ours(root):
            async with database.repository(account) as repository:
                return (await repository.walks.walk([root], Direction.DOWNSTREAM)).depths

        async def theirs(node):
            return connection.execute(WALK, {"root": node}).get_all()

        for size in (1000, 10_000):
            node = stage.graph(1_000_000).roots[stage.scaled(size)]
            async with database.repository(account) as repository:
                root = await repository.finder.get(mcon_of(node))
                depths = await ours(root)
                known = await repository.nodes.load(depths)
            found = {known[key].object_id: depth for key, depth in depths.items() if depth}
            same(found, {shape.object_id(n): depth for n, depth in await theirs(node) if n != node}, "the walk")
            mine, other = await interleaved(partial(ours, root), partial(theirs, node), seconds=stage.seconds)
            work = f"the walk alone, {size:,} results: speed against ladybug"
            results.add(work, other / mine, f"{ms(mine)} to {ms(other)}", at_least=1)
    connection.database.close()
