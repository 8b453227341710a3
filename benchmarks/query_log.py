"""What a long query log costs beside its different shapes alone, each imported as a whole process."""

import csv
import random
import time

from benchmarks.results import Results, ms, same
from benchmarks.stage import Stage
from tests.support.processes import succeed

_QUERY = """SELECT o.customer_id, c.region, sum(o.amount_{shape}) AS total, count(*) AS orders
FROM sales.orders_{shape} o JOIN sales.customers_{other} c ON c.id = o.customer_id
WHERE o.created_at > '2026-01-{day:02}' AND o.shop_id = {number} AND o.state IN ('paid', 'sent')
GROUP BY 1, 2 ORDER BY 3 DESC LIMIT 100"""
_PEOPLE = 50
_WRITES_ONE_IN = 10


def measure(stage: Stage, results: Results) -> None:
    shapes = stage.scaled(500)
    alone, whole = (_seconds(stage, rows, shapes) for rows in (shapes, stage.scaled(100_000)))
    work = "100,000 logged queries of 500 shapes: time against those 500"
    results.add(work, whole / alone, f"{ms(whole)} to {ms(alone)}", at_most=5)


def _seconds(stage: Stage, rows: int, shapes: int) -> float:
    chance, path = random.Random(rows), stage.folder / "queries.csv"
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["QUERY_ID", "QUERY_TEXT", "USER_NAME", "DATABASE_NAME", "START_TIME"])
        for number in range(rows):
            shape, day = number % shapes, chance.randint(1, 28)
            text = _QUERY.format(shape=shape, other=shape % 20, day=day, number=number)
            text = text if shape % _WRITES_ONE_IN else f"CREATE OR REPLACE TABLE mart.totals_{shape} AS {text}"
            writer.writerow(
                [number, text, f"user{chance.randrange(_PEOPLE)}", "db", f"2026-02-{day:02} 09:00:00 -0800"]
            )
    url = stage.database("query_log", fresh=True)
    succeed("keys", "create", "--role", "admin", "--database", url)  # so that no migration is timed
    started = time.perf_counter()
    said = succeed("import", "query-log", path, "--database", url)
    seconds = time.perf_counter() - started
    same(f"queries: {rows:,}; shapes analysed: {shapes:,}; not understood: 0" in said, True, "every query is read")
    return seconds
