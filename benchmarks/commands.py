"""How soon `lineage-gql impact` answers on a small graph, against starting Python. Each is a whole process."""

import asyncio
import sys
from functools import partial

from benchmarks.results import Results, interleaved, ms
from benchmarks.stage import Stage
from lineage_gql import demo
from tests.support.processes import succeed


def measure(stage: Stage, results: Results) -> None:
    database = stage.database("small", fresh=True)
    succeed("import", "dbt", demo.FOLDER, "--database", database)
    with stage.ours(database) as server:

        async def impact(*place: str) -> None:
            succeed("impact", "raw.users", *place, env={"LINEAGE_GQL_KEY": server.secret})

        async def nothing() -> None:
            succeed("-c", "pass", program=[sys.executable])

        contenders = partial(impact, "--url", server.url), partial(impact, "--database", database), nothing
        on_server, on_database, python = asyncio.run(interleaved(*contenders, seconds=3 * stage.seconds))
    for option, seconds, at_most in (("--url", on_server, 15), ("--database", on_database, 50)):
        work = f"`lineage-gql impact {option}` on a small graph: time against `python -c pass`"
        results.add(work, seconds / python, f"{ms(seconds)} to {ms(python)}", at_most=at_most)
