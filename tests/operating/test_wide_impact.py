"""One column's impact on many wide tables, beside other requests to a real server."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.support.wide_tables import IMPACT, fan, layers, load

TABLES = 2500


@pytest.mark.parametrize("parents_of", [fan, layers])
def test_health_checks_are_answered_all_through_a_wide_impact(serve, database_url, parents_of):
    asyncio.run(load(database_url, TABLES, parents_of))
    server = serve("--database", database_url)
    answered = 0
    with ThreadPoolExecutor(1) as thread, httpx.Client(base_url=server.url, trust_env=False) as probe:
        impact = thread.submit(server.api.query, IMPACT)
        while not impact.done():
            answered += probe.get("/healthz").is_success
    assert impact.result()["breakingCount"] + impact.result()["affectedCount"] == TABLES
    assert answered >= 10
