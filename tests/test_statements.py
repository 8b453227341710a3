"""How many statements the main operations take, and that each finds its rows by index.

Nothing here runs ANALYZE: the plans must be right on a database that has never had it.
"""

import asyncio
import itertools
import re
import sys

import pytest

from lineage_gql import Settings
from lineage_gql.model.batch import Batch, EdgeWrite, NodeWrite
from lineage_gql.model.entities import Node
from lineage_gql.model.history import ALL_OF_HISTORY
from lineage_gql.repository import Database
from lineage_gql.repository.drivers import postgres, sqlite
from lineage_gql.repository.reading import nodes
from lineage_gql.repository.writing import writer
from tests.support.api import FOREVER, mapped, properties
from tests.support.history import REVERT, WHY, changes, everything_about, mark
from tests.support.repositories import asset, write, write_together

GRAPH_TABLES = r"(?:past_)?(?:nodes|edges|edge_columns|output_columns|node_claims|node_facts)|column_links|commits|runs"
CHANGES = """query ($changes: [AssetChangeInput!]!, $settled: [String!]) {
  impactOfChanges(changes: $changes, settled: $settled, skipUnknown: true) {
    assets { reason owners changes } tests { changes } owners { owner } warnings } }"""
# Each operation on the island A>B>C>D>E, with its statements: the key check, BEGIN and COMMIT aside.
OPERATIONS = {
    "downstream": (lambda api: api.walk("a"), 11),
    "upstream": (lambda api: api.walk("e", "upstream"), 12),
    "impact": (lambda api: api.impact("a"), 16),
    "impact of changes": (lambda api: api.query(CHANGES, changes=[{"asset": "a"}, {"asset": "c"}], settled=["e"]), 17),
    "column trace": (lambda api: api.trace("a", "x"), 15),
    "lookup": (lambda api: api.find("s.a"), 2),
    "details of a list": (
        lambda api: api.query('{ downstream(asset: "a") { nodes { node { owners isCustom } } } }'),
        12,
    ),
    "search": (lambda api: api.query('{ search(query: "custom") { totalHits results { mcon } } }'), 5),
    "getTables": (lambda api: api.query("{ getTables(first: 2) { edges { node { mcon } } } }"), 3),
    "upsert": (lambda api: api.edge("table/db:s.a", "table/db:s.b"), 6),
    "snapshot": (lambda api: api.graph("table/db:s.a>table/db:s.b", producer="crm", replace=True), 18),
    "delete": (lambda api: api.delete_edge("table/db:s.a", "table/db:s.nothing"), 8),
}


@pytest.fixture
def statements(monkeypatch):
    seen = []
    for session in (sqlite.SqliteSession, postgres.PostgresSession):

        async def fetch(self, sql, /, *, real=session.fetch, **parameters):
            # The purge runs beside the first requests.
            is_purge = parameters.keys() & {"cutoff", "bound"} or sql.endswith("base_id IS NOT NULL")
            if not is_purge and not re.match(
                r"BEGIN|COMMIT|ROLLBACK|PRAGMA|EXPLAIN|.*(api_keys|advisory)", sql, re.DOTALL
            ):
                seen.append((sql, parameters))
            return await real(self, sql, **parameters)

        monkeypatch.setattr(session, "fetch", fetch)
    return seen


def scans(api, sql, parameters):
    """The steps of the plan that read a whole table or index of the graph."""

    async def plan():
        async with api.database.driver.transaction() as session:
            is_sqlite = isinstance(session, sqlite.SqliteSession)
            rows = await session.fetch(f"EXPLAIN {'QUERY PLAN' * is_sqlite} {sql}", **parameters)
            return is_sqlite, "\n".join(row[-1] for row in rows)

    is_sqlite, text = api.wait_for(plan)
    if is_sqlite:
        # A union's result, which its arms have found by index, goes by its table's alias.
        for alias in re.findall(r"(?:CO-ROUTINE|MATERIALIZE) (\w)\b", text):
            text = "".join(f"{text}\n".rsplit(f"SCAN {alias}\n", 1))
        return re.findall(rf"SCAN (?:[a-z]|{GRAPH_TABLES})\b.*|.*AUTOMATIC.*|SEARCH n .*\(account_id=\?\)", text)
    return re.findall(rf"Scan .*on (?:{GRAPH_TABLES})\b.*(?=\n|$)(?!\n\s*(?:Index|Recheck) Cond)", text)


@pytest.mark.parametrize("name", OPERATIONS)
def test_an_island_costs_the_same_statements_beside_unrelated_edges(start, statements, name):
    api, (operation, expected) = start(), OPERATIONS[name]
    island = ">".join(f"table/db:s.{table}" for table in "abcde")
    for unrelated in (0, 300):
        api.graph(" ".join([island, *(f"u{n}>u{n + 1}" for n in range(unrelated))]), "crm", columns=mapped("x>x"))
        api.node("table/db:s.c", name="Customers", properties=properties(owner="ann"), expireAt=FOREVER)
        api.edge("table/db:s.a", "table/db:s.b")
        statements.clear()
        operation(api)
        taken = statements.copy()
        assert len(taken) == expected
        assert [(sql, found) for sql, parameters in taken if (found := scans(api, sql, parameters))] == []


async def test_a_name_is_found_among_many_nodes_that_postgres_has_not_analysed(postgres_url, statements):
    read = "SELECT sum(pg_stat_get_xact_tuples_returned(indexrelid)) FROM pg_index WHERE indrelid = 'nodes'::regclass"
    async with Database(Settings(database=postgres_url)) as database:
        await write(database, nodes=[NodeWrite(asset(f"db:s.table_{number}")) for number in range(300)])
        async with database.repository(await database.keys.account()) as repository:
            statements.clear()
            assert await repository.finder.find("db:s.table_5")
        taken = statements.copy()
        async with database.driver.read_transaction() as session:
            [[before]] = await session.fetch(read)
            for sql, parameters in taken:
                await session.fetch(sql, **parameters)
            [[after]] = await session.fetch(read)
    assert 0 < after - before < 10


def test_the_past_is_read_by_index(api, clock, statements):
    api.graph("table/db:s.a>table/db:s.b>job/c", "crm", columns=mapped("x>x x>y"))
    then = mark(clock)
    api.graph("table/db:s.a>table/db:s.b", "crm", replace=True)
    statements.clear()
    everything_about(api, "a", "c", then)
    api.query(WHY, asset="c", since=then, column="x")
    changes(api, asset="a", since=then)
    api.query(REVERT, producer="crm", to=then)
    taken = dict(statements)
    assert [(sql, found) for sql in taken if (found := scans(api, sql, taken[sql]))] == []


def test_many_changes_cost_the_same_statements_as_a_few(api, statements):
    api.graph(" ".join(f"a{n}>b{n}>c{n} a{n}>settled{n}" for n in range(30)), columns=mapped("x>x"))
    mcons = [api.find(f"a{n}")["mcon"] for n in range(30)]

    def cost(count):
        changes = [{"asset": mcon} for mcon in mcons[:count]]
        changes += [{"asset": f"{name}{n}", "columns": ["x", "odd"]} for n in range(count) for name in ("a", "nothing")]
        statements.clear()
        answer = api.query(CHANGES, changes=changes, settled=[f"settled{n}" for n in range(count)])
        assert len(answer["assets"]) == 2 * count
        return len(statements)

    assert cost(30) == cost(3)  # the first three unknown names are each searched for near ones


async def test_writes_that_wait_together_share_their_statements(database, statements):
    async def together(names):
        statements.clear()
        results = await write_together(database, [Batch("api", edges=[EdgeWrite(hub, asset(name))]) for name in names])
        assert [written.edges_written for written in results] == [1] * len(names)
        return len(statements)

    hub = asset("hub")
    await together("a")
    assert await together("bcdefghijklmnopq") == await together("z")


async def test_the_writer_waits_for_the_callers_it_has_just_answered_but_not_for_a_lone_one(
    database, statements, monkeypatch
):
    def edge_to(name):
        return [EdgeWrite(asset("hub"), asset(name))]

    # As if commits took an hour, so that only the callers can end a wait.
    monkeypatch.setattr(writer, "monotonic", itertools.count(step=3600).__next__)
    monkeypatch.setattr(writer, "_LONGEST_WAIT_FOR_MORE_WRITERS", 3600)
    async with asyncio.timeout(60):
        for name in "ab":
            statements.clear()
            await write(database, edges=edge_to(name))
        of_one_commit = len(statements)
        await write_together(database, [Batch("api", edges=edge_to(name)) for name in "cd"])

        statements.clear()
        early = asyncio.create_task(write(database, edges=edge_to("e")))
        await asyncio.sleep(0.1)
        monkeypatch.setattr(writer, "_LONGEST_WAIT_FOR_MORE_WRITERS", 0)
        await asyncio.gather(early, write(database, edges=edge_to("f")))
    assert len(statements) == of_one_commit + 1  # and the second caller's lookup of its account


async def test_the_chunks_of_a_large_load_look_up_their_resource_once(database, statements, monkeypatch):
    monkeypatch.setattr(nodes, "_NODES_AT_ONCE", 2)
    async with database.repository(await database.keys.account()) as repository:
        written = await repository.write([Batch("api", [NodeWrite(asset(name)) for name in "abcdefg"])], returning=True)
        statements.clear()
        loaded = await repository.nodes.load(node.key for node in written.nodes)
    assert sorted(loaded.values()) == sorted(written.nodes)
    assert sum("FROM resources" in sql for sql, _ in statements) == 1


async def test_a_request_frees_its_nodes_without_waiting_for_the_collector(database):
    account = await database.keys.account()
    async with database.repository(account) as repository:
        written = await repository.write([Batch("api", [NodeWrite(asset("a"))])], returning=True)
    keys = [node.key for node in written.nodes]
    async with database.repository(account) as repository:
        moments = repository, (past := repository.during(ALL_OF_HISTORY)), past.during(ALL_OF_HISTORY)
        loaded = [(await moment.nodes.listed(keys))[0] for moment in moments]
    alone = [Node(*node) for node in loaded]
    assert list(map(sys.getrefcount, loaded)) == list(map(sys.getrefcount, alone))
